package collectives_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	co "github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/launcher/clustertest"
	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/mpi/mpitest"
)

func conformsOn(t *testing.T, hosts string, launcher ...string) {
	t.Helper()
	command := append(launcher, clustertest.Build(t, "collectives/internal/conformance/program"), "tiny") //nolint:gocritic // a new list
	output, err := exec.CommandContext(t.Context(), command[0], command[1:]...).CombinedOutput()
	require.NoError(t, err, "%v: %s", launcher, output)
	require.Contains(t, string(output), "conforms on ["+hosts+"]")
}

func TestConformanceOnThreeUnevenHosts(t *testing.T) {
	if !(clustertest.Cluster{Hosts: 3, Apart: true}).Enter(t) {
		return
	}
	gorun := []string{clustertest.Gorun(t), "--host", "node1:3,node2:1,node3:2", "--map-by"}
	conformsOn(t, "node1 node1 node1 node2 node3 node3", append(gorun, "slot")...)
	conformsOn(t, "node1 node2 node3 node1 node3 node1", append(gorun, "node")...)
}

func TestConformanceUnderSlurm(t *testing.T) {
	if !(clustertest.Cluster{Hosts: 2, Slurm: true}).Enter(t) {
		return
	}
	conformsOn(t, "node1 node1 node1 node2 node2", "srun", "-n", "5", "-N", "2", "--mpi=pmi2")
	conformsOn(t, "node1 node1 node2 node2", "salloc", "-N", "2", "--ntasks-per-node", "2", clustertest.Gorun(t))
}

func TestConformanceUnderHydra(t *testing.T) {
	mpiexec := filepath.Join(clustertest.MPICH(t), "bin/mpiexec")
	if !(clustertest.Cluster{Hosts: 2}).Enter(t) {
		return
	}
	conformsOn(t, "node1 node1 node1", mpiexec, "-n", "3")
	conformsOn(t, "node1 node1 node2 node2 node2", mpiexec, "-hosts", "node1:2,node2:3", "-n", "5")
}

func TestAllreduceOn256Ranks(t *testing.T) {
	if testing.Short() {
		t.Skip("256 processes under the race detector take too much memory")
	}
	const ranks = 256
	mpitest.Processes(t, ranks, func(t *mpitest.T, c *mpi.Comm) {
		for _, count := range []int{1, 2000, 50000} {
			buf := make([]int, count)
			buf[count-1] = c.Rank()
			require.NoError(t, co.Allreduce(t.Context(), c, buf, buf, co.Sum))
			require.Equal(t, ranks*(ranks-1)/2, buf[count-1])
		}
	})
}
