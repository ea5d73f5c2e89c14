package launcher

import (
	"fmt"
	"time"

	"github.com/tutti-mpi/tutti/launcher/internal/control"
)

const (
	// A limit is measured in at least this many beats, so a failure is seen at most a twentieth late.
	beatsPerLimit = 20
	// Once a job ends, a host that is silent for lastBeats is left to clean up by itself.
	lastBeat  = 250 * time.Millisecond
	lastBeats = 8
	// clockProbes are exchanged with each host for a trace. The quickest sets its clock.
	clockProbes = 8
)

// A clock relates a host's time to the coordinator's.
type clock struct {
	probes           int
	ahead, roundTrip int64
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
		h.silentBeats++
		switch silence := time.Duration(h.silentBeats-1) * heartbeat.Interval; {
		case !heartbeat.Exceeded(h.silentBeats):
		case !h.local:
			j.hostEnded(h, fmt.Sprintf(complaint, heartbeat.Patience()))
		// This process's own agent cannot be lost. But it gives no pulse until its ranks have started, which a busy host delays.
		case h.pulse.Now == 0 && (j.ending || silence >= DefaultSilence):
			j.hostEnded(h, fmt.Sprintf(
				"starting a process has taken %v: check the file servers of the program and its folder (--silence allows longer)", silence))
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
