package agent

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"time"

	"github.com/tutti-mpi/tutti/launcher/internal/control"
	"github.com/tutti-mpi/tutti/mpi/bootstrap"
	"github.com/tutti-mpi/tutti/mpi/bootstrap/pmi"
)

// heartbeatID marks the pings that belong to no survey.
const heartbeatID = 0

// vitals are a rank's signs of life.
type vitals struct {
	programPID  int  // the process that joined, which differs from the rank's behind a wrapper
	pinged      bool // a heartbeat's ping is unanswered
	silentBeats int
	cpuTime     string // at the last look
	blocked     bool
	moves       int
}

func (r *rank) answersPings() bool { return r.extended && !r.left && !r.exited }

// beat reports what the last round of pings found, and starts the next.
func (a *agent) beat(order control.Beat) {
	pulse := control.Pulse{Sent: order.Sent, Now: time.Now().UnixNano(), Blocked: true}
	for _, r := range a.ranks {
		pulse.Moves += r.moves
		if !r.exited && !r.fenced && (!r.blocked || r.pinged || r.left) {
			pulse.Blocked = false
		}
	}
	a.report(pulse)
	if order.ClockOnly || a.paused {
		return
	}
	for _, r := range a.ranks {
		if !r.exited {
			a.examine(r)
		}
	}
}

// examine condemns a rank that has shown no life for too long. A rank that cannot answer because
// it computes shows life by using the CPU, and one that does not speak our extensions by not being
// stopped.
func (a *agent) examine(r *rank) {
	if r.answersPings() && !r.pinged {
		r.pinged, r.silentBeats = true, 1
		r.replies.Put(pmi.New(pmi.Ping).WithInt("id", heartbeatID))
		return
	}
	stopped, cpuTime := processState(r.programPID)
	computed := r.silentBeats > 1 && cpuTime != r.cpuTime
	r.cpuTime = cpuTime
	if r.silentBeats++; !stopped && (computed || !r.answersPings()) {
		r.silentBeats = 0
	}
	if heartbeat := a.plan.Heartbeat; heartbeat.Exceeded(r.silentBeats) {
		state := "has neither answered nor computed"
		if stopped {
			state = "has been stopped"
		}
		r.condemn(fmt.Sprintf("%s for %v (to hold a rank in a debugger, use --silence 0)", state, heartbeat.Patience()))
	}
}

func (a *agent) hearPong(r *rank, pong pmi.Message) {
	id := pong.Int("id")
	if id == heartbeatID {
		r.pinged, r.blocked, r.moves = false, pong.Bool("blocked"), pong.Int("moves")
		return
	}
	if s := a.surveys[id]; s != nil {
		var waits bootstrap.WaitReport
		if encoded := pong.Bytes("waits"); len(encoded) > 0 && gob.NewDecoder(bytes.NewReader(encoded)).Decode(&waits) == nil {
			s.answer.Waits[r.number] = waits
		}
		a.tick(s, r)
	}
}

// A survey is a round of pings that the coordinator waits for.
type survey struct {
	answer  control.SurveyDone
	pending map[*rank]bool
}

func (a *agent) startSurvey(order control.Survey) {
	s := &survey{control.SurveyDone{ID: order.ID, Waits: map[int]bootstrap.WaitReport{}}, map[*rank]bool{}}
	a.surveys[order.ID] = s
	for _, r := range a.ranks {
		if r.answersPings() {
			s.pending[r] = true
			r.replies.Put(pmi.New(pmi.Ping).WithInt("id", order.ID).WithBool("waits", order.Waits))
		}
	}
	time.AfterFunc(order.Limit, func() { a.locked(func() { a.closeSurvey(s) }) })
	a.tick(s, nil)
}

func (a *agent) excuseFromSurveys(r *rank) {
	for _, s := range a.surveys {
		a.tick(s, r)
	}
}

// tick takes a rank off a survey's list.
func (a *agent) tick(s *survey, r *rank) {
	if delete(s.pending, r); len(s.pending) == 0 {
		a.closeSurvey(s)
	}
}

func (a *agent) closeSurvey(s *survey) {
	if a.surveys[s.answer.ID] != nil {
		delete(a.surveys, s.answer.ID)
		a.report(s.answer)
	}
}

// watchCoordinator gives up on a coordinator that has fallen silent, as it does behind a cut cable.
// It runs until the process exits.
func (a *agent) watchCoordinator(giveUp func()) {
	for range time.Tick(a.plan.Heartbeat.Interval) {
		a.locked(func() {
			if a.silentBeats++; !a.paused && a.plan.Heartbeat.Exceeded(a.silentBeats) {
				giveUp()
			}
		})
	}
}
