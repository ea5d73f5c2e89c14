package engine

import "github.com/tutti-mpi/tutti/mpi/engine/frame"

// Options are what a program may choose. They must be the same on all ranks.
type Options struct {
	Synchronous  bool // standard sends wait for their receive
	NoSingleCopy bool
	BsendLimit   int      // zero for defaultBsendLimit
	Goroutines   bool     // the ranks are goroutines of one process
	Emulator     Emulator // nil for the real network

	// The rest is for tests.
	Tiny     bool // shrinks every buffer, so that small inputs cross every boundary
	Crowding Crowding
	HostOf   []int // spreads goroutine ranks over pretended hosts
	TCPOnly  bool  // links goroutine ranks through TCP
}

// Crowding says whether to choose protocols and algorithms as for a host with more ranks than CPUs.
type Crowding int

// The choices. How a rank waits always follows the real host.
const (
	AsFound Crowding = iota
	Crowded
	Spacious
)

// defaultBsendLimit is how many bytes of buffered sends a rank holds at once.
const defaultBsendLimit = 128 << 20

// letterCost is charged for each waiting message on top of its length, for the bookkeeping.
const letterCost = 256

// limits are the sizes, in bytes, at which the protocols change.
type limits struct {
	ringData   int // for bodies, in each ring
	nearEager  int // the longest message that is sent without asking, through memory
	farEager   int // and through TCP
	farPiece   int // the longest Data frame on TCP
	window     int // of eager messages that one rank may have waiting at another
	pullRound  int // copied between two looks at the other links
	shareAbove int // a shorter single copy is not worth splitting with the sender
	boardData  int // for payloads, for each member of a board
	bsend      int
	crowded    bool
}

func newLimits(ranks, neighbours int, crowded bool, options Options) limits {
	l := limits{
		crowded:    options.Crowding == Crowded || options.Crowding == AsFound && crowded,
		ringData:   256 << 10,
		nearEager:  40 << 10, // two copies lose to a system call at about 32 KiB if the cores share no cache, and else later
		farEager:   256 << 10,
		farPiece:   frame.MaxBody,
		window:     min(max(64<<20/ranks, 64<<10), 4<<20),
		pullRound:  4 << 20,
		shareAbove: 24 << 10,
		boardData:  512 << 10,
		bsend:      defaultBsendLimit,
	}
	if neighbours > 16 { // there can be a ring for every pair
		l.ringData, l.boardData = 64<<10, 256<<10
		l.nearEager = min(l.nearEager, l.ringData/4) // a longer body might never find room
	}
	if l.crowded || options.NoSingleCopy { // waiting for the receiver costs more than a second copy
		l.nearEager = l.ringData / 4
	}
	if options.BsendLimit > 0 {
		l.bsend = options.BsendLimit
	}
	if options.Tiny {
		l.ringData, l.nearEager, l.farEager, l.farPiece = 4096, 128, 128, 200
		l.window, l.pullRound, l.shareAbove, l.boardData = 16<<10, 1024, 256, 1024
	}
	return l
}

// Tiny reports whether the job has shrunk its buffers.
func (t *Turn) Tiny() bool { return t.c.Tiny() }

// Tiny reports whether the job has shrunk its buffers.
func (c *Comm) Tiny() bool { return c.e.options.Tiny }

// Boundaries returns the lengths at which some rank's protocols change, for tests to straddle.
func (e *Engine) Boundaries() []int {
	const slotBody, noteBody = 24, 32
	l := newLimits(e.job.Size, 1, false, e.options)
	return []int{slotBody, noteBody, l.nearEager, l.ringData / 4, l.farEager, l.shareAbove, l.boardData / 4}
}
