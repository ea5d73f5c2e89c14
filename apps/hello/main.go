// Hello greets from every rank, and adds up the ranks' numbers.
//
//	gorun -n 4 ./apps/hello
package main

import (
	"context"
	"fmt"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
)

func main() { mpi.Main(hello) }

func hello(ctx context.Context, world *mpi.Comm) error {
	greeting := fmt.Sprintf("Hello from rank %d of %d", world.Rank(), world.Size())
	greetings, err := collectives.GatherValue(ctx, world, greeting, 0)
	if err != nil {
		return err
	}
	sum, err := collectives.AllreduceOne(ctx, world, world.Rank(), collectives.Sum)
	if err != nil {
		return err
	}
	if world.Rank() == 0 {
		for _, line := range greetings {
			fmt.Println(line)
		}
		fmt.Println("The ranks add up to", sum)
	}
	return nil
}
