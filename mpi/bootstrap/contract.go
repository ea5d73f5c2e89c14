// Package bootstrap is how ranks find each other and their launcher: PMI-1, with extensions
// that only gorun speaks. It is plumbing under mpi and launcher, and not for users.
package bootstrap

import (
	"context"
	"os"
	"time"
)

// A Membership is what a rank knows of its job once it has joined.
type Membership struct {
	Rank, Size int
	HostOf     []int    // for each rank, an index into Hosts
	Hosts      []string // host names, for messages
	Secret     [32]byte // the same on every rank, and known to the job alone
	// Memory is one file with no name for all ranks of this host, empty at first. It is nil when
	// the rank is alone on its host, under TCP only, and on systems other than Linux.
	Memory *os.File
	// HostCPUs is how many CPUs this host's ranks have between them, after affinity and quota.
	HostCPUs int
	Settings Settings
}

// Settings are the choices that the user made at the launcher.
type Settings struct {
	TCPOnly           bool
	Plaintext         bool
	Interface         string // empty for any
	PortLow, PortHigh int    // zero for any
	KeepGoing         bool
	CollectStats      bool
	CollectTrace      bool
}

// An Observer is the rank's side of the launcher's unasked messages. Its methods are called one
// at a time from a goroutine of the session, and must not wait for other ranks.
type Observer interface {
	// RankFailed reports a dead rank of a job that keeps going.
	RankFailed(rank int, cause string)
	// Activity is cheap, and answers the launcher's heartbeat.
	Activity() Activity
	// Waits is slow, and answers a request for a hang report.
	Waits() WaitReport
}

// Activity tells the launcher whether a rank moves.
type Activity struct {
	Blocked bool   // a goroutine is asleep in a call
	Moves   uint64 // grows with every byte sent or received and every call begun
}

// A WaitReport says what a rank is waiting for.
type WaitReport struct {
	// Busy means that a goroutine computes, sleeps or waits for I/O, so the rank may move again
	// unaided: an idle server is busy.
	Busy  bool
	Waits []Wait
}

// A Wait is one blocked call.
type Wait struct {
	Call    string // such as "Recv(from 3, tag 7) on world"
	Site    string // the caller's file:line
	Peers   []int  // the world ranks that it waits for
	AnyPeer bool   // one of Peers is enough; with no Peers, any rank is
}

// A Profile is where a rank's time went.
type Profile struct {
	Wall, Waiting time.Duration
	BytesTo       map[int]int64 // by world rank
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

// A Session is a rank's link to its launcher. Any goroutine may call it.
type Session interface {
	Membership() Membership
	// Observe starts the delivery of unasked messages; earlier failures are delivered first.
	Observe(Observer)
	// Put publishes a value of up to 4 KiB, which every rank can Get after the next Fence.
	Put(ctx context.Context, key string, value []byte) error
	// Fence returns when every rank that has not failed has called it.
	Fence(ctx context.Context) error
	Get(ctx context.Context, key string) ([]byte, error)
	// Abort asks the launcher to end the job with this status, and to name this cause once. It
	// reports whether the launcher prints the cause. The caller then exits.
	Abort(status int, cause string) (printed bool)
	// Fail is Abort for this rank alone when the job keeps going, and Abort otherwise.
	Fail(status int, cause string) (printed bool)
	// Leave hands over the profile, which is nil unless Settings ask for one, and says goodbye.
	Leave(ctx context.Context, profile *Profile) error
}
