package shm

import "sync/atomic"

const hugePage = 2 << 20

// firstCollapse is the traffic through one stretch at which pinning its small pages has cost about
// as much as collapsing them will.
const firstCollapse = 8 << 20

// A pageCounter moves the buffers that are exposed again and again onto huge pages. Most of a copy
// between processes is the kernel pinning 4 KiB pages one by one.
type pageCounter struct {
	stretches [1024]struct {
		start, traffic atomic.Uintptr
	}
}

func (p *pageCounter) count(address, length uintptr) {
	end := address + length
	for start := address &^ (hugePage - 1); start < end; start += hugePage {
		s := &p.stretches[start/hugePage%uintptr(len(p.stretches))]
		if s.start.Load() != start {
			s.start.Store(start)
			s.traffic.Store(0)
		}
		used := min(end, start+hugePage) - max(address, start)
		after := s.traffic.Add(used)
		// Go's scavenger splits huge pages, so ask again whenever the traffic has doubled.
		if before := after - used; after >= firstCollapse && before^after > before {
			collapse(start)
		}
	}
}
