package engine

import (
	"github.com/tutti-mpi/tutti/mpi/engine/frame"
	"github.com/tutti-mpi/tutti/mpi/engine/shm"
)

// pull copies one round of the oldest matched message straight out of the sender's memory, and
// reports whether anything moved. A sender with nothing else to do pushes half of each round.
func (p *peer) pull() bool {
	op := p.pulls.First()
	length := min(op.offer.Length-op.moved, p.e.limits.pullRound)
	half := length / 2 &^ 63
	var err error
	switch {
	case op.helped:
	case p.worthSharing(length):
		theirs := p.e.host.Expose(op.buf[op.moved+half : op.moved+length])
		p.in.AskForHelp(shm.Share{ID: op.offer.ID, Offset: op.moved + half, Length: length - half, To: theirs})
		op.helped, op.err = true, p.copyIn(op, 0, half)
	default:
		err = p.copyIn(op, 0, length)
	}
	if op.helped {
		settled, pushed := p.in.Helped()
		if !settled {
			return false
		}
		if op.helped, err = false, op.err; !pushed && err == nil {
			err = p.copyIn(op, half, length)
		}
	}
	if err != nil { // if the sender is alive, it can still send the bytes
		p.askForData(op)
	} else if op.moved += length; op.moved == op.offer.Length {
		p.tell(frame.Done, frame.Header{Context: op.offer.ID}, nil)
		op.finish(nil)
	}
	return true
}

// worthSharing guesses that a sender is idle unless this rank has offered it something too.
func (p *peer) worthSharing(length int) bool {
	return length > p.e.limits.shareAbove && p.offers == 0 && !p.e.limits.crowded
}

func (p *peer) copyIn(op *Op, from, to int) error {
	return p.e.host.Copy(p.index, op.buf[op.moved+from:op.moved+to], op.offer.Address+uintptr(op.moved+from), shm.Pull)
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
