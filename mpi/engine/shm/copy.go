package shm

import (
	"math/rand/v2"
	"os"
	"sync/atomic"
	"unsafe"

	"github.com/tutti-mpi/tutti/mpi/engine/layout"
)

// A Direction says which way a single copy goes.
type Direction bool

// The directions, as the rank that copies sees them.
const (
	Pull Direction = false
	Push Direction = true
)

// copyLimit bounds one system call, which the Go scheduler cannot interrupt.
const copyLimit = 4 << 20

type reach = uint32

const (
	unprobed reach = iota
	denied
	sameProcess
	otherProcess
)

// A copier moves bytes straight between two ranks' buffers.
type copier struct {
	disabled bool
	proof    [1]uint64
	reach    []atomic.Uint32 // by rank
	pages    pageCounter
}

func (c *copier) init(mine *card, config Config) {
	c.disabled = config.NoSingleCopy
	c.reach = make([]atomic.Uint32, config.Ranks)
	c.proof[0] = rand.Uint64()
	mine.pid, mine.proof, mine.proofAt = os.Getpid(), c.proof[0], layout.Address(layout.Bytes(c.proof[:]))
}

// Reaches reports whether Copy works with a rank, which must have joined. Containers often deny it.
func (h *Host) Reaches(index int) bool {
	known := &h.copier.reach[index]
	if known.Load() == unprobed {
		known.Store(h.probe(index))
	}
	return known.Load() != denied
}

// probe reads the rank's proof, since in another pid namespace its pid is some other process.
func (h *Host) probe(index int) reach {
	if h.copier.disabled {
		return denied
	}
	if _, onHeap := h.medium.(*heapMedium); onHeap || index == h.me {
		return sameProcess
	}
	theirs, read := &h.cards[index], make([]uint64, 1)
	for _, direction := range []Direction{Pull, Push} { // a filter may allow one and not the other
		if _, err := copyAcross(theirs.pid, layout.Bytes(read), theirs.proofAt, direction); err != nil || read[0] != theirs.proof {
			return denied
		}
	}
	return otherProcess
}

// Copy moves bytes between local and an address that a rank has exposed. Reaches must be true.
func (h *Host) Copy(index int, local []byte, remote uintptr, direction Direction) error {
	if h.copier.reach[index].Load() == sameProcess {
		// The owner keeps the buffer alive, and the heap does not move.
		theirs := unsafe.Slice(*(**byte)(unsafe.Pointer(&remote)), len(local))
		if direction == Push {
			copy(theirs, local)
		} else {
			copy(local, theirs)
		}
		return nil
	}
	for len(local) > 0 {
		n, err := copyAcross(h.cards[index].pid, local[:min(len(local), copyLimit)], remote, direction)
		if err != nil {
			return err
		}
		local, remote = local[n:], remote+uintptr(n)
	}
	return nil
}

// Expose returns the address by which other ranks may Copy a buffer. The buffer must not be on a
// stack, and must be kept alive until they are done.
func (h *Host) Expose(buffer []byte) uintptr {
	address := layout.Address(buffer)
	if _, onHeap := h.medium.(*heapMedium); !onHeap && !h.copier.disabled {
		h.copier.pages.count(address, uintptr(len(buffer)))
	}
	return address
}
