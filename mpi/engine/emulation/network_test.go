package emulation_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/mpi/engine/emulation"
	"github.com/tutti-mpi/tutti/mpi/mpitest"
)

func TestAJobRunsWhileTheShapeChanges(t *testing.T) {
	var network emulation.Network
	mpitest.Goroutines(t, 3, func(t *mpitest.T, world *mpi.Comm) {
		require.NotEqual(t, world.Host(0), world.Host(1))
		const block = 100_000
		for _, shape := range []emulation.Shape{{}, {Rate: 1e8, Burst: 32768}, {Rate: 1e9, Delay: 3 * time.Millisecond}} {
			network.Set(shape)
			send, recv := slices.Repeat([]int32{int32(world.Rank())}, 3*block), make([]int32, 3*block)
			require.NoError(t, collectives.Alltoall(t.Context(), world, send, recv))
			for i, got := range recv {
				if int(got) != i/block {
					t.Fatalf("element %d came from rank %d", i, got)
				}
			}
		}
	}, network.Install)
}
