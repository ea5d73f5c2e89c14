package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tutti-mpi/tutti/launcher/clustertest"
	"github.com/tutti-mpi/tutti/mpi/bootstrap/machine"
)

// plainSteps try all that a rank has to work out for itself under another launcher.
var plainSteps = []string{"join", "where", "exchange", "share", `0:sh="$0" join where`}

// runLine keeps standard input open: MPICH's mpiexec now and then dies of SIGPIPE when it passes
// the end of its input to a job that is already over.
func runLine(t *testing.T, line string, more ...string) result {
	words := append(strings.Fields(line), more...)
	command := exec.Command(words[0], words[1:]...)
	_, err := command.StdinPipe()
	require.NoError(t, err)
	return runCommand(t, command)
}

func TestSlurm(t *testing.T) {
	t.Parallel()
	if !(clustertest.Cluster{Hosts: 2, Slurm: true}).Enter(t) {
		return
	}
	t.Run("srun", func(t *testing.T) {
		got := runLine(t, "srun -N2 -n3 -m cyclic --mpi=pmi2 "+probe(t), plainSteps...)
		assert.Equal(t, result{stdout: got.stdout}, got)
		assert.Equal(t, []string{"0/1 on node1=node1", "0/3 on node1=node1", "1/3 on node2=node2", "2/3 on node1=node1"}, got.sortedLines())
	})
	t.Run("a death ends the step", func(t *testing.T) {
		for step, says := range map[string]string{
			"1:fail=3": "tutti: rank 1 on node1 failed: bad luck",
			"1:kill":   "tutti: rank 1 on node1 ended without leaving the job",
			"2:exit=0": "tutti: rank 2 on node2 ended without leaving the job",
		} {
			got := runLine(t, "srun -N2 -n3 --mpi=pmi2 "+probe(t), "join", "fence", step)
			assert.NotEqual(t, 0, got.status)
			assert.Contains(t, got.stderr, says)
		}
	})
	t.Run("srun without PMI", func(t *testing.T) {
		assert.Contains(t, runLine(t, "srun -n2 "+probe(t), "join").stderr, "add --mpi=pmi2 to srun")
	})
	t.Run("gorun in an allocation", func(t *testing.T) {
		got := runLine(t, "salloc -Q -N2 --ntasks-per-node=2 "+clustertest.Gorun(t), probe(t), "join", "where", "exchange", "share", "3:env=SLURM_JOB_NAME")
		assert.Equal(t, result{stdout: got.stdout}, got)
		assert.Equal(t, []string{"0/4 on node1=node1", "1/4 on node1=node1", "2/4 on node2=node2", "3/4 on node2=node2", "SLURM_JOB_NAME=gorun"}, got.sortedLines())
	})
}

func TestUnderHydra(t *testing.T) {
	t.Parallel()
	mpiexec := filepath.Join(clustertest.MPICH(t), "bin", "mpiexec")
	if !(clustertest.Cluster{Hosts: 2}).Enter(t) {
		return
	}
	got := runLine(t, mpiexec+" -hosts node1:1,node2:2 -n 3 "+probe(t), plainSteps...)
	assert.Equal(t, result{stdout: got.stdout}, got)
	assert.Equal(t, []string{"0/1 on node1=node1", "0/3 on node1=node1", "1/3 on node2=node2", "2/3 on node2=node2"}, got.sortedLines())

	local := mpiexec + " -hosts node1 -n 2 "
	assert.Equal(t, 6, runLine(t, local+probe(t), "join", "1:fail=6").status)
	assert.Regexp(t, "memory=false {TCPOnly:true .*PortLow:7000", runLine(t, local+"-genv TUTTI_TRANSPORT tcp -genv TUTTI_PORTS 7000-7009 "+probe(t), "join", "0:facts").stdout)

	// Each rank may use one CPU, so the count is right only if they have compared notes.
	if cpus := machine.AllowedCPUs(); machine.Usable(cpus) > 1 {
		pinned := func(cpu int) string { return fmt.Sprintf("-n 1 taskset -c %d %s join 0:facts", cpu, probe(t)) }
		for second, want := range []string{"cpus=1 memory=true", "cpus=2 memory=true"} {
			got := runLine(t, mpiexec+" -hosts node1 "+pinned(cpus[0])+" : "+pinned(cpus[second]))
			assert.Contains(t, got.stdout, want, "%+v", got)
		}
	}
}

func TestStartsProgramOfMPICH(t *testing.T) {
	t.Parallel()
	mpich, source := clustertest.MPICH(t), clustertest.Shared(t, "yardstick/peer.c")
	_, err := exec.LookPath("gcc")
	clustertest.Need(t, err == nil, "gcc")
	if !(clustertest.Cluster{Hosts: 2}).Enter(t) {
		return
	}
	peer := filepath.Join(t.TempDir(), "peer")
	require.Equal(t, result{}, runLine(t, "gcc -I"+mpich+"/include -L"+mpich+"/lib -Wl,--no-as-needed,-rpath,"+mpich+"/lib -lmpi -o "+peer, source))
	for _, hosts := range []string{"node1:2", "node1,node2"} {
		got := runCommand(t, gorun(t, "--rsh", quickSSH, "--host", hosts, peer, "allreduce", "8"))
		assert.Equal(t, 0, got.status, got.stderr)
		assert.Regexp(t, `^allreduce\t8\t[\d.]+\n$`, got.stdout)
	}
}

func TestRankOutsideGorun(t *testing.T) {
	t.Parallel()
	for env, says := range map[string]string{
		"":                                   "0/1 on ",
		"OMPI_COMM_WORLD_SIZE=1 PMIX_RANK=0": "0/1 on ",
		"OMPI_COMM_WORLD_SIZE=4 PMIX_RANK=0": "by Open MPI's mpirun (OMPI_COMM_WORLD_SIZE=4), which Tutti cannot speak to",
		"PMIX_RANK=0":                        "by a PMIx launcher",
		"PMI_RANK=0 PMI_SIZE=2":              "by a launcher that gave it no PMI_FD",
		"PMI_RANK=2 PMI_SIZE=2 PMI_FD=1":     "which is no rank of a job",
		"PMI_RANK=0 PMI_SIZE=2 PMI_FD=1":     "PMI_FD=1 names no descriptor from the launcher",
	} {
		got := runLine(t, "env "+env, probe(t), "join", "exchange", "where")
		assert.Contains(t, got.stdout+got.stderr, says, env)
	}
}

// It is not parallel, since other tests' processes would inherit the sockets.
func TestRankExitsOnLosingItsLauncher(t *testing.T) {
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	require.NoError(t, err)
	require.NoError(t, syscall.Shutdown(pair[0], syscall.SHUT_WR))
	command := exec.Command(probe(t), "join")
	command.Env = []string{"PMI_FD=3", "PMI_RANK=1", "PMI_SIZE=2"}
	command.ExtraFiles = []*os.File{os.NewFile(uintptr(pair[1]), "rank"), os.NewFile(uintptr(pair[0]), "launcher")}
	got := runCommand(t, command)
	for _, file := range command.ExtraFiles {
		require.NoError(t, file.Close())
	}
	assert.Equal(t, result{1, "", "tutti: rank 1 on " + oneHost(t).hosts[0] + " lost its launcher and exits: it closed the connection\n"}, got)
}
