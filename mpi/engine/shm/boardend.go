package shm

import (
	"errors"

	"github.com/tutti-mpi/tutti/mpi/engine/frame"
)

// ErrBroken means that a member has given up on the board, and has its buffers back.
var ErrBroken = errors.New("another rank has left the collective")

// Reaches reports whether Copy works with a member, which must have posted a note.
func (b *Board) Reaches(member int) bool { return b.host.Reaches(b.indices[member]) }

// Copy moves bytes between local and an address that a member has exposed in this call.
func (b *Board) Copy(member int, local []byte, remote uintptr, direction Direction) error {
	copying := &b.seats[b.me].copying
	copying.Store(1)
	defer copying.Store(0)
	if b.broken.Load() != 0 {
		return ErrBroken
	}
	return b.host.Copy(b.indices[member], local, remote, direction)
}

// Break ends the board's use for good. Once no member is Copying, none touches exposed buffers again.
func (b *Board) Break() { b.broken.Store(1) }

// Copying reports whether a member is inside Copy.
func (b *Board) Copying(member int) bool { return b.seats[member].copying.Load() != 0 }

// A Disagreement is the first step in which two members' calls differ. A zero call is one never made.
type Disagreement struct {
	Members [2]int
	Calls   [2]frame.Call
}

// Disagreement explains a mark on which Agrees is false.
func (b *Board) Disagreement(m Mark) Disagreement {
	d, _ := b.compare(b.me, m.Member, b.read+1, m.step)
	return d
}

// compare looks through some steps of two members. Neither reuses the note of a step on which they
// differ, since Room would first have to find that they agree on a later one.
func (b *Board) compare(one, other int, first, last uint32) (d Disagreement, found bool) {
	d.Members = [2]int{one, other}
	for step := first; int32(last-step) >= 0; step++ {
		reused := false
		for side, member := range d.Members {
			n := b.note(Mark{member, step})
			age := int32(uint32(n.stamp.Load()) - step)
			d.Calls[side], reused = frame.Call{}, reused || age > 0
			if age == 0 {
				d.Calls[side] = n.call
			}
		}
		if !reused && d.Calls[0] != d.Calls[1] {
			return d, true
		}
	}
	return d, false
}

// Leave gives up this member's seat. The last to leave frees the board, and checks the steps that
// nobody had reason to read.
func (b *Board) Leave() (d Disagreement, found bool) {
	defer b.host.medium.close(b.block)
	if int(b.left.Add(1)) < len(b.seats) {
		return d, false
	}
	for member := 0; member < len(b.seats) && !found && b.broken.Load() == 0; member++ {
		d, found = b.compare(b.me, member, b.read+1, b.step+1)
	}
	b.host.medium.discard(b.handle, len(b.block))
	return d, found
}
