package tcp

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/require"
)

// A memoryLayer keeps what is written to it, and gives it back.
type memoryLayer struct{ bytes.Buffer }

func (m *memoryLayer) read(p []byte) (int, error) { return m.Read(p) }
func (m *memoryLayer) buffered() bool             { return m.Len() > 0 }
func (*memoryLayer) flush() (bool, error)         { return true, nil }
func (m *memoryLayer) write(data *parts) (int, error) {
	return m.Write(bytes.Join(data[:], nil))
}

func wireForm(t testing.TB, rate fixedGauge, writes ...[]byte) []byte {
	wire := new(memoryLayer)
	b := &blocks{below: wire, planner: planner{gauge: &rate}}
	for _, data := range writes {
		n, err := b.write(&parts{2: data})
		require.NoError(t, err)
		require.Equal(t, len(data), n)
	}
	return wire.Bytes()
}

func TestCompressesOnlyWhatPays(t *testing.T) {
	const size = 2 << 20
	text, noise := textBytes(size), randomBytes(size)
	require.Less(t, len(wireForm(t, crawl, text)), size/2)
	require.Less(t, len(wireForm(t, crawl, noise, text)), size+size*3/4, "it takes up compression again")
	for name, wire := range map[string][]byte{
		"random data":  wireForm(t, crawl, noise),
		"fast link":    wireForm(t, 1e9, text),
		"unknown link": wireForm(t, 0, text),
	} {
		require.Greater(t, len(wire), size, name)
		require.Less(t, len(wire), size+size/1000, name)
	}
}

func TestLoopbackHasNoBlocks(t *testing.T) {
	a, b := connectedPair(t, true)
	require.IsType(t, &socket{}, a.top)
	require.IsType(t, &socket{}, b.top)
}

func compressedBlock(content []byte) []byte {
	block := sharedEncoder().EncodeAll(content, nil)
	return append(binary.BigEndian.AppendUint32(nil, compressedBit|uint32(len(block))), block...)
}

func TestOversizedBlocksAreRefused(t *testing.T) {
	for _, wire := range [][]byte{compressedBlock(make([]byte, maxCompressed+1)), {0xff, 0xff, 0xff, 0xff}, {0, 0, 0, 0}} {
		_, err := (&blocks{below: &memoryLayer{*bytes.NewBuffer(wire)}}).read(make([]byte, 1))
		require.ErrorIs(t, err, errDamaged)
	}
}

func FuzzBlocks(f *testing.F) {
	f.Add(wireForm(f, crawl, []byte("small"), bytes.Repeat([]byte("ridge"), 1000)))
	f.Add(compressedBlock(textBytes(300)))
	f.Fuzz(func(t *testing.T, wire []byte) {
		b := &blocks{below: &memoryLayer{*bytes.NewBuffer(wire)}}
		p := make([]byte, 2*maxCompressed)
		for {
			n, err := b.read(p)
			require.LessOrEqual(t, n, max(maxCompressed, len(wire)))
			if err != nil {
				return
			}
		}
	})
}
