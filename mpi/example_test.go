package mpi_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/tutti-mpi/tutti/mpi"
)

// A program passes this function to mpi.Main instead, and gorun chooses the number of ranks.
func Example() {
	err := mpi.RunLocal(context.Background(), 2, func(ctx context.Context, world *mpi.Comm) error {
		const tag = 0
		if world.Rank() == 0 {
			return mpi.Send(ctx, world, []float64{1.5, 2.5}, 1, tag)
		}
		buf := make([]float64, 8)
		status, err := mpi.Recv(ctx, world, buf, mpi.AnySource, tag)
		fmt.Println(buf[:status.Count], "from rank", status.Source)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [1.5 2.5] from rank 0
}

func ExampleWaitAll() {
	err := mpi.RunLocal(context.Background(), 3, func(ctx context.Context, world *mpi.Comm) error {
		right, left := (world.Rank()+1)%3, (world.Rank()+2)%3
		mine, theirs := []int{world.Rank()}, make([]int, 2)
		err := mpi.WaitAll(ctx,
			mpi.Irecv(world, theirs[:1], left, 0), mpi.Irecv(world, theirs[1:], right, 0),
			mpi.Isend(world, mine, left, 0), mpi.Isend(world, mine, right, 0))
		if world.Rank() == 0 {
			fmt.Println("my neighbours are", theirs)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: my neighbours are [2 1]
}

func ExampleSendValue() {
	err := mpi.RunLocal(context.Background(), 2, func(ctx context.Context, world *mpi.Comm) error {
		if world.Rank() == 0 {
			return mpi.SendValue(ctx, world, map[string][]int{"primes": {2, 3, 5}}, 1, 0)
		}
		lists, _, err := mpi.RecvValue[map[string][]int](ctx, world, 0, 0)
		fmt.Println(lists)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: map[primes:[2 3 5]]
}

func ExampleMatrix() {
	err := mpi.RunLocal(context.Background(), 2, func(ctx context.Context, world *mpi.Comm) error {
		if world.Rank() == 0 {
			m := mat.NewDense(3, 2, []float64{1, 2, 3, 4, 5, 6})
			column := m.Slice(0, 3, 1, 2).(*mat.Dense).RawMatrix()
			return mpi.SendView(ctx, world, mpi.Matrix(column.Data, column.Rows, column.Cols, column.Stride), 1, 0)
		}
		column, _, err := mpi.RecvNew[float64](ctx, world, 0, 0)
		fmt.Println(column)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [2 4 6]
}

func ExampleComm_Split() {
	err := mpi.RunLocal(context.Background(), 5, func(ctx context.Context, world *mpi.Comm) error {
		half, err := world.Split(ctx, world.Rank()%2, 0)
		if err != nil {
			return err
		}
		defer half.Free()
		if world.Rank() == 4 {
			fmt.Println("rank", half.Rank(), "of", half.Size())
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: rank 2 of 3
}
