package mpi_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/mpi/mpitest"
)

func TestWaitingForAFinishedRankIsAnError(t *testing.T) {
	waits := []func(context.Context, *mpi.Comm) error{
		func(ctx context.Context, c *mpi.Comm) error { _, err := mpi.Recv(ctx, c, []int{}, 0, 0); return err },
		func(ctx context.Context, c *mpi.Comm) error { _, err := mpi.Probe[int](ctx, c, 0, 0); return err },
		func(ctx context.Context, c *mpi.Comm) error { return mpi.Ssend(ctx, c, []int{}, 0, 0) },
		func(ctx context.Context, c *mpi.Comm) error { _, err := c.Agree(ctx, true); return err },
		collectives.Barrier,
		func(_ context.Context, c *mpi.Comm) (err error) {
			for request, done := mpi.Irecv(c, []int{}, 0, 0), false; !done; {
				done, _, err = request.Test()
			}
			return err
		},
	}
	onEveryLink(t, 1+len(waits), func(t *mpitest.T, world *mpi.Comm) {
		for rank := 1; rank < world.Size(); rank++ {
			if c := must(world.Dup(t.Context()))(t); rank == world.Rank() {
				require.ErrorIs(t, waits[rank-1](t.Context(), c), mpi.ErrRankFinished)
			}
		}
	})
}

func TestWaitingForAnyRankWhenAllHaveFinished(t *testing.T) {
	onEveryLink(t, 3, func(t *mpitest.T, c *mpi.Comm) {
		if c.Rank() == 1 {
			_, err := mpi.Recv(t.Context(), c, []int{}, mpi.AnySource, 0)
			require.ErrorIs(t, err, mpi.ErrRankFinished)
		}
	})
}

func TestRevokeEndsEveryWaitOnThatCommunicatorAlone(t *testing.T) {
	onEveryLink(t, 5, func(t *mpitest.T, world *mpi.Comm) {
		ctx := t.Context()
		c := must(world.Dup(ctx))(t)
		child := must(c.Dup(ctx))(t)
		barrier(t, world)
		var err error
		switch c.Rank() {
		case 0:
			c.Revoke()
			err = mpi.Send(ctx, c, []int64{}, 1, 0)
		case 1:
			_, err = mpi.Recv(ctx, c, []int64{}, mpi.AnySource, 0)
		case 2:
			err = mpi.Send(ctx, c, numbers(long, 0), 1, 1)
		default:
			err = collectives.Barrier(ctx, c)
		}
		require.ErrorIs(t, err, mpi.ErrRevoked)
		require.ErrorContains(t, err, "by rank 0")
		barrier(t, world)
		barrier(t, child)

		require.False(t, must(c.Agree(ctx, c.Rank() != 3))(t))
		require.True(t, must(c.Agree(ctx, true))(t))
		require.Equal(t, []int{0, 1, 2, 3, 4}, worldRanks(t, world, must(c.Shrink(ctx))(t)))
	})
}

func TestASlowRankStillMakesTheDupsThatTheRevokerHasMade(t *testing.T) {
	onEveryLink(t, 3, func(t *mpitest.T, world *mpi.Comm) {
		ctx := t.Context()
		c := must(world.Dup(ctx))(t)
		if c.Rank() > 0 {
			_, err := mpi.Recv(ctx, c, []int{}, 0, 0)
			require.ErrorIs(t, err, mpi.ErrRevoked)
		}
		children := []*mpi.Comm{must(c.Dup(ctx))(t), must(c.Dup(ctx))(t)}
		if c.Rank() == 0 {
			require.ErrorIs(t, collectives.Barrier(ended(t), c), context.Canceled)
		}
		_, err := c.Dup(ctx)
		require.ErrorIs(t, err, mpi.ErrRevoked)
		for _, child := range children {
			barrier(t, child)
		}
	})
}
