package mpitest_test

import (
	"testing"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/mpi/mpitest"
)

// TestSum is what a test of a parallel program looks like.
func TestSum(t *testing.T) {
	mpitest.Goroutines(t, 4, func(t *mpitest.T, world *mpi.Comm) {
		sum, err := collectives.AllreduceOne(t.Context(), world, world.Rank(), collectives.Sum)
		if err != nil || sum != 6 {
			t.Fatalf("the sum is %d: %v", sum, err)
		}
	}, mpi.SynchronousSends())
}
