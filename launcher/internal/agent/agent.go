// Package agent runs one host's part of a job: it starts the ranks, serves them PMI, carries their
// input and output, watches them, and sees that none of their processes outlives the job.
package agent

import (
	"sync"
	"syscall"
	"time"

	"github.com/tutti-mpi/tutti/launcher/internal/control"
	"github.com/tutti-mpi/tutti/launcher/internal/mailbox"
	"github.com/tutti-mpi/tutti/mpi/bootstrap/pmi"
)

// killLimit bounds the wait for a killed rank.
const killLimit = 5 * time.Second

// An agent never waits while it holds mu: whatever it sends goes into a mailbox.
type agent struct {
	plan     control.Start
	report   func(control.Event)
	welcome  pmi.Message
	watchdog *watchdog
	input    *mailbox.Box[[]byte]
	output   *outputPump
	running  sync.WaitGroup // the ranks that have not been reaped
	finished chan struct{}

	mu          sync.Mutex
	ranks       []*rank
	values      map[string]string  // what gets have returned since the last fence
	askers      map[string][]*rank // the ranks that wait for each key
	news        []pmi.Message      // for ranks that join late
	surveys     control.Surveys[*rank]
	silentBeats int // since the coordinator's last order
	paused      bool
	ending      bool
}

func newAgent(plan control.Start, report func(control.Event)) *agent {
	return &agent{
		plan: plan, report: report, input: mailbox.New[[]byte](), output: newOutputPump(report), finished: make(chan struct{}),
		values: map[string]string{}, askers: map[string][]*rank{}, surveys: control.Surveys[*rank]{},
	}
}

// Serve obeys orders until the box is closed, and reports Done when it has cleaned up. The report
// function is called from several goroutines, and must not wait.
func Serve(orders *mailbox.Box[control.Order], report func(control.Event)) {
	serve(orders, report, false)
}

func serve(orders *mailbox.Box[control.Order], report func(control.Event), watchCoordinator bool) {
	first, _ := orders.Take()
	plan, isStart := first.(control.Start)
	if !isStart {
		report(control.Done{})
		return
	}
	a := newAgent(plan, report)
	a.startRanks()
	if watchCoordinator {
		go a.watchCoordinator(orders.Close)
	}
	for order := range orders.All() {
		a.locked(func() { a.obey(order) })
	}
	a.output.abandon()
	a.locked(a.end)
	<-a.finished
}

func (a *agent) locked(f func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	f()
}

func (a *agent) obey(order control.Order) {
	a.silentBeats = 0
	switch o := order.(type) {
	case control.Signal:
		a.signalAll(o.Signal)
	case control.Pause:
		a.pause(o.Paused)
	case control.Kill:
		a.withRank(o.Rank, func(r *rank) { r.condemn(o.Cause) })
	case control.End:
		a.end()
	case control.Input:
		a.input.Put(o.Data)
	case control.OutputTaken:
		a.output.taken()
	case control.Release:
		a.release()
	case control.Value:
		a.answerLookup(o)
	case control.Dismiss:
		a.withRank(o.Rank, a.dismiss)
	case control.Interruption:
		a.withRank(o.Rank, func(r *rank) { r.replies.Put(pmi.New(pmi.GetSignalReply).WithInt("signal", int(o.Signal))) })
	case control.RankFailed:
		a.announceForGood(pmi.New(pmi.RankFailed).WithInt("rank", o.Rank).WithBytes("cause", []byte(o.Cause)))
	case control.WantFinish:
		a.announceForGood(pmi.New(pmi.WantFinish))
	case control.RankLeft: // a rank that joins later learns this when it meets the other
		a.announce(pmi.New(pmi.RankLeft).WithInt("rank", o.Rank))
	case control.Answer:
		a.withRank(o.Rank, func(r *rank) { r.replies.Put(pmi.New(pmi.Answer).WithInt("id", o.ID).WithBytes("data", o.Data)) })
	case control.Beat:
		a.beat(o)
	case control.Survey:
		a.startSurvey(o)
	}
}

func (a *agent) withRank(number int, f func(*rank)) {
	for _, r := range a.ranks {
		if r.number == number {
			f(r)
		}
	}
}

func (a *agent) signalAll(signal syscall.Signal) {
	for _, r := range a.ranks {
		if !r.exited {
			r.signal(signal)
		}
	}
}

func (a *agent) pause(paused bool) {
	if a.paused = paused; paused {
		a.signalAll(syscall.SIGSTOP)
	} else {
		a.signalAll(syscall.SIGCONT)
	}
}

func (a *agent) end() {
	if a.ending {
		return
	}
	a.ending = true
	a.signalAll(syscall.SIGKILL)
	go func() {
		Within(killLimit, a.running.Wait)
		a.watchdog.sweep()
		a.input.Close()
		a.output.drain()
		a.report(control.Done{})
		close(a.finished)
	}()
}

// Within runs f, but waits for it no longer than limit: a dead file server can hold a system call for ever.
func Within(limit time.Duration, f func()) {
	returned := make(chan struct{})
	go func() { f(); close(returned) }()
	select {
	case <-returned:
	case <-time.After(limit):
	}
}
