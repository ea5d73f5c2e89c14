package collectives

import (
	"unsafe"

	"github.com/tutti-mpi/tutti/mpi/engine/layout"
)

// An erasedOp is an Op[T] under another type. All slices look alike, so it is called with slices that point
// at the elements and count them. This keeps the algorithms free of type parameters, and of allocation.
type erasedOp func(dst, a, b []byte)

func erase[T any](op Op[T]) erasedOp { return *(*erasedOp)(unsafe.Pointer(&op)) }

// A reducer is an Op on bytes.
type reducer struct {
	op   erasedOp
	size int // of an element
}

func (r reducer) apply(dst, a, b []byte) {
	if len(dst) > 0 {
		n := len(dst) / r.size
		r.op(dst[:n:n], a[:n:n], b[:n:n])
	}
}

// whole rounds a length down to whole elements, but not to none.
func (r reducer) whole(bytes int) int { return max(bytes/r.size, 1) * r.size }

// fold combines two or more members' parts from left to right into dst, which may be own. Part returns another
// member's, or false on an error; member 0's must last until the next has been used. Spare is as long
// as dst, and needed only if that is own.
func (g *team) fold(dst, own, spare []byte, op reducer, part func(member int) ([]byte, bool)) bool {
	var sum []byte
	for member := range g.size {
		next := own
		if member != g.me {
			var ok bool
			if next, ok = part(member); !ok {
				return false
			}
		}
		switch {
		case member == 0:
			sum = next
		case member < g.me && layout.Same(dst, own):
			op.apply(spare[:len(dst)], sum, next)
			sum = spare
		default:
			op.apply(dst, sum, next)
			sum = dst
		}
	}
	return true
}

// spareFor returns what fold needs, for pieces of up to length bytes.
func (g *team) spareFor(send, recv []byte, length int) []byte {
	if g.me < 2 || !layout.Overlap(send, recv) {
		return nil
	}
	return g.t.Scratch(length)
}
