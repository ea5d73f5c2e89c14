package tcp

import (
	"slices"

	"golang.org/x/sys/unix"
)

// A kernelGauge reads the delivery rate that TCP measures for its own use. One reading can be low
// by chance, so a link's rate is the highest of the last few.
type kernelGauge struct {
	fd                      int
	rates                   [3]float64 // newest first
	acked, busy, windowFull uint64     // the kernel's counters at the last reading
}

func newGauge(fd int) gauge { return &kernelGauge{fd: fd} }

func (g *kernelGauge) measure(size int) (latest, bound float64) {
	var info unix.TCPInfo
	if readTCPInfo(g.fd, &info) {
		g.record(&info, size)
	}
	if slices.Contains(g.rates[:], 0) {
		return g.rates[0], 0
	}
	return g.rates[0], slices.Max(g.rates[:])
}

func (g *kernelGauge) record(info *unix.TCPInfo, size int) {
	if info.Bytes_acked-g.acked < shortRaw/2 {
		return
	}
	// A low rate says nothing of the link if writes take less than two round trips and do not
	// queue up, or if the receiver does not read.
	rate := float64(info.Delivery_rate)
	senderIdle := info.Notsent_bytes == 0 && float64(size) < max(minCompressed, 2*rate*float64(info.Min_rtt)/1e6)
	receiverIdle := 2*(info.Rwnd_limited-g.windowFull) > info.Busy_time-g.busy
	g.acked, g.busy, g.windowFull = info.Bytes_acked, info.Busy_time, info.Rwnd_limited
	if rate >= fastRate || !senderIdle && !receiverIdle {
		copy(g.rates[1:], g.rates[:])
		g.rates[0] = rate
	}
}
