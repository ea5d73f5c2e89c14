package mpi

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/tutti-mpi/tutti/mpi/engine"
	"github.com/tutti-mpi/tutti/mpi/engine/inprocess"
)

// maxLocalRanks is far above what one process runs well: every rank has a thread and two descriptors.
const maxLocalRanks = 4096

// RunLocal runs a job whose ranks are goroutines, and returns when all have ended. The first error or
// panic ends the other ranks' context, and is returned as a [RankError].
func RunLocal(ctx context.Context, ranks int, body func(context.Context, *Comm) error, opts ...Option) error {
	if ranks < 1 || ranks > maxLocalRanks {
		return engine.Invalid("RunLocal runs 1 to %d ranks, not %d", maxLocalRanks, ranks)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var first error
	var once sync.Once
	fail := func(rank int, err error) {
		once.Do(func() {
			first = &RankError{rank, err}
			cancel(fmt.Errorf("rank %d has failed", rank))
		})
	}
	engines, err := inprocess.Start(ranks, collect(opts), func(rank, status int) { fail(rank, ExitStatus(status)) })
	if err != nil {
		return err
	}
	var running sync.WaitGroup
	for rank, e := range engines {
		running.Go(func() {
			err := errors.New("its goroutine exited without returning")
			defer func() {
				if value := recover(); value != nil {
					err = fmt.Errorf("panic: %v\n\n%s", value, debug.Stack())
				}
				if err != nil && !errors.Is(err, ExitStatus(0)) {
					fail(rank, err)
				}
				if err := e.Close(context.WithoutCancel(ctx)); err != nil {
					fail(rank, err)
				}
			}()
			err = body(ctx, (*Comm)(e.World()))
		})
	}
	running.Wait()
	return first
}
