package tcp

import (
	"slices"

	"golang.org/x/sys/unix"
)

// Bytes delivered between readings. Once a link has read slow they are further apart, as a shaped
// link lets short bursts through at full speed.
const (
	readingEvery     = 16 << 10
	slowReadingEvery = 256 << 10
)

// A kernelGauge reads the delivery rate that TCP measures for its own use. One reading can be low
// by chance, so a link's rate is the highest of the last few.
type kernelGauge struct {
	fd                      int
	rates                   [3]float64 // newest first
	acked, busy, windowFull uint64     // the kernel's counters at the last reading
	sawQueue                bool       // since then
}

func newGauge(fd int) gauge { return &kernelGauge{fd: fd} }

func (g *kernelGauge) measure() (latest, bound float64) {
	var info unix.TCPInfo
	if readTCPInfo(g.fd, &info) {
		g.record(&info)
	}
	if slices.Contains(g.rates[:], 0) {
		return g.rates[0], 0
	}
	return g.rates[0], slices.Max(g.rates[:])
}

// record takes a reading if one is due. A late acknowledgement from a busy receiver also reads as a
// low rate, so one counts only if data has queued here although the receiver had room for it.
func (g *kernelGauge) record(info *unix.TCPInfo) {
	queued := info.Notsent_bytes > 0 && (info.Unacked+1)*info.Snd_mss < info.Snd_wnd
	g.sawQueue = g.sawQueue || queued
	delivered, busy := info.Bytes_acked-g.acked, info.Busy_time-g.busy
	wasSlow := g.rates[0] > 0 && g.rates[0] < fastRate
	if delivered < readingEvery || wasSlow && !queued && delivered < slowReadingEvery {
		return
	}
	rate := float64(info.Delivery_rate)
	if g.sawQueue && !queued { // the kernel's figure is then that of the last few packets
		rate = max(rate, float64(delivered)/float64(busy+1)*1e6)
	}
	if receiverKeptUp := 2*(info.Rwnd_limited-g.windowFull) <= busy; rate >= fastRate || g.sawQueue && receiverKeptUp {
		copy(g.rates[1:], g.rates[:])
		g.rates[0] = rate
	}
	g.acked, g.busy, g.windowFull, g.sawQueue = info.Bytes_acked, info.Busy_time, info.Rwnd_limited, queued
}
