package tcp

import (
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestALowRateCountsOnlyWhenTheLinkIsTheCause(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*unix.TCPInfo)
		want   float64
	}{
		"queue for the link":   {func(*unix.TCPInfo) {}, 1e6},
		"late acknowledgement": {func(info *unix.TCPInfo) { info.Notsent_bytes = 0 }, 0},
		"window full now":      {func(info *unix.TCPInfo) { info.Snd_wnd = 10_000 }, 0},
		"window mostly full":   {func(info *unix.TCPInfo) { info.Rwnd_limited = 900 }, 0},
		"nothing delivered":    {func(info *unix.TCPInfo) { info.Bytes_acked = 100 }, 0},
		"fast with no queue":   {func(info *unix.TCPInfo) { info.Notsent_bytes, info.Delivery_rate = 0, 1e9 }, 1e9},
	} {
		info := unix.TCPInfo{
			Delivery_rate: 1e6, Bytes_acked: 1 << 20, Busy_time: 1000,
			Notsent_bytes: 50_000, Unacked: 10, Snd_mss: 1000, Snd_wnd: 100_000,
		}
		c.change(&info)
		var g kernelGauge
		g.record(&info)
		require.Equal(t, c.want, g.rates[0], name)
	}
}

func TestAShapedLinkStaysSlowThroughABurst(t *testing.T) {
	var g kernelGauge
	g.record(&unix.TCPInfo{Notsent_bytes: 1e6, Snd_wnd: 1e6})
	g.record(&unix.TCPInfo{Bytes_acked: 1e6, Busy_time: 1e5, Delivery_rate: 3e6})
	require.InEpsilon(t, 1e7, g.rates[0], 0.01, "a queue that has drained gives its mean rate")
	g.record(&unix.TCPInfo{Bytes_acked: 1e6 + 5e4, Busy_time: 1e5, Delivery_rate: 1e9})
	require.InEpsilon(t, 1e7, g.rates[0], 0.01)
	g.record(&unix.TCPInfo{Bytes_acked: 2e6, Busy_time: 1e5, Delivery_rate: 1e9})
	require.InEpsilon(t, 1e9, g.rates[0], 0.01)
}
