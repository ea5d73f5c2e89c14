package collectives_test

import (
	"context"
	"fmt"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/topology"
)

// The small terms survive the large ones, however many ranks share them.
func ExampleAllreduceExact() {
	terms := []float64{1e100, 0.1, 0.2, -1e100, 0.3}
	for _, ranks := range []int{1, 2, 8} {
		err := mpi.RunLocal(context.Background(), ranks, func(ctx context.Context, world *mpi.Comm) error {
			lo, hi := topology.Block(len(terms), ranks, world.Rank())
			sum, err := collectives.AllreduceExact(ctx, world, terms[lo:hi])
			if world.Rank() == 0 {
				fmt.Println(sum)
			}
			return err
		})
		if err != nil {
			fmt.Println(err)
		}
	}
	// Output:
	// 0.6
	// 0.6
	// 0.6
}

// The ranks find the largest of their values, and the first rank that has it.
func ExampleMaxLoc() {
	loads := []float64{0.5, 0.9, 0.9, 0.1}
	err := mpi.RunLocal(context.Background(), len(loads), func(ctx context.Context, world *mpi.Comm) error {
		mine := collectives.Loc[float64]{Value: loads[world.Rank()], Index: world.Rank()}
		busiest, err := collectives.AllreduceOne(ctx, world, mine, collectives.MaxLoc)
		if world.Rank() == 0 {
			fmt.Printf("%+v\n", busiest)
		}
		return err
	})
	if err != nil {
		fmt.Println(err)
	}
	// Output: {Value:0.9 Index:1}
}
