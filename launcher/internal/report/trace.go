package report

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/tutti-mpi/tutti/mpi/bootstrap"
)

// minFlight keeps the ends of an arrow apart, in nanoseconds, whatever a viewer rounds.
const minFlight = 10

// An event is one entry of Chrome's trace format, which Perfetto reads. Times are microseconds.
type event struct {
	Name     string    `json:"name"`
	Phase    string    `json:"ph"`
	Category string    `json:"cat,omitzero"`
	Process  int       `json:"pid"`
	Thread   int       `json:"tid"`
	Time     float64   `json:"ts"`
	Duration *float64  `json:"dur,omitzero"`
	Flow     int       `json:"id,omitzero"`
	Binding  string    `json:"bp,omitzero"`
	Args     eventArgs `json:"args,omitzero"`
}

type eventArgs struct {
	Name  string `json:"name,omitzero"`
	Bytes int64  `json:"bytes,omitzero"`
	Tag   *int   `json:"tag,omitzero"`
}

type messageID struct {
	from, to int
	sequence uint64
}

func idOf(end bootstrap.MessageEnd) messageID { return messageID{end.From, end.To, end.Sequence} }

// An arrow joins the two ends of a message.
type arrow struct {
	number   int
	sent     int64 // on the launcher's clock
	received bool
}

// A timeline writes each rank as a process, with a track for its messages and tracks for its calls.
type timeline struct {
	encoder   *json.Encoder
	out       *bufio.Writer // keeps the first error for Flush
	separator string
	origin    int64
	arrows    map[messageID]*arrow
	threads   int // numbered through the job, since Perfetto takes equal numbers for one thread
}

// WriteTrace writes one timeline of all ranks, on the launcher's clock.
func WriteTrace(w io.Writer, profiles []RankProfile) error {
	out := bufio.NewWriter(w)
	t := timeline{out: out, encoder: json.NewEncoder(out), origin: earliest(profiles), arrows: pairMessages(profiles)}
	fmt.Fprint(out, `{"displayTimeUnit":"ns","traceEvents":[`)
	for _, p := range profiles {
		t.write(event{Name: "process_name", Phase: "M", Args: eventArgs{Name: fmt.Sprintf("rank %d on %s", p.Rank, p.Host)}}, p)
		t.writeCalls(p)
		t.writeMessages(p)
	}
	fmt.Fprintln(out, "]}")
	return out.Flush()
}

func earliest(profiles []RankProfile) int64 {
	first := int64(math.MaxInt64)
	for _, p := range profiles {
		for _, span := range p.Spans {
			first = min(first, span.Begin-p.ClockAhead)
		}
		for _, end := range p.Messages {
			first = min(first, end.Time-p.ClockAhead)
		}
	}
	return first
}

func pairMessages(profiles []RankProfile) map[messageID]*arrow {
	arrows := map[messageID]*arrow{}
	for _, receiving := range []bool{false, true} {
		for _, p := range profiles {
			for _, end := range p.Messages {
				if a := arrows[idOf(end)]; receiving && end.Received && a != nil {
					a.received = true
				} else if !receiving && !end.Received {
					arrows[idOf(end)] = &arrow{number: len(arrows) + 1, sent: end.Time - p.ClockAhead}
				}
			}
		}
	}
	return arrows
}

func (t *timeline) write(e event, p RankProfile) {
	e.Process = p.Rank + 1 // 0 is the idle process to Perfetto
	fmt.Fprint(t.out, t.separator)
	t.separator = ","
	_ = t.encoder.Encode(e)
}

// newTrack numbers threads above all processes, whose numbers stand for their main threads.
func (t *timeline) newTrack(p RankProfile, name string) (thread int) {
	t.threads++
	thread = bootstrap.MaxRanks + t.threads
	t.write(event{Name: "thread_name", Phase: "M", Thread: thread, Args: eventArgs{Name: name}}, p)
	return thread
}

func microseconds(nanoseconds int64) float64 { return float64(nanoseconds) / 1e3 }

// writeCalls puts calls that overlap, as those of several goroutines do, on tracks of their own.
func (t *timeline) writeCalls(p RankProfile) {
	type track struct {
		thread    int
		busyUntil int64
	}
	var tracks []track
	byBegin := func(a, b bootstrap.Span) int { return cmp.Compare(a.Begin, b.Begin) }
	for _, span := range slices.SortedStableFunc(slices.Values(p.Spans), byBegin) {
		free := slices.IndexFunc(tracks, func(k track) bool { return k.busyUntil <= span.Begin })
		if free < 0 {
			free, tracks = len(tracks), append(tracks, track{thread: t.newTrack(p, "calls")})
		}
		tracks[free].busyUntil = span.End
		t.write(event{
			Name: span.Name, Phase: "X", Thread: tracks[free].thread, Args: eventArgs{Bytes: span.Bytes},
			Time: microseconds(span.Begin - p.ClockAhead - t.origin), Duration: new(microseconds(span.End - span.Begin)),
		}, p)
	}
}

// writeMessages gives each end a slice of its own, since an arrow needs one to hold on to and a
// message may move while its rank is in no call.
func (t *timeline) writeMessages(p RankProfile) {
	thread := t.newTrack(p, "messages")
	for _, end := range p.Messages {
		at, a := end.Time-p.ClockAhead, t.arrows[idOf(end)]
		name, flow := fmt.Sprint("to ", end.To), event{Name: "message", Phase: "s", Category: "message", Thread: thread}
		if end.Received {
			name, flow.Phase, flow.Binding = fmt.Sprint("from ", end.From), "f", "e"
			if a != nil { // what error is left between the clocks must not turn an arrow backwards
				at = max(at, a.sent+minFlight)
			}
		}
		flow.Time = microseconds(at - t.origin)
		t.write(event{Name: name, Phase: "X", Thread: thread, Time: flow.Time, Duration: new(0.001), Args: eventArgs{Bytes: end.Bytes, Tag: &end.Tag}}, p)
		if a != nil && a.received {
			flow.Flow = a.number
			t.write(flow, p)
		}
	}
}
