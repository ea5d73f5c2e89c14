package bootstrap

import "time"

// A Profile is where a rank's time went.
type Profile struct {
	Wall, Waiting time.Duration
	BytesTo       map[int]int64 // by world rank
	BytesFrom     map[int]int64 // what this rank fetched from shared memory, which the givers have not counted
	Spans         []Span
	Messages      []MessageEnd
	Dropped       int // events left out once the trace was full
}

// A Span is one call. Times are Unix nanoseconds on the rank's own host.
type Span struct {
	Name       string
	Begin, End int64
	Bytes      int64
}

// A MessageEnd is one end of a message. The two ends have the same From, To and Sequence.
type MessageEnd struct {
	From, To int
	Sequence uint64
	Received bool
	Time     int64
	Tag      int
	Bytes    int64
}
