package emulation

import (
	"sync/atomic"
	"time"
)

// What a byte stream costs on Ethernet with the usual MTU, as Linux's shapers count it.
const (
	packetContent  = 1448
	packetOverhead = 66 // Ethernet, IPv4, and TCP with timestamps
	recordContent  = 16 << 10
	recordOverhead = 22 // TLS 1.3
)

// WireBytes returns what one write of n bytes puts on the wire, with its headers.
func WireBytes(n int) int {
	n = sealed(n)
	return n + (n+packetContent-1)/packetContent*packetOverhead
}

// queuedBytes is WireBytes for a write that joins a waiting packet.
func queuedBytes(n int) int {
	n = sealed(n)
	return n + (n*packetOverhead+packetContent-1)/packetContent
}

func sealed(n int) int { return n + (n+recordContent-1)/recordContent*recordOverhead }

// A wire is a rank's way out: a token bucket, and a queue in front of it.
type wire struct {
	shape *atomic.Pointer[Shape]
	empty time.Duration // when the bucket was, or will be, empty
}

// book queues n bytes, headers included, and returns when the last of them leaves and when it arrives.
func (w *wire) book(now time.Duration, n int) (leaves, arrives time.Duration) {
	shape := w.shape.Load()
	if shape.Rate == 0 {
		return now, now + shape.Delay
	}
	timeFor := func(bytes int) time.Duration { return time.Duration(float64(bytes) * 8e9 / shape.Rate) }
	w.empty = max(w.empty, now-timeFor(shape.Burst)) + timeFor(n)
	leaves = max(now, w.empty)
	return leaves, leaves + shape.Delay
}
