package measure

import (
	"context"
	"slices"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
)

// Among is collective. The members, in ascending order, run work on a communicator of their own, and the
// other ranks sleep until that is done.
func Among(ctx context.Context, world *mpi.Comm, members []int, work func(*mpi.Comm) error) error {
	colour := mpi.Undefined
	if _, ok := slices.BinarySearch(members, world.Rank()); ok {
		colour = 0
	}
	c, err := world.Split(ctx, colour, 0)
	if err != nil {
		return err
	}
	if c != nil {
		defer c.Free()
		if err := work(c); err != nil {
			return err
		}
	}
	return collectives.Barrier(ctx, world)
}

// First returns the lowest n ranks.
func First(n int) []int {
	ranks := make([]int, n)
	for rank := range ranks {
		ranks[rank] = rank
	}
	return ranks
}
