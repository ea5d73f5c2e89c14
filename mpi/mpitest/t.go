package mpitest

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tutti-mpi/tutti/mpi"
)

// A T is one rank's testing.TB. What it logs names the rank, and Fatal ends the whole job.
type T struct {
	testing.TB
	ctx     context.Context
	rank    int
	print   func(...any)
	failed  atomic.Bool
	helpers sync.Map // function names
}

// runRank gives body a goroutine of its own, which FailNow can end.
func (j Job) runRank(ctx context.Context, parent testing.TB, world *mpi.Comm, body Body, print func(...any)) (err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, j.Timeout, fmt.Errorf("the test has run for %v", j.Timeout))
	defer cancel()
	t := &T{TB: parent, ctx: ctx, rank: world.Rank(), print: print}
	var running sync.WaitGroup
	running.Go(func() {
		defer func() {
			if value := recover(); value != nil {
				err = fmt.Errorf("panic: %v\n\n%s", value, debug.Stack())
			}
		}()
		body(t, world)
	})
	if running.Wait(); err == nil && t.Failed() {
		return errFailed
	}
	return err
}

// Context ends when another rank fails, or the job's time is up.
func (t *T) Context() context.Context { return t.ctx }

// Helper leaves the calling function out of the places that logs show.
func (t *T) Helper() {
	if pc, _, _, ok := runtime.Caller(1); ok {
		t.helpers.Store(runtime.FuncForPC(pc).Name(), true)
	}
}

func (t *T) log(text string) {
	const ownFrames = 2
	t.TB.Helper()
	for skip := ownFrames; ; skip++ {
		pc, file, line, ok := runtime.Caller(skip)
		if _, helper := t.helpers.Load(runtime.FuncForPC(pc).Name()); !helper || !ok {
			t.print(fmt.Sprintf("rank %d: %s:%d: %s", t.rank, filepath.Base(file), line, strings.TrimSuffix(text, "\n")))
			return
		}
	}
}

// Log records its arguments, with the rank.
func (t *T) Log(args ...any) { t.log(fmt.Sprintln(args...)) }

// Logf records formatted text, with the rank.
func (t *T) Logf(format string, args ...any) { t.log(fmt.Sprintf(format, args...)) }

// Fail marks this rank as failed, and lets it go on.
func (t *T) Fail() { t.failed.Store(true) }

// Failed reports whether this rank has failed.
func (t *T) Failed() bool { return t.failed.Load() }

// FailNow marks this rank as failed, and ends its body.
func (t *T) FailNow() {
	t.Fail()
	runtime.Goexit()
}

// Error is Log and then Fail.
func (t *T) Error(args ...any) {
	t.log(fmt.Sprintln(args...))
	t.Fail()
}

// Errorf is Logf and then Fail.
func (t *T) Errorf(format string, args ...any) {
	t.log(fmt.Sprintf(format, args...))
	t.Fail()
}

// Fatal is Log and then FailNow.
func (t *T) Fatal(args ...any) {
	t.log(fmt.Sprintln(args...))
	t.FailNow()
}

// Fatalf is Logf and then FailNow.
func (t *T) Fatalf(format string, args ...any) {
	t.log(fmt.Sprintf(format, args...))
	t.FailNow()
}
