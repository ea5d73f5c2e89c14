package launcher

import (
	"fmt"
	"slices"
	"time"

	"github.com/tutti-mpi/tutti/launcher/internal/control"
	"github.com/tutti-mpi/tutti/launcher/internal/report"
	"github.com/tutti-mpi/tutti/mpi/bootstrap"
)

const (
	// A limit is measured in at least this many beats, so a failure is seen at most a twentieth late.
	beatsPerLimit = 20
	// Once a job ends, a host that is silent for lastBeats is left to clean up by itself.
	lastBeat  = 250 * time.Millisecond
	lastBeats = 8
	// waitsLimit is how long a rank may take to say what it waits for.
	waitsLimit = 2 * time.Second
	// clockProbes are exchanged with each host for a trace. The quickest sets its clock.
	clockProbes = 8
)

func newHeartbeat(config Config) control.Heartbeat {
	interval := DefaultSilence / beatsPerLimit
	for _, limit := range []time.Duration{config.Silence, config.HangAfter} {
		if limit > 0 {
			interval = max(min(interval, limit/beatsPerLimit), time.Millisecond)
		}
	}
	return control.Heartbeat{Interval: interval, Limit: max(0, int((config.Silence+interval-1)/interval))}
}

// A hangWatch counts the beats for which no rank has moved.
type hangWatch struct {
	paused     bool
	moves      int
	stuckBeats int
	explained  bool // the present standstill has had its report
}

// A clock relates a host's time to the coordinator's.
type clock struct {
	probes           int
	ahead, roundTrip int64
}

func (j *job) startBeating() {
	for _, h := range j.hosts {
		j.probeClock(h)
	}
	j.after(j.heartbeat.Interval, j.beat)
}

func (j *job) beat() {
	if j.ending {
		return
	}
	j.after(j.heartbeat.Interval, j.beat)
	if !j.paused {
		j.callHosts(j.heartbeat, "silent for %v: check that it is up and its network works (--silence allows longer)")
		j.watchForHang()
	}
}

func (j *job) watchLastHosts() {
	j.after(lastBeat, func() {
		j.callHosts(control.Heartbeat{Interval: lastBeat, Limit: lastBeats}, "silent for %v")
		j.watchLastHosts()
	})
}

// callHosts gives up on the hosts that have been silent too long, and calls on the others.
func (j *job) callHosts(heartbeat control.Heartbeat, complaint string) {
	for _, h := range j.hosts {
		if h.silentBeats++; !h.local && heartbeat.Exceeded(h.silentBeats) {
			j.hostEnded(h, fmt.Sprintf(complaint, heartbeat.Patience()))
		}
		h.orders.Put(control.Beat{Sent: time.Now().UnixNano(), ClockOnly: j.ending})
	}
}

func (j *job) hearPulse(h *host, pulse control.Pulse) {
	h.pulse = pulse
	roundTrip := time.Now().UnixNano() - pulse.Sent
	if !h.local && (h.clock.roundTrip == 0 || roundTrip < h.clock.roundTrip) {
		h.clock.roundTrip, h.clock.ahead = roundTrip, pulse.Now-pulse.Sent-roundTrip/2
	}
	j.probeClock(h)
}

func (j *job) probeClock(h *host) {
	if j.config.Settings.CollectTrace && !h.local && h.clock.probes < clockProbes {
		h.clock.probes++
		h.orders.Put(control.Beat{Sent: time.Now().UnixNano(), ClockOnly: true})
	}
}

// watchForHang asks the ranks what they wait for once all have been asleep for HangAfter. If one
// has other work, it asks again as much later.
func (j *job) watchForHang() {
	moves, blocked := j.exitedRanks+j.fencedRanks, true
	for _, h := range j.hosts {
		moves += h.pulse.Moves
		blocked = blocked && (h.done || h.pulse.Blocked && h.silentBeats <= 1)
	}
	if moves != j.moves {
		j.moves, j.stuckBeats, j.explained = moves, 0, false
	}
	if j.stuckBeats++; !blocked {
		j.stuckBeats = 0
	}
	if j.explained || j.config.HangAfter < 0 || time.Duration(j.stuckBeats)*j.heartbeat.Interval < j.config.HangAfter {
		return
	}
	j.stuckBeats = 0
	j.survey(true, waitsLimit, func(waits map[int]bootstrap.WaitReport) {
		states := j.rankStates(waits)
		if j.ending || j.explained || j.moves != moves || slices.ContainsFunc(states, report.RankState.MayMove) {
			return
		}
		j.explained = true
		j.say("all ranks have been stuck for %v with nothing in flight; the job goes on, and Ctrl-C ends it\n%s", j.config.HangAfter, report.Waits(states))
	})
}

// explainWaits prints what each rank is doing, stuck or not.
func (j *job) explainWaits(when string, then func()) {
	j.survey(true, waitsLimit, func(waits map[int]bootstrap.WaitReport) {
		if !j.ending {
			j.say("what the ranks are doing %s\n%s", when, report.Waits(j.rankStates(waits)))
		}
		then()
	})
}

func (j *job) rankStates(waits map[int]bootstrap.WaitReport) []report.RankState {
	states := make([]report.RankState, len(j.ranks))
	for number, r := range j.ranks {
		state := report.RankState{Host: r.host.Name}
		answer, answered := waits[number]
		switch {
		case r.left:
			state.Phase = report.Finished
		case r.exited:
			state.Phase = report.Exited
		case r.fenced:
			state.Phase = report.Fenced
		case !r.joined:
			state.Phase = report.Outside
		case !answered:
			state.Phase = report.Mute
		default:
			state.WaitReport = answer
		}
		states[number] = state
	}
	return states
}
