package shm

import "sync/atomic"

const hugePage = 2 << 20

// collapseEvery is the traffic through one stretch at which pinning its small pages has cost about as much
// as collapsing them will. Go's scavenger splits huge pages again, and asking for one that is whole is quick.
const collapseEvery = 8 << 20

// A pageCounter moves the buffers that are exposed again and again onto huge pages. Most of a copy
// between processes is the kernel pinning 4 KiB pages one by one.
type pageCounter struct {
	stretches [1024]struct {
		start, traffic atomic.Uintptr
		refusals       atomic.Uint32 // in a row; each doubles the interval, since one can take milliseconds
	}
}

func (p *pageCounter) count(address, length uintptr) {
	const maxRefusals = 20
	end := address + length
	for start := address &^ (hugePage - 1); start < end; start += hugePage {
		s := &p.stretches[start/hugePage%uintptr(len(p.stretches))]
		if s.start.Load() != start {
			s.start.Store(start)
			s.traffic.Store(0)
			s.refusals.Store(0)
		}
		refusals := s.refusals.Load()
		if s.traffic.Add(min(end, start+hugePage)-max(address, start)) < collapseEvery<<refusals {
			continue
		}
		s.traffic.Store(0)
		if collapse(start) {
			s.refusals.Store(0)
		} else {
			s.refusals.Store(min(refusals+1, maxRefusals))
		}
	}
}
