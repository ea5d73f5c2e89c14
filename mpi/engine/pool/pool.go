// Package pool lends byte buffers, so that steady-state calls allocate nothing. It is plumbing
// under mpi and collectives, and not for users.
package pool

import (
	"math/bits"
	"sync"
)

// A Buffer is borrowed memory, aligned for any element type, with stale contents.
type Buffer struct {
	Bytes []byte
	class int
}

// Sizes go up in quarters of a power of two, so a buffer wastes at most a fifth of itself.
const (
	stepBits = 2
	smallest = 64
)

var classes [64 << stepBits]sync.Pool

// Get borrows a buffer of the given length.
func Get(length int) *Buffer {
	last := max(length, smallest) - 1
	shift := bits.Len(uint(last)) - 1 - stepBits
	steps := last>>shift + 1
	class := shift<<stepBits + steps
	b, ok := classes[class].Get().(*Buffer)
	if !ok {
		b = &Buffer{Bytes: make([]byte, steps<<shift), class: class}
	}
	b.Bytes = b.Bytes[:length]
	return b
}

// Release gives the buffer back. A nil buffer is ignored.
func (b *Buffer) Release() {
	if b != nil {
		classes[b.class].Put(b)
	}
}
