// Package mpitest runs the body of a Go test on several ranks, and says which rank failed.
//
//	func TestRing(t *testing.T) {
//		mpitest.Goroutines(t, 4, func(t *mpitest.T, world *mpi.Comm) {
//			...
//		})
//	}
//
// Goroutines are quick, and show the race detector and the debugger everything. Processes share no
// variables, and use the links that a real job does. With the option [mpi.SynchronousSends], a program
// that depends on buffering hangs every time, and the test says where.
package mpitest

import (
	"cmp"
	"context"
	"errors"
	"testing"
	"time"

	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/mpi/engine"
)

// A Body is what each rank runs. Its calls should use t.Context().
type Body func(t *T, world *mpi.Comm)

// A Job says how to run a Body.
type Job struct {
	Ranks     int
	Processes bool          // or else goroutines
	TCP       bool          // links the ranks as if each had its own host
	Timeout   time.Duration // after which the ranks' context ends; a minute if zero
	Options   []mpi.Option
}

// Goroutines runs body on so many goroutines.
func Goroutines(t *testing.T, ranks int, body Body, opts ...mpi.Option) {
	t.Helper()
	Job{Ranks: ranks, Options: opts}.Run(t, body)
}

// Processes runs body on so many processes. Each starts the test binary again and runs the test up to
// this call, so what comes before it must be repeatable; if none gets here, the test fails.
func Processes(t *testing.T, ranks int, body Body, opts ...mpi.Option) {
	t.Helper()
	Job{Ranks: ranks, Processes: true, Options: opts}.Run(t, body)
}

// Run runs body on every rank, and stops the test if one fails.
func (j Job) Run(t *testing.T, body Body) {
	t.Helper()
	j.Timeout = cmp.Or(j.Timeout, time.Minute)
	var err error
	switch name, wanted := jobName(t), wantedJob(); {
	case wanted == name:
		j.beRank(t, body)
	case wanted != "": // a rank of another job, on its way there
	case j.Processes:
		err = j.launch(t, name)
	default:
		err = j.runGoroutines(t, body)
	}
	if err != nil {
		t.Fatal(err)
	}
}

var errFailed = errors.New("the test failed there")

func (j Job) runGoroutines(t *testing.T, body Body) error {
	options := append([]mpi.Option{func(o *engine.Options) { o.TCPOnly = j.TCP }}, j.Options...)
	return mpi.RunLocal(t.Context(), j.Ranks, func(ctx context.Context, world *mpi.Comm) error {
		return j.runRank(ctx, t, world, body, t.Log)
	}, options...)
}
