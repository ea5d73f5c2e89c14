package collectives_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	co "github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/mpi/engine"
	"github.com/tutti-mpi/tutti/mpi/mpitest"
)

// A namedCall is a collective call that any rank of three can make, and how an error shows it.
type namedCall struct {
	shown string
	make  func(ctx context.Context, c *mpi.Comm) error
}

func bcastOf[T any](count, root int, shown string) namedCall {
	return namedCall{shown, func(ctx context.Context, c *mpi.Comm) error { return co.Bcast(ctx, c, make([]T, count), root) }}
}

var distinctCalls = []namedCall{
	{"Barrier()", co.Barrier},
	bcastOf[int64](2, 0, "Bcast(2 × int64, root 0)"),
	bcastOf[int64](2, 1, "Bcast(2 × int64, root 1)"),
	bcastOf[int64](500, 0, "Bcast(500 × int64, root 0)"),
	bcastOf[float64](2, 0, "Bcast(2 × float64, root 0)"),
	{"Gather(2 × int64, root 0)", func(ctx context.Context, c *mpi.Comm) error {
		return co.Gather(ctx, c, make([]int64, 2), make([]int64, 6), 0)
	}},
	{"Gatherv(int64, root 1)", func(ctx context.Context, c *mpi.Comm) error {
		return co.Gatherv(ctx, c, make([]int64, 1), make([]int64, 3), []int{1, 1, 1}, nil, 1)
	}},
	{"Allreduce(500 × int64)", func(ctx context.Context, c *mpi.Comm) error {
		return co.Allreduce(ctx, c, make([]int64, 500), make([]int64, 500), co.Sum)
	}},
	{"Dup()", func(ctx context.Context, c *mpi.Comm) error { _, err := c.Dup(ctx); return err }},
}

// disagree runs a job in which rank 1 makes another call than ranks 0 and 2, and returns all its errors.
func disagree(ctx context.Context, options engine.Options, warm bool, most, odd namedCall) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	errs := make([]error, 4)
	errs[3] = mpi.RunLocal(ctx, 3, func(ctx context.Context, c *mpi.Comm) error {
		if warm { // the board exists
			errs[c.Rank()] = co.Barrier(ctx, c)
		}
		errs[c.Rank()] = errors.Join(errs[c.Rank()], []namedCall{most, odd, most}[c.Rank()].make(ctx, c))
		return nil
	}, func(o *engine.Options) { *o = options })
	return errors.Join(errs...)
}

func TestEveryPairOfDifferentCallsIsAMismatch(t *testing.T) {
	for name, options := range map[string]engine.Options{
		"board": {Tiny: true}, "messages": {Tiny: true, TCPOnly: true}, "hosts": {Tiny: true, HostOf: []int{0, 0, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			results := make(chan string)
			for i, most := range distinctCalls {
				go func() { // some pairs are found only after a wait, so the rows overlap
					for j, odd := range distinctCalls {
						if err := disagree(t.Context(), options, (i+j)%3 > 0, most, odd); i == j {
							assert.NoError(t, err)
						} else {
							assert.ErrorIs(t, err, mpi.ErrMismatch, "%s against %s", most.shown, odd.shown)
							assert.NotErrorIs(t, err, context.DeadlineExceeded)
							assert.ErrorContains(t, err, most.shown)
							assert.ErrorContains(t, err, odd.shown)
						}
					}
					results <- most.shown
				}()
			}
			for range distinctCalls {
				<-results
			}
		})
	}
}

func TestUnevenLengthsThatDisagree(t *testing.T) {
	for name, call := range map[string]func(ctx context.Context, c *mpi.Comm) error{
		"Gatherv": func(ctx context.Context, c *mpi.Comm) error {
			return co.Gatherv(ctx, c, make([]int, 1+c.Rank()), make([]int, 2), []int{1, 1}, nil, 0)
		},
		"Allgatherv": func(ctx context.Context, c *mpi.Comm) error {
			return co.Allgatherv(ctx, c, make([]int, 1), make([]int, 3), []int{1 + c.Rank(), 2 - c.Rank()}, nil)
		},
		"BcastValue": func(ctx context.Context, c *mpi.Comm) (err error) {
			if c.Rank() == 0 {
				_, err = co.BcastValue(ctx, c, "text", 0)
			} else {
				_, err = co.BcastValue(ctx, c, 0.5, 0)
			}
			return err
		},
	} {
		require.ErrorIs(t, mpi.RunLocal(t.Context(), 2, call), mpi.ErrMismatch, name)
	}
}

func TestARefusedCallOnOneRankLeavesNoneWaiting(t *testing.T) {
	mpitest.Goroutines(t, 3, func(t *mpitest.T, world *mpi.Comm) {
		c, err := world.Dup(t.Context())
		require.NoError(t, err)
		if err = co.Scatter(t.Context(), c, make([]int, 2), make([]int, 1), 0); c.Rank() == 0 {
			require.ErrorIs(t, err, mpi.ErrArgument)
		} else {
			require.ErrorIs(t, err, mpi.ErrMismatch)
			require.ErrorContains(t, err, "Scatter(invalid arguments)")
		}
		require.NoError(t, co.Barrier(t.Context(), world))
	})
}

func TestACancelledCollectiveCarriesItsCause(t *testing.T) {
	for _, tr := range transports {
		for _, count := range []int{1, 500} {
			tr.job(4, engine.Options{Tiny: true}).Run(t, func(t *mpitest.T, world *mpi.Comm) {
				c, err := world.Dup(t.Context())
				require.NoError(t, err)
				ctx, cancel := context.WithTimeoutCause(t.Context(), 5*time.Millisecond, errors.New("the user gave up"))
				defer cancel()
				buf := make([]int, count)
				switch c.Rank() {
				case 0:
					_, err = mpi.Recv(t.Context(), c, buf, 1, 0)
				case 1:
					_, err = co.Iallreduce(c, buf, buf, co.Sum).Wait(ctx)
				default:
					err = co.Allreduce(t.Context(), c, buf, buf, co.Sum)
				}
				require.ErrorIs(t, err, mpi.ErrRevoked, fmt.Sprint(tr.name, count))
				require.ErrorIs(t, err, context.DeadlineExceeded)
				require.ErrorContains(t, err, "the user gave up")
				require.NoError(t, co.Barrier(t.Context(), world))
			})
		}
	}
}
