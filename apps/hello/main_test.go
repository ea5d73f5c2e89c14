package main

import (
	"context"
	"fmt"

	"github.com/tutti-mpi/tutti/mpi"
)

func Example() {
	if err := mpi.RunLocal(context.Background(), 4, hello); err != nil {
		fmt.Println(err)
	}
	// Output:
	// Hello from rank 0 of 4
	// Hello from rank 1 of 4
	// Hello from rank 2 of 4
	// Hello from rank 3 of 4
	// The ranks add up to 6
}
