package mpitest_test

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/mpi/mpitest"
)

func TestEachJobOfATestRunsItsOwnBody(t *testing.T) {
	for _, job := range []struct {
		run       func(*testing.T, int, mpitest.Body, ...mpi.Option)
		ranks     int
		processes int
	}{{mpitest.Processes, 3, 3}, {mpitest.Goroutines, 4, 1}, {mpitest.Processes, 2, 2}} {
		job.run(t, job.ranks, func(t *mpitest.T, world *mpi.Comm) {
			pids, err := collectives.AllgatherValue(t.Context(), world, os.Getpid())
			require.NoError(t, err)
			distinct := map[int]bool{}
			for _, pid := range pids {
				distinct[pid] = true
			}
			require.Len(t, pids, job.ranks)
			require.Len(t, distinct, job.processes)
		})
	}
}

// These tests fail on purpose, in a copy of the test binary.
func TestAFailureNamesItsRank(t *testing.T) {
	const inCopy = "TUTTI_TEST_FAILING"
	for name, c := range map[string]struct {
		body mpitest.Body
		want string
	}{
		"fatal": {func(t *mpitest.T, world *mpi.Comm) {
			if world.Rank() == 1 {
				t.Fatal("wrong sum")
			}
			_ = collectives.Barrier(t.Context(), world)
		}, `rank 1: mpitest_test.go:\d+: wrong sum`},
		"panic": {func(_ *mpitest.T, world *mpi.Comm) { _ = []int{0, 1}[world.Rank()] }, `rank 2.*panic: .*index out of range`},
		"hang": {func(t *mpitest.T, world *mpi.Comm) {
			require.NoError(t, mpi.Send(t.Context(), world, []int{1}, (world.Rank()+1)%3, 4))
		}, `Send\(to \d, tag 4\).*the test has run for 300ms`},
	} {
		for kind, processes := range map[string]bool{"goroutines": false, "processes": true} {
			t.Run(name+"-"+kind, func(t *testing.T) {
				if os.Getenv(inCopy) != "" {
					job := mpitest.Job{Ranks: 3, Processes: processes, Timeout: 300 * time.Millisecond, Options: []mpi.Option{mpi.SynchronousSends()}}
					job.Run(t, c.body)
					return
				}
				command := exec.CommandContext(t.Context(), os.Args[0], "-test.run="+t.Name())
				command.Env = append(os.Environ(), inCopy+"=1")
				output, err := command.CombinedOutput()
				assert.Error(t, err)
				assert.Regexp(t, c.want, string(output))
			})
		}
	}
}
