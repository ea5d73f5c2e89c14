package engine

import (
	"context"
	"time"

	"github.com/tutti-mpi/tutti/mpi/engine/carried"
	"github.com/tutti-mpi/tutti/mpi/engine/hint"
	"github.com/tutti-mpi/tutti/mpi/engine/shm"
)

// waitAny returns once one of the requests is done. If the context ends first, it abandons them all and
// says so. It lets go of the lock meanwhile.
func (e *Engine) waitAny(ctx context.Context, requests []Request) (abandoned bool) {
	if resumeFor(ctx, requests); anyDone(requests) {
		return false
	}
	if e.profile != nil {
		e.profile.beginWait()
		defer e.profile.endWait()
	}
	for !e.poll(ctx, requests) && !e.sleep(ctx, requests) {
		cause := carried.ContextError(ctx)
		for _, r := range requests {
			if !r.done() {
				r.op.abandon(cause)
			}
		}
		if anyDone(requests) {
			return true
		}
		ctx, abandoned = context.Background(), true
	}
	return abandoned
}

// looksPerLock is how many looks a waiter takes before it lets other goroutines have the lock.
const looksPerLock = 32

// A lull is a stretch of one wait in which nothing moves.
type lull struct {
	looks       int
	began, last time.Duration // zero until the first yield or nap
}

// poll makes progress until a request is done, the context ends, or it is time to sleep.
func (e *Engine) poll(ctx context.Context, requests []Request) (done bool) {
	var focus *peer
	if op := requests[0].op; len(requests) == 1 {
		if focus = op.peer; op.awaitsGoroutine() {
			return false // which needs the CPU
		}
	}
	lookCost := 1
	if focus == nil && len(e.far) > 0 || focus != nil && !focus.isNear() {
		lookCost = socketLook
	}
	e.pollers++
	completed, calls := e.ops.completed, e.calls
	var quiet lull
	for looks, awake := 1, true; awake; looks++ {
		// Traffic keeps a waiter awake only if no other goroutine is there to serve it.
		if quiet.looks += lookCost; e.progress(focus) && e.calls == calls {
			quiet = lull{}
		}
		if e.ops.completed != completed {
			if completed, done = e.ops.completed, anyDone(requests); done {
				break
			}
		}
		if quiet.looks == shm.Glimpse && focus != nil && focus.isNear() && e.host.Beside(focus.index) {
			quiet.looks += e.pace.spins
		}
		switch {
		case quiet.looks > e.pace.spins || e.pollers > 1:
			awake = ctx.Err() == nil && e.standBack(&quiet, requests[0].op)
		case quiet.looks == 0 || looks%looksPerLock == 0:
			awake = ctx.Err() == nil
			e.mu.Unlock()
			e.mu.Lock() // other callers have had their chance
		default:
			hint.Spinning()
		}
	}
	e.pollers--
	return done
}

// standBack yields or naps, and reports false instead when it is time to sleep.
func (e *Engine) standBack(quiet *lull, op *Op) bool {
	if quiet.began == 0 {
		quiet.began = now()
		quiet.last = quiet.began
	}
	waited, shared := quiet.last-quiet.began, e.pollers > 1
	switch {
	case waited < e.pace.yieldFor && e.pace.mayYield(quiet.last):
		e.mu.Unlock()
		quiet.last = e.pace.yield(quiet.last, shared)
		e.mu.Lock()
		return true
	case shared || e.pace.goroutines || e.watcher.armed:
		return false
	default:
		napped := e.nap(op, waited-e.pace.yieldFor)
		quiet.last = now()
		return napped
	}
}

// nap reports false instead if the naps so far are enough. On a crowded host, a rank is often waited for while it
// queues for a CPU. So there a waiter naps longer, and keeps its place in Go's scheduler if no goroutine wants it.
func (e *Engine) nap(op *Op, napped time.Duration) bool {
	hold := e.pace.crowded && !op.standby && e.census.alone()
	if napped >= crowdedNaps*napFor || napped >= napFor && !hold {
		return false
	}
	if op.state == onBoard {
		op.comm.turn.subscribe()
	}
	if op.state != done {
		e.arm(napFor, hold)
	}
	return true
}

// glance is the progress of a call that does not wait, and which the program may make in a loop.
func (e *Engine) glance() {
	e.calls++
	if !e.progress(nil) && e.pace.crowded {
		e.mu.Unlock()
		e.pace.yield(now(), false)
		e.mu.Lock()
	}
}
