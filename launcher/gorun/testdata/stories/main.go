// Stories is a job of three ranks that gets into the trouble that its argument names.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
)

func main() {
	mpi.Main(map[string]func(context.Context, *mpi.Comm) error{
		"death": death, "recovery": recovery, "deadlock": deadlock, "straggler": straggler,
	}[os.Args[1]])
}

func death(ctx context.Context, world *mpi.Comm) error {
	for round := 0; ; round++ {
		if world.Rank() == 1 && round == 100 {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		}
		if err := collectives.Barrier(ctx, world); err != nil {
			return err
		}
	}
}

func recovery(ctx context.Context, world *mpi.Comm) error {
	if err := death(ctx, world); !errors.Is(err, mpi.ErrRankFailed) && !errors.Is(err, mpi.ErrRevoked) {
		return err
	}
	world.Revoke()
	survivors, err := world.Shrink(ctx)
	if err == nil && survivors.Rank() == 0 {
		fmt.Println(survivors.Size(), "survive")
	}
	return err
}

func deadlock(ctx context.Context, world *mpi.Comm) (err error) {
	if world.Rank() < 2 {
		_, err = mpi.Recv(ctx, world, make([]int, 1), 1-world.Rank(), 7)
	}
	return err
}

func straggler(ctx context.Context, world *mpi.Comm) error {
	if world.Rank() == 2 {
		time.Sleep(300 * time.Millisecond)
	}
	rank, size := world.Rank(), world.Size()
	if _, err := mpi.Sendrecv(ctx, world, make([]byte, 4096), (rank+1)%size, 0, make([]byte, 4096), (rank+size-1)%size, 0); err != nil {
		return err
	}
	return collectives.Barrier(ctx, world)
}
