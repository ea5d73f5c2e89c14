package engine

import (
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"github.com/tutti-mpi/tutti/mpi/engine/shm"
)

// A pace says how a rank waits. It spins, unless its host is crowded; then it yields between looks; then
// it naps on its descriptors; and at last it sleeps and leaves them to the watcher. Each stage takes
// longer to wake from than the last, and less CPU. A pace needs no lock.
type pace struct {
	crowded    bool // the host has more ranks than CPUs
	goroutines bool // other goroutines need this thread: they are ranks, or there is no other
	spins      int  // looks at memory before the first yield
	quickLooks int  // of those, the ones before it checks that spinning makes sense
	yieldFor   time.Duration

	// Yields are skipped until this time. That is after an idle spell, since the next wait is likely long too,
	// and after slow yields: a process that computes keeps a CPU that is yielded to it for milliseconds,
	// but gives it up at once to a rank that wakes from a nap.
	napUntil  atomic.Int64
	slowScore atomic.Int32
	untimed   atomic.Int32 // brief yields that are left before one is timed again
}

const (
	spinLooks   = 512
	socketLook  = 64 // costs as much as so many looks at memory
	napFor      = 2 * time.Millisecond
	crowdedNaps = 5
	idleWait    = 20 * time.Millisecond
	slowYield   = 1500 * time.Microsecond
	maxScore    = 5
)

func (p *pace) init(crowded, goroutines bool) {
	p.crowded, p.goroutines = crowded, goroutines || runtime.GOMAXPROCS(0) == 1
	if p.yieldFor = 300 * time.Microsecond; !crowded {
		p.spins, p.quickLooks, p.yieldFor = spinLooks, shm.Glimpse, time.Millisecond
	}
}

var epoch = time.Now()

// now reads only the monotonic clock, in half the time of time.Now.
func now() time.Duration { return time.Since(epoch) }

func (p *pace) mayYield(t time.Duration) bool { return int64(t) >= p.napUntil.Load() }

// yield gives the CPU away at time t, and returns the time when it has it back.
func (p *pace) yield(t time.Duration, sharesRank bool) time.Duration {
	p.giveWay(sharesRank)
	back := now()
	p.score(back, back-t > slowYield)
	return back
}

// yieldBriefly is for a wait that is likely short, and reports false instead while yields are skipped. Just after a
// switch the clock is slow to read, so when no yield has been slow for long, only one in several is timed.
func (p *pace) yieldBriefly() bool {
	const calmAfter, untimedYields = 100 * time.Millisecond, 7
	if p.untimed.Load() > 0 {
		p.untimed.Add(-1)
		p.giveWay(false)
		return true
	}
	t := now()
	if !p.mayYield(t) {
		return false
	}
	if back := p.yield(t, false); p.mayYield(back - calmAfter) {
		p.untimed.Store(untimedYields)
	}
	return true
}

func (p *pace) giveWay(sharesRank bool) {
	// Gosched wakes another thread, so it is only for when another goroutine is known to want this one.
	if p.goroutines || sharesRank {
		runtime.Gosched()
	}
	if !p.goroutines || !p.crowded {
		shm.Yield()
	}
}

func (p *pace) skipYieldsUntil(t time.Duration) {
	p.napUntil.Store(int64(t))
	p.untimed.Store(0)
}

// score doubles the spell of naps with each slow yield that soon follows another.
func (p *pace) score(t time.Duration, slow bool) {
	if !slow {
		return
	}
	score := min(p.slowScore.Load()+1, maxScore)
	if t-time.Duration(p.napUntil.Load()) > 4*slowYield+idleWait {
		score = 0
	}
	p.slowScore.Store(score)
	p.skipYieldsUntil(t + (1<<score-1)*slowYield)
}

// slept notes a sleep of some length.
func (p *pace) slept(length time.Duration) {
	if length > idleWait {
		p.skipYieldsUntil(now() + p.yieldFor)
	}
}

// A census counts the goroutines that run, or wait to.
type census struct {
	counts  [2]metrics.Sample
	wasBusy bool
}

// alone reports whether the caller is the only one, or was last time: a thread that only looks for work counts too.
func (c *census) alone() bool {
	c.counts[0].Name, c.counts[1].Name = "/sched/goroutines/running:goroutines", "/sched/goroutines/runnable:goroutines"
	metrics.Read(c.counts[:])
	busy := c.counts[0].Value.Uint64()+c.counts[1].Value.Uint64() > 1
	busy, c.wasBusy = busy && c.wasBusy, busy
	return !busy
}
