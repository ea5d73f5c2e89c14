package engine

import (
	"github.com/tutti-mpi/tutti/mpi/engine/frame"
	"github.com/tutti-mpi/tutti/mpi/engine/shm"
)

// A part is a stretch of a matched message that is copied at once.
type part struct {
	op             *Op
	offset, length int
}

// pull copies one round of the matched messages straight out of the sender's memory, and reports whether
// anything moved. A sender with nothing else to do pushes as much meanwhile.
func (p *peer) pull() (moved bool) {
	if moved = p.shared.op == nil; moved {
		own := p.nextPart(p.pulls.First())
		if p.worthSharing(own.length) {
			own = p.share(own)
		}
		if p.copyIn(own); p.shared.op == nil {
			return true
		}
	}
	settled, pushed := p.in.Helped()
	if !settled {
		return moved
	}
	shared := p.shared
	if p.shared.op = nil; pushed {
		p.advance(shared, nil)
	} else {
		p.copyIn(shared)
	}
	return true
}

func (p *peer) nextPart(op *Op) part {
	return part{op, op.moved, min(op.offer.Length-op.moved, p.e.limits.pullRound)}
}

// worthSharing guesses that a sender is idle unless this rank has offered it something too.
func (p *peer) worthSharing(length int) bool {
	return length > p.e.limits.shareAbove && p.offers == 0 && !p.e.limits.crowded
}

// share asks the sender to push a like part of the next message, which spares each side a system call, or
// else half of this one. It returns what is left to pull.
func (p *peer) share(own part) part {
	var next part
	if op := p.pulls.After(&own.op.entry); op != nil {
		next = p.nextPart(op)
	}
	if next.length < own.length/2 || next.length > own.length*2 {
		half := own.length / 2 &^ 63
		next, own.length = part{own.op, own.offset + half, own.length - half}, half
	}
	p.shared = next
	to := p.e.host.Expose(next.op.buf[next.offset:][:next.length])
	p.in.AskForHelp(shm.Share{ID: next.op.offer.ID, Offset: next.offset, Length: next.length, To: to})
	return own
}

func (p *peer) copyIn(pt part) {
	p.advance(pt, p.e.host.Copy(p.index, pt.op.buf[pt.offset:][:pt.length], pt.op.offer.Address+uintptr(pt.offset), shm.Pull))
}

// advance notes a part that has been tried, and ends the pull if no other is to come.
func (p *peer) advance(pt part, err error) {
	op := pt.op
	if op.moved += pt.length; err != nil {
		op.err = err
	}
	switch {
	case op == p.shared.op:
	case op.err != nil: // if the sender is alive, it can still send the bytes
		p.askForData(op)
	case op.moved == op.offer.Length:
		p.tell(frame.Done, frame.Header{Context: op.offer.ID}, nil)
		op.finish(nil)
	}
}

// help pushes the share that the peer has asked for, if any.
func (p *peer) help() bool {
	share, ok := p.out.TakeShare()
	if !ok {
		return false
	}
	op := p.e.ops.find(share.ID)
	p.out.SettleShare(op != nil && p.e.host.Reaches(p.index) &&
		p.e.host.Copy(p.index, op.buf[share.Offset:][:share.Length], share.To, shm.Push) == nil)
	return true
}
