package clustertest

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A Launch runs a main package, given from the project's root, and returns its standard output.
type Launch func(program string, args ...string) string

// UnderEveryLauncher calls check in each way that a job can start across hosts, with the host of each rank.
// Under gorun, only the first host sees the test's files.
func UnderEveryLauncher(t *testing.T, check func(t *testing.T, launch Launch, hosts string)) {
	t.Run("gorun", func(t *testing.T) {
		if (Cluster{Hosts: 3, Apart: true}).Enter(t) {
			const uneven = "node1:3,node2:1,node3:2"
			check(t, launchBy(t, Gorun(t), "--host", uneven), "node1 node1 node1 node2 node3 node3")
			check(t, launchBy(t, Gorun(t), "--host", uneven, "--map-by", "node"), "node1 node2 node3 node1 node3 node1")
		}
	})
	t.Run("slurm", func(t *testing.T) {
		if (Cluster{Hosts: 2, Slurm: true}).Enter(t) {
			check(t, launchBy(t, "srun", "-n", "5", "-N", "2", "--mpi=pmi2"), "node1 node1 node1 node2 node2")
			check(t, launchBy(t, "salloc", "-N", "2", "--ntasks-per-node", "2", Gorun(t)), "node1 node1 node2 node2")
		}
	})
	t.Run("hydra", func(t *testing.T) {
		if mpiexec := filepath.Join(MPICH(t), "bin/mpiexec"); (Cluster{Hosts: 2}).Enter(t) {
			check(t, launchBy(t, mpiexec, "-hosts", "node1:2,node2:3", "-n", "5"), "node1 node1 node2 node2 node2")
		}
	})
}

func launchBy(t *testing.T, launcher string, flags ...string) Launch {
	return func(program string, args ...string) string {
		t.Helper()
		command := exec.CommandContext(t.Context(), launcher, flags...)
		command.Args = append(append(command.Args, Build(t, program)), args...)
		var stderr strings.Builder
		command.Stderr = &stderr
		if _, err := command.StdinPipe(); err != nil { // on an empty input, MPICH's mpiexec sometimes dies of SIGPIPE
			t.Fatal(err)
		}
		stdout, err := command.Output()
		if err != nil {
			t.Fatalf("%v: %v\n%s%s", command.Args, err, stdout, &stderr)
		}
		return string(stdout)
	}
}
