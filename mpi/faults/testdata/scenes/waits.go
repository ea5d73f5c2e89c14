package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"syscall"
	"time"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
)

var waits = scenes{
	"cycle": func(ctx context.Context, c *mpi.Comm) error {
		switch c.Rank() {
		case 0:
			return mpi.Ssend(ctx, c, []int{1}, 2, 5) // site: send
		case 2:
			return receive(ctx, c, 0, 6)
		case 3:
			return mpi.WaitAll(ctx, mpi.Irecv(c, []int{0}, 2, 7)) // site: wait
		}
		return nil
	},
	"stuck-agreement": func(ctx context.Context, c *mpi.Comm) error {
		if c.Rank() == odd {
			return receive(ctx, c, 3, 0)
		}
		_, err := c.Agree(ctx, true) // site: agree
		return err
	},
	"stuck-immediate": func(ctx context.Context, c *mpi.Comm) error {
		pair, err := c.Split(ctx, c.Rank()/2, 0)
		switch {
		case err != nil || c.Rank() > odd:
			return err
		case c.Rank() == odd:
			return receive(ctx, pair, 0, 0)
		}
		return mpi.WaitAll(ctx, collectives.Ibarrier(pair)) // site: immediate
	},
	"server": func(ctx context.Context, c *mpi.Comm) error {
		if c.Rank() == 0 {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				return err
			}
			go func() { panic(http.Serve(listener, http.NotFoundHandler())) }()
		}
		ready()
		return receive(ctx, c, mpi.AnySource, 0)
	},
	"slow-op": func(ctx context.Context, c *mpi.Comm) error {
		ready()
		slow := func(_, _, _ []int) {
			for ctx.Err() == nil {
				time.Sleep(100 * time.Millisecond)
			}
		}
		if _, err := collectives.Ireduce(c, []int{1}, []int{0}, slow, 0).Wait(ctx); err != nil {
			return err
		}
		return receive(ctx, c, mpi.AnySource, 0)
	},
	"straggler": func(ctx context.Context, c *mpi.Comm) (err error) {
		switch data := make([]byte, 3<<20); c.Rank() {
		case 0:
			err = mpi.Send(ctx, c, data, 2, 9)
		case 2:
			_, err = mpi.Recv(ctx, c, data, 0, 9)
		case odd: // it is linked to nobody, and waited for only at the job's end
			time.Sleep(500 * time.Millisecond)
		}
		return err
	},
	"idle": idle,
}

// idle prints the share of a core that each kind of wait takes, over the time in the second argument.
func idle(ctx context.Context, c *mpi.Comm) error {
	period, err := time.ParseDuration(os.Args[2])
	if err != nil {
		return err
	}
	if err := collectives.Barrier(ctx, c); err != nil {
		return err
	}
	began := cpuTime()
	switch c.Rank() {
	case 0:
		time.Sleep(period)
		for _, to := range []int{1, 2} {
			if err == nil {
				err = mpi.Send(ctx, c, []int{0}, to, 0)
			}
		}
	case 1:
		err = receive(ctx, c, 0, 0)
	case 2:
		err = receive(ctx, c, mpi.AnySource, 0)
	}
	if err == nil {
		err = collectives.Barrier(ctx, c)
	}
	wait := []string{"outside any call", "in Recv", "in Recv from any rank", "in Barrier"}[c.Rank()]
	fmt.Printf("%.3f %% of a core %s\n", 100*float64(cpuTime()-began)/float64(period), wait)
	return err
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // cannot fail with these arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
