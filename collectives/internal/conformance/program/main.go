// Program runs the conformance suite under a real launcher. Its argument "tiny" shrinks the buffers.
package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/tutti-mpi/tutti/collectives/internal/conformance"
	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/mpi/engine"
)

func main() {
	tiny := slices.Contains(os.Args, "tiny")
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		if err := conformance.Run(ctx, world, tiny); err != nil || world.Rank() > 0 {
			return err
		}
		hosts := make([]string, world.Size())
		for rank := range hosts {
			hosts[rank] = world.HostName(rank)
		}
		fmt.Println("conforms on", hosts)
		return nil
	}, func(o *engine.Options) { o.Tiny = tiny })
}
