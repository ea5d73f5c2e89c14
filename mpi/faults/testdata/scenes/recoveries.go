package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
)

var recoveries = scenes{
	"manual":        manual,
	"dependants":    dependants,
	"acknowledge":   acknowledge,
	"chairs-die":    chairsDie,
	"sender-dies":   func(ctx context.Context, c *mpi.Comm) error { return dieInCopy(ctx, c, odd, 2) },
	"taker-dies":    func(ctx context.Context, c *mpi.Comm) error { return dieInCopy(ctx, c, 2, odd) },
	"long-exchange": longExchange,
	"op-dies": func(ctx context.Context, c *mpi.Comm) error {
		count, _ := strconv.Atoi(os.Args[2])
		return regroup(ctx, c, expect(reduceWith(ctx, c, count, die), mpi.ErrRankFailed))
	},
}

func expect(err, want error) error {
	if errors.Is(err, want) {
		return nil
	}
	return fmt.Errorf("got %v, and not %q", err, want) //nolint:errorlint // err may be nil
}

// regroup has the survivors print who they are and whom they have lost.
func regroup(ctx context.Context, c *mpi.Comm, err error) error {
	if err != nil {
		return err
	}
	survivors, err := c.Shrink(ctx)
	if err != nil {
		return err
	}
	ranks, err := collectives.AllgatherValue(ctx, survivors, c.Rank())
	fmt.Println("survivors", ranks, "failed", c.Failed())
	return err
}

// dependants makes every kind of call that needs the dead rank, and one that does not.
func dependants(ctx context.Context, c *mpi.Comm) error {
	if c.Rank() == odd {
		die()
	}
	long := make([]int, 1<<17)
	sending, barrier := mpi.Isend(c, long, odd, 0), collectives.Ibarrier(c)
	_, probeErr := mpi.Probe[int](ctx, c, odd, 0)
	_, dupErr := c.Dup(ctx)
	for _, err := range []error{
		probeErr, dupErr, mpi.WaitAll(ctx, sending), mpi.WaitAll(ctx, barrier), receive(ctx, c, odd, 0),
		mpi.Send(ctx, c, []int{1}, odd, 0), mpi.Bsend(ctx, c, long, odd, 0), collectives.Bcast(ctx, c, long, 0),
	} {
		if err := expect(err, mpi.ErrRankFailed); err != nil {
			return err
		}
	}
	partner := []int{3, mpi.ProcNull, mpi.ProcNull, 0}[c.Rank()]
	_, err := mpi.SendrecvReplace(ctx, c, long, partner, 0, partner, 0)
	return regroup(ctx, c, err)
}

// acknowledge has rank 0 go on receiving from any rank after a death.
func acknowledge(ctx context.Context, c *mpi.Comm) error {
	switch c.Rank() {
	case odd:
		die()
	case 2, 3:
		if err := receive(ctx, c, 0, 0); err != nil {
			return err
		}
		return regroup(ctx, c, mpi.Send(ctx, c, []int{1}, 0, 0))
	}
	err := errors.Join(expect(receive(ctx, c, mpi.AnySource, 0), mpi.ErrRankFailed), expect(receive(ctx, c, mpi.AnySource, 0), mpi.ErrRankFailed))
	for _, rank := range []int{2, 3} {
		if failed := c.AckFailed(); !slices.Equal(failed, []int{odd}) {
			return fmt.Errorf("AckFailed gave %v", failed)
		}
		err = errors.Join(err, mpi.Send(ctx, c, []int{1}, rank, 0), receive(ctx, c, mpi.AnySource, 0))
	}
	return regroup(ctx, c, err)
}

// chairsDie has the two lowest ranks die one after the other, while the rest are in Agree.
func chairsDie(ctx context.Context, c *mpi.Comm) error {
	switch c.Rank() {
	case 0:
		if err := errors.Join(receive(ctx, c, 2, 0), receive(ctx, c, 3, 0)); err != nil {
			return err
		}
		die()
	case 1:
		_ = receive(ctx, c, 0, 0) // until it has died
		c.Revoke()
		die()
	}
	if err := mpi.Send(ctx, c, []int{1}, 0, 0); err != nil {
		return err
	}
	all, err := c.Agree(ctx, c.Rank() != 3)
	if all {
		return errors.New("a vote was lost")
	}
	return regroup(ctx, c, err)
}

// dieInCopy kills the odd rank once a long message has begun to arrive.
func dieInCopy(ctx context.Context, c *mpi.Comm, from, to int) error {
	pid, err := collectives.BcastOne(ctx, c, os.Getpid(), odd)
	if _, agreeErr := c.Agree(ctx, true); err != nil || agreeErr != nil {
		return errors.Join(err, agreeErr)
	}
	const count = 8 << 20
	switch c.Rank() {
	case from:
		err = mpi.Send(ctx, c, slices.Repeat([]int64{1}, count), to, 0)
	case to:
		data := make([]int64, count)
		go func() {
			for atomic.LoadInt64(&data[0]) == 0 {
				runtime.Gosched()
			}
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}()
		if _, err = mpi.Recv(ctx, c, data, from, 0); err == nil && slices.Contains(data, 0) {
			return errors.New("part of the message is missing")
		}
	}
	if err == nil { // the copy may have won the race
		err = receive(ctx, c, odd, 0)
	}
	return regroup(ctx, c, expect(err, mpi.ErrRankFailed))
}

// longExchange has ranks 1 and 3 talk until one of them is given up.
func longExchange(ctx context.Context, c *mpi.Comm) (err error) {
	for round := 0; err == nil && c.Rank()%2 == 1; round++ {
		if _, err = mpi.SendrecvReplace(ctx, c, make([]int, 1000), 4-c.Rank(), 0, 4-c.Rank(), 0); round == 0 {
			ready()
		}
	}
	return err
}
