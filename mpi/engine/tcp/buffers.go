package tcp

import "sync"

// parts is the data of one write, in order: the stream's own bytes, then a head and a body.
type parts [3][]byte

func (p *parts) size() int { return len(p[0]) + len(p[1]) + len(p[2]) }

// moveTo fills dst from the front of p.
func (p *parts) moveTo(dst []byte) {
	for i := range p {
		n := copy(dst, p[i])
		dst, p[i] = dst[n:], p[i][n:]
	}
}

// skip drops n bytes from the front of p.
func (p *parts) skip(n int) {
	for i := range p {
		dropped := min(n, len(p[i]))
		n, p[i] = n-dropped, p[i][dropped:]
	}
}

const (
	smallScratch = 2 << 10
	largeScratch = 136 << 10
)

var largeScratches = sync.Pool{New: func() any { return new([largeScratch]byte) }}

// A scratch is working room. It borrows a large buffer only while it needs one, so that a quiet
// connection is small and busy ones take turns at the same warm memory.
type scratch struct {
	large *[largeScratch]byte
	small [smallScratch]byte
}

// get returns room for at least size bytes, which is at most largeScratch.
func (s *scratch) get(size int) []byte {
	if s.large == nil {
		if size <= smallScratch {
			return s.small[:]
		}
		s.large = largeScratches.Get().(*[largeScratch]byte)
	}
	return s.large[:]
}

func (s *scratch) release() {
	if s.large != nil {
		largeScratches.Put(s.large)
		s.large = nil
	}
}
