// Command chaos makes a seeded mix of calls, checks every result, and meets a fault on the way.
//
// With -recover it retries each batch of calls on the survivors, and every rank ends by printing
// the history of the agreements, which must be the same on all.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"runtime"
	"strconv"

	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/mpi/engine"
)

var (
	seed      = flag.Uint64("seed", 0, "chooses the calls, their lengths and the protocols")
	batches   = flag.Int("batches", 1, "how many batches of calls to make")
	recovers  = flag.Bool("recover", false, "go on after an error")
	plain     = flag.Bool("plain", false, "leave the protocols as users have them")
	oneThread = flag.Bool("one-thread", false, "join through Init, with GOMAXPROCS at 1")
)

const callsPerBatch = 8

func main() {
	flag.Parse()
	rank, _ := strconv.Atoi(os.Getenv("PMI_RANK"))
	f := newFault(rank)
	f.reach(beforeJoining)
	body := func(ctx context.Context, world *mpi.Comm) error { return run(ctx, world, f) }
	if !*oneThread {
		mpi.Main(body, protocols)
	} else if err := runOnOneThread(context.Background(), body); err != nil {
		log.Fatal(err)
	}
	f.await()
}

func runOnOneThread(ctx context.Context, body func(context.Context, *mpi.Comm) error) error {
	runtime.GOMAXPROCS(1)
	job, err := mpi.Init(ctx, protocols)
	if err != nil {
		return err
	}
	if err := body(ctx, job.World()); err != nil {
		return err
	}
	return job.Close(ctx)
}

func protocols(o *engine.Options) {
	if *plain {
		return
	}
	random := rand.New(rand.NewPCG(*seed, 0))
	o.Tiny, o.NoSingleCopy = random.IntN(2) == 0, random.IntN(4) == 0
	o.Crowding = []engine.Crowding{engine.Crowded, engine.Spacious}[random.IntN(2)]
}

func run(ctx context.Context, world *mpi.Comm, f *fault) error {
	c, history := world, ""
	for batch, attempt := 0, 0; batch < *batches; attempt++ {
		b := newBatch(world, attempt)
		ok, err := b.try(ctx, c, f, batch)
		if err != nil {
			return err
		}
		history += fmt.Sprintf(" %v/%d", ok, c.Size())
		if ok {
			batch++
			continue
		}
		survivors, err := c.Shrink(ctx)
		if err != nil {
			return err
		}
		b.checkAbandoned()
		c.Free()
		c = survivors
	}
	fmt.Printf("rank %d agreed%s\n", world.Rank(), history)
	f.reach(*batches * callsPerBatch)
	return nil
}

// try reports whether the batch has worked on all ranks.
func (b *batch) try(ctx context.Context, c *mpi.Comm, f *fault, number int) (bool, error) {
	part, err := c.Split(ctx, c.Rank()%(1+b.random.IntN(2)), -c.Rank())
	defer part.Free()
	if ok, err := conclude(ctx, f, err, c); !ok {
		return false, err
	}
	callCtx := f.cancellable(ctx)
	for i := 0; i < callsPerBatch && err == nil; i++ {
		f.reach(number*callsPerBatch + i)
		err = b.call(callCtx, []*mpi.Comm{c, c, part}[b.random.IntN(3)])
	}
	return conclude(ctx, f, err, c, part)
}

// conclude pulls the other ranks out of the communicators if there has been an error, and agrees
// with them on whether any has had one.
func conclude(ctx context.Context, f *fault, err error, comms ...*mpi.Comm) (bool, error) {
	if !*recovers {
		return err == nil, err
	}
	if err != nil {
		expected := errors.Is(err, mpi.ErrRankFailed) || errors.Is(err, mpi.ErrRevoked) || errors.Is(err, context.Canceled)
		if !expected || errors.Is(err, mpi.ErrMismatch) {
			wrong(comms[0], "the error %q", err)
		}
		f.recovering()
		for _, c := range comms {
			c.Revoke()
		}
	}
	return comms[0].Agree(ctx, err == nil)
}

func wrong(c *mpi.Comm, format string, args ...any) {
	fmt.Printf("WRONG: "+format+"\n", args...)
	c.Abort(99)
}
