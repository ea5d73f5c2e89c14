package engine

import (
	"errors"
	"fmt"

	"github.com/tutti-mpi/tutti/mpi/engine/frame"
	"github.com/tutti-mpi/tutti/mpi/engine/shm"
)

// An audit finds ranks that disagree on a collective. Every piece of a collective carries its call,
// and is checked by whoever takes it. A piece that nobody expected, and the inquiry of a rank that has
// waited long, are checked here, against this rank's own call of that number.
type audit struct {
	recent *[recentCalls]frame.Call
	early  map[int32]claim // about calls that this rank has not made yet
	seen   bool            // a caller has been told of a mismatch
}

const (
	recentCalls = 64
	numberMask  = 1<<31 - 1
)

// A claim is a call and the world rank that made it.
type claim struct {
	rank int
	call frame.Call
}

// record notes this rank's own call.
func (c *Comm) record(call frame.Call) {
	if c.recent == nil {
		c.recent = new([recentCalls]frame.Call)
	}
	c.recent[call.Number%recentCalls] = call
	if len(c.early) == 0 {
		return
	}
	if theirs, ok := c.early[call.Number]; ok {
		delete(c.early, call.Number)
		c.compare(claim{c.e.job.Rank, call}, theirs)
	}
}

func (c *Comm) lastCall() frame.Call { return c.recent[c.started%recentCalls] }

// hear notes another rank's call.
func (c *Comm) hear(rank int, call frame.Call) {
	theirs := claim{rank, call}
	if call.Word == 0 {
		c.hearPassed(theirs)
	} else if distance(c.started, call.Number) <= 0 && c.recent != nil {
		if mine := c.recent[uint32(call.Number)%recentCalls]; mine.Number == call.Number {
			c.compare(claim{c.e.job.Rank, mine}, theirs)
		} else if distance(c.served, call.Number) <= 0 { // too old to compare
			c.tellPassed(theirs)
		}
	} else if c.dissolved {
		c.tellPassed(theirs)
	} else if other, ok := c.early[call.Number]; ok {
		c.compare(other, theirs)
	} else if c.revoked == nil {
		if c.early == nil {
			c.early = map[int32]claim{}
		}
		c.early[call.Number] = theirs
	}
}

// distance has the sign of number minus count, although numbers wrap.
func distance(count uint64, number int32) int32 { return (number - int32(count)) << 1 }

// tellPassed answers a claim about a call that this rank will do no more in.
func (c *Comm) tellPassed(theirs claim) {
	if c.broken() == nil {
		c.e.peer(theirs.rank).tell(frame.Inquiry, c.pieceHeader(frame.Call{Number: theirs.call.Number}), nil)
	}
}

// hearPassed takes a rank's word that it has done all that it will do in the call of some number.
func (c *Comm) hearPassed(theirs claim) {
	c.e.pollBoards()
	for op := range c.e.ops.all() {
		waits := op.state == posted || op.state == offered || op.state == onBoard && !op.comm.turn.hopeless
		if waits && op.comm == c && op.collective() && op.peer.rank == theirs.rank && op.header.Tag == theirs.call.Number {
			c.compare(claim{c.e.job.Rank, op.header.Collective()}, theirs)
		}
	}
}

func (c *Comm) compare(one, other claim) {
	// A death fails a collective on some ranks and not on others, whose next calls may then differ.
	if one.call == other.call || errors.Is(c.revoked, ErrMismatch) || len(c.failures) > 0 {
		return
	}
	if c.members == nil { // nobody can be told yet, and one of the two differs from this rank's call
		return
	}
	err := c.e.mismatch(one, other)
	c.e.unreported[c.id] = c.Explain("a collective", err)
	c.revokeFor("", err)
}

// ErrSkipped marks the mismatch in which a rank has made no call at all.
var ErrSkipped = errors.New("never made that call")

// mismatch describes two calls, of which one may be zero: never made.
func (e *Engine) mismatch(one, other claim) error {
	if one.call.Word == 0 || other.call.Word != 0 && other.rank < one.rank {
		one, other = other, one
	}
	second := fmt.Errorf("called %v", other.call)
	switch {
	case other.call.Word == 0:
		second = ErrSkipped
	case other.call.Number != one.call.Number:
		second = fmt.Errorf("%w as number %d", second, other.call.Number)
	}
	return fmt.Errorf("%w: as collective number %d, %s called %v, but %s %w",
		ErrMismatch, one.call.Number, e.describe(one.rank), one.call, e.describe(other.rank), second)
}

func (c *Comm) boardMismatch(d shm.Disagreement) error {
	here := c.placement.Here
	return c.e.mismatch(claim{c.members[here[d.Members[0]]], d.Calls[0]}, claim{c.members[here[d.Members[1]]], d.Calls[1]})
}

// checkPiece returns why a collective's receive cannot take a message.
func (op *Op) checkPiece(from *peer, h *frame.Header, length int) error {
	e, mine := op.e, op.header.Collective()
	switch {
	case h.Collective() != mine:
		return e.mismatch(claim{e.job.Rank, mine}, claim{from.rank, h.Collective()})
	case !op.allocates && length != len(op.buf):
		return fmt.Errorf("%w: in %v, %s sent %d elements, but %s expected %d from it",
			ErrMismatch, mine, e.describe(from.rank), op.typ.Count(length), e.describe(e.job.Rank), op.typ.Count(len(op.buf)))
	}
	return nil
}

// noteSeen notes that a caller is getting err. If that is a mismatch, the rank that found it has no
// need to report it when it leaves.
func (c *Comm) noteSeen(err error) {
	if c.original != nil {
		c = c.original
	}
	if c.seen || !errors.Is(err, ErrMismatch) {
		return
	}
	c.seen = true
	delete(c.e.unreported, c.id)
	if c.revoked != nil && c.revoker != c.e.job.Rank && c.e.stage == running {
		c.tellRevocation(c.revoker)
	}
}

// lastMismatch returns, once nothing more can arrive, a mismatch that no caller has been told of. Two
// different calls come before a skipped one.
func (e *Engine) lastMismatch() (skipped error) {
	for _, err := range e.unreported {
		if skipped = err; !errors.Is(err, ErrSkipped) {
			return err
		}
	}
	for _, c := range e.comms {
		l := c.mail[collectiveTraffic].letters.First()
		if l == nil || c.revoked != nil || len(c.failures) > 0 || e.job.Settings.KeepGoing && c.members == nil {
			continue
		}
		return e.mismatch(claim{l.from.rank, l.header.Collective()}, claim{rank: e.job.Rank})
	}
	return skipped
}
