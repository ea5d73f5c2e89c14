package engine

import (
	"context"
	"runtime"
	"time"

	"github.com/tutti-mpi/tutti/mpi/engine/shm"
)

// A pace says how a rank waits.
type pace struct {
	crowded    bool // the host has more ranks than CPUs
	goroutines bool // other goroutines need this thread: they are ranks, or there is no other
	spins      int  // looks before the first yield
	budget     time.Duration
}

const (
	// A sleeper takes some 100 µs to wake, which is then a small part of its wait.
	longBudget = time.Millisecond
	// After a wait of idleWait, the next is likely long too. So an idle rank uses next to no CPU.
	shortBudget = 50 * time.Microsecond
	idleWait    = 20 * time.Millisecond
	// How many looks a spinner takes before it lets go of the lock.
	burst = 32
)

func newPace(crowded, goroutines bool) pace {
	p := pace{crowded: crowded, goroutines: goroutines || runtime.GOMAXPROCS(0) == 1, budget: longBudget}
	if !crowded {
		p.spins = 32 * burst
	}
	return p
}

// yield needs no lock.
func (p *pace) yield(sharesRank bool) {
	// Gosched wakes another thread, so it is only for when another goroutine is known to want this one.
	if p.goroutines || sharesRank {
		runtime.Gosched()
	}
	shm.Yield()
}

var epoch = time.Now()

// now reads only the monotonic clock, in half the time of time.Now.
func now() time.Duration { return time.Since(epoch) }

// waitAny returns once one of the requests is done. If the context ends first, it
// abandons them all and says so. It lets go of the lock meanwhile.
func (e *Engine) waitAny(ctx context.Context, requests []Request) (abandoned bool) {
	if anyDone(requests) {
		return false
	}
	if e.profile != nil {
		e.profile.beginWait()
		defer e.profile.endWait()
	}
	for !e.spin(ctx, requests) && !e.sleep(ctx, requests) {
		cause := contextError(ctx)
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

// spin makes progress until a request is done, the context ends or the budget is spent.
func (e *Engine) spin(ctx context.Context, requests []Request) (done bool) {
	var focus *peer
	if op := requests[0].op; len(requests) == 1 {
		if focus = op.peer; op.state == inLine || op.state == background {
			return false // what it waits for is another goroutine, which needs the CPU
		}
	}
	e.spinners++
	defer func() { e.spinners-- }()
	completed, calls := e.ops.completed, e.calls
	var deadline time.Duration
	for looks, idle := 1, 0; ; looks++ {
		// Traffic keeps a waiter awake only if no other goroutine is there to serve it.
		if idle++; e.progress(focus) && e.calls == calls {
			idle, deadline = 0, 0
		}
		if e.ops.completed != completed {
			if completed = e.ops.completed; anyDone(requests) {
				return true
			}
		}
		shared := e.spinners > 1
		yields := idle > e.pace.spins || shared
		if !yields && idle > 0 && looks%burst != 0 {
			continue
		}
		if ctx.Err() != nil {
			return false
		}
		if yields {
			if t := now(); deadline == 0 {
				deadline = t + e.pace.budget
			} else if t > deadline {
				return false
			}
		}
		e.mu.Unlock()
		if yields {
			e.pace.yield(shared)
		}
		e.mu.Lock()
	}
}

// glance is the progress of a call that does not wait, and which the program may make in a loop.
func (e *Engine) glance() {
	e.calls++
	if !e.progress(nil) && e.pace.crowded {
		e.mu.Unlock()
		e.pace.yield(false)
		e.mu.Lock()
	}
}
