package tcp

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"
)

// A fixedGauge stands in for a link of a chosen rate.
type fixedGauge float64

func (g *fixedGauge) measure() (latest, bound float64) { return float64(*g), float64(*g) }

const crawl = 1e3 // bytes a second: compression pays however busy the machine is

// layeredPair is two Conns with every layer, over a small socket pair so that writes are often cut short.
func layeredPair(t require.TestingT, plaintext bool, rate *fixedGauge) (a, b *Conn) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	require.NoError(t, err)
	var conns [2]*Conn
	for i, fd := range fds {
		require.NoError(t, unix.SetNonblock(fd, true))
		require.NoError(t, unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_SNDBUF, 20<<10))
		var keys *trafficKeys
		if !plaintext {
			keys = testKeys(t)
		}
		conns[i] = newConn(fd, true, keys)
		conns[i].top = &blocks{below: conns[i].top, planner: planner{gauge: rate}}
	}
	return conns[0], conns[1]
}

func textBytes(size int) []byte {
	text := make([]byte, 0, size+32)
	for i, value := range randomBytes(size/8 + 1) {
		if len(text) < size {
			text = fmt.Appendf(text, "%d,%d,cell\n", i, value)
		}
	}
	return text[:size]
}

func TestAnyWritesAndReadsKeepTheBytesAndNeverNeedALostWakeUp(t *testing.T) {
	source := append(textBytes(300<<10), randomBytes(300<<10)...)
	got := make([]byte, len(source))
	sizes := rapid.OneOf(rapid.IntRange(0, 40), rapid.IntRange(0, 200<<10), rapid.Custom(func(t *rapid.T) int {
		edges := []int{smallScratch - recordOverhead, minCompressed, maxRecordContent, shortRaw, maxCompressed, batchContent}
		return rapid.SampledFrom(edges).Draw(t, "edge") + rapid.IntRange(-5, 5).Draw(t, "off")
	}))
	rapid.Check(t, func(t *rapid.T) {
		rate := new(fixedGauge)
		a, b := layeredPair(t, rapid.Bool().Draw(t, "plaintext"), rate)
		defer func() { _ = a.Close() }()
		defer func() { _ = b.Close() }()
		var inFlight bytes.Buffer
		read := func(size int) {
			n, err := b.Read(got[:size])
			require.NoError(t, err)
			require.True(t, bytes.Equal(inFlight.Next(n), got[:n]))
		}
		piece := func(t *rapid.T) []byte {
			return source[rapid.IntRange(0, 400<<10).Draw(t, "from"):][:sizes.Draw(t, "size")]
		}
		t.Repeat(map[string]func(*rapid.T){
			"write": func(t *rapid.T) {
				head, body := piece(t), piece(t)
				n, err := a.Write(head, body)
				require.NoError(t, err)
				inFlight.Write(head[:min(n, len(head))])
				inFlight.Write(body[:max(n-len(head), 0)])
			},
			"read": func(t *rapid.T) { read(sizes.Draw(t, "size")) },
			"rate": func(t *rapid.T) { *rate = rapid.SampledFrom([]fixedGauge{0, crawl, crawl, 1e9}).Draw(t, "rate") },
			"drain": func(t *rapid.T) {
				size := max(sizes.Draw(t, "size"), 500)
				for done := false; !done; {
					var err error
					done, err = a.Flush()
					require.NoError(t, err)
					for b.Buffered() || isReadable(b.Fd()) {
						read(size)
					}
				}
				require.Zero(t, inFlight.Len())
			},
		})
	})
}

func isReadable(fd int) bool {
	_, _, err := unix.Recvfrom(fd, make([]byte, 1), unix.MSG_PEEK)
	return err == nil
}

func TestTheEndOfAStream(t *testing.T) {
	inBothModes(t, func(t *testing.T, plaintext bool) {
		a, b := connectedPair(t, plaintext)
		got := make([]byte, 4)
		n, err := b.Read(got)
		require.Zero(t, n)
		require.NoError(t, err)

		require.NoError(t, writeAll(a, []byte("la"), []byte("st")))
		require.NoError(t, a.Close())
		require.NoError(t, readAll(b, got))
		require.Equal(t, "last", string(got))
		require.Equal(t, io.EOF, readAll(b, got))
		require.Error(t, writeAll(b, nil, make([]byte, 32<<20)))
		_, err = a.Read(got)
		require.ErrorIs(t, err, net.ErrClosed)
	})
}

func TestSteadyStateAllocatesNothing(t *testing.T) {
	if underRace() {
		t.Skip("the race detector empties pools at random")
	}
	inBothModes(t, func(t *testing.T, plaintext bool) {
		for _, rate := range []fixedGauge{crawl, 1e9} {
			for _, size := range []int{8, 8 << 10, 300 << 10} {
				a, b := layeredPair(t, plaintext, &rate)
				data, got := textBytes(size), make([]byte, size)
				allocations := testing.AllocsPerRun(20, func() {
					for sent, received := 0, 0; received < size; {
						n, _ := a.Write(nil, data[sent:])
						sent += n
						_, _ = a.Flush()
						n, err := b.Read(got[received:])
						if received += n; err != nil {
							t.Fatal(err)
						}
					}
				})
				require.Zero(t, allocations, "%d bytes at %g bytes a second", size, rate)
				require.NoError(t, a.Close())
				require.NoError(t, b.Close())
			}
		}
	})
}
