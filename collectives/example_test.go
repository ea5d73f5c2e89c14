package collectives_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
)

// Rank 0 deals out a vector, each rank sums its part, and all get the total.
func Example() {
	err := mpi.RunLocal(context.Background(), 3, func(ctx context.Context, world *mpi.Comm) error {
		var whole []int
		if world.Rank() == 0 {
			whole = []int{1, 2, 3, 4, 5, 6}
		}
		part := make([]int, 2)
		if err := collectives.Scatter(ctx, world, whole, part, 0); err != nil {
			return err
		}
		total, err := collectives.AllreduceOne(ctx, world, part[0]+part[1], collectives.Sum)
		if world.Rank() == 2 {
			fmt.Println(part, "of", total)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [5 6] of 21
}

func ExampleReduceValue() {
	bestTwo := func(a, b []int) []int { return slices.Sorted(slices.Values(append(a, b...)))[:2] }
	err := mpi.RunLocal(context.Background(), 3, func(ctx context.Context, world *mpi.Comm) error {
		distances := [][]int{{9, 4}, {7, 8}, {3, 6}}[world.Rank()]
		best, err := collectives.ReduceValue(ctx, world, distances, bestTwo, 0)
		if world.Rank() == 0 {
			fmt.Println(best)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [3 4]
}

func ExampleIallreduce() {
	err := mpi.RunLocal(context.Background(), 4, func(ctx context.Context, world *mpi.Comm) error {
		residual := []float64{float64(world.Rank()) / 10}
		request := collectives.Iallreduce(world, residual, residual, collectives.Max)
		// Work that leaves residual alone can go on here.
		_, err := request.Wait(ctx)
		if world.Rank() == 0 {
			fmt.Println(residual)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [0.3]
}
