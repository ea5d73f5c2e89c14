package engine

import (
	"math"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tutti-mpi/tutti/mpi/engine/shm"
	"github.com/tutti-mpi/tutti/mpi/engine/tcp"
)

// The watcher makes progress when no caller does. It is in one of two states.
//
// Armed, it blocks on the sockets and the bell, and is woken by anything that arrives. That costs the
// sender a system call, so while the program keeps calling, the watcher only ticks; and slowly, while it
// does little but make blocking calls, which need no help.
type watcher struct {
	armed    bool
	summoned bool
	relied   bool // an immediate call has left it work since its last tick
	lax      bool // it ticks slowly
	nudge    chan struct{}
	ended    chan struct{}
	polled   []unix.PollFd
}

const (
	tick        = 4 * time.Millisecond
	laxTick     = 4 * tick         // a tick costs a busy CPU some 0.1 ms, in the kernel's and Go's schedulers
	sleeperTick = time.Millisecond // while one goroutine sleeps and another is busy with calls
	quietTicks  = 4                // after which the watcher arms although nothing is pending
	fewCalls    = 8                // too few to count on another goroutine for a sleeper's progress
	manyCalls   = 64               // in one tick, so that the program can hardly be computing
)

func (e *Engine) startWatcher() {
	e.watcher.nudge, e.watcher.ended = make(chan struct{}, 1), make(chan struct{})
	go e.watch()
}

// watch takes the lock.
func (e *Engine) watch() {
	w := &e.watcher
	defer close(w.ended)
	timer := time.NewTimer(tick)
	defer timer.Stop()
	e.mu.Lock()
	defer e.mu.Unlock()
	for calls, quiet, sleeping, period := e.calls, 0, 0, tick; ; {
		moved := e.drain()
		if len(e.sleepers.asleep) < sleeping {
			// Whoever has been woken is queued behind this goroutine, and would stay there while it blocks in poll.
			e.mu.Unlock()
			runtime.Gosched()
			e.mu.Lock()
		}
		if e.stage == stopped {
			return
		}
		recent := e.calls - calls
		if calls, quiet = e.calls, quiet+1; recent > 0 || moved {
			quiet = 0
		}
		sleeping = len(e.sleepers.asleep)
		asleep := sleeping > 0
		needed := asleep && (w.summoned || recent < fewCalls) || recent == 0 && e.ops.pending() > 0
		if period = min(2*period, laxTick); w.relied || e.pollers == 0 && recent < manyCalls {
			period = tick
		}
		w.summoned, w.relied, w.lax = false, false, period > tick
		switch {
		case e.pollers == 0 && (needed || quiet >= quietTicks):
			e.arm(forever, false)
		case asleep:
			e.rest(timer, sleeperTick)
		default:
			e.rest(timer, period)
		}
	}
}

// drain makes progress until there is none to make, or a caller has taken over.
func (e *Engine) drain() (moved bool) {
	for calls := e.calls; e.pollers == 0 && e.calls == calls && e.progress(nil); {
		moved = true
		e.mu.Unlock()
		e.mu.Lock() // callers have had their chance
	}
	return moved
}

func (e *Engine) rest(timer *time.Timer, period time.Duration) {
	e.mu.Unlock()
	defer e.mu.Lock()
	timer.Reset(period)
	select {
	case <-timer.C:
	case <-e.watcher.nudge:
		timer.Stop()
	}
}

const (
	forever = math.MaxInt32 * time.Millisecond
	// The last stretch before an emulated link is due is spun, since a timer overshoots.
	pollSlack = 200 * time.Microsecond
)

// arm blocks until something arrives, for at most limit. The watcher does so, or else a waiter that naps.
// With hold, Go's scheduler is not told. It would hand the thread's work to another, and look in every 20 µs for a while.
func (e *Engine) arm(limit time.Duration, hold bool) {
	w := &e.watcher
	e.host.SetAsleep(true)
	defer e.host.SetAsleep(false)
	if completed := e.ops.completed; e.progress(nil) || e.ops.completed != completed {
		return
	}
	limit = e.untilDue(limit)
	e.listSockets()
	w.polled = append(append(w.polled[:0], unix.PollFd{Fd: int32(e.host.Bell()), Events: unix.POLLIN}), e.sockets...)
	w.armed = true
	e.mu.Unlock()
	if hold {
		tcp.Look(w.polled, limit.Truncate(time.Millisecond))
	} else {
		_, _ = unix.Poll(w.polled, int(limit.Milliseconds())) // an interruption is one more look
	}
	if w.polled[0].Revents != 0 {
		var strokes [64]byte
		_, _ = unix.Read(e.host.Bell(), strokes[:])
	} else if limit < time.Millisecond {
		shm.Yield()
	}
	e.mu.Lock()
	w.armed = false
}

// untilDue shortens a sleep to the time for which no emulated link is due.
func (e *Engine) untilDue(limit time.Duration) time.Duration {
	for _, p := range e.far {
		link, emulated := p.conn.(EmulatedLink)
		if !emulated {
			break
		}
		if due, held := link.Due(); held {
			limit = min(limit, max(due-pollSlack, 0))
		}
	}
	return limit
}

// summonWatcher has the watcher arm, for a goroutine that goes to sleep.
func (e *Engine) summonWatcher() {
	if w := &e.watcher; !w.armed {
		w.summoned = true
		w.tickNow()
	}
}

// relyOn has the watcher tick at its full rate, for a call that returns before its work is done.
func (w *watcher) relyOn() {
	if w.relied = true; w.lax {
		w.lax = false
		w.tickNow()
	}
}

func (w *watcher) tickNow() {
	select {
	case w.nudge <- struct{}{}:
	default:
	}
}

// alertWatcher has an armed watcher look again, because there is new work that no bell announces.
func (e *Engine) alertWatcher() {
	if e.watcher.armed {
		e.host.Wake(e.peer(e.job.Rank).index)
	}
}
