package tcp

import (
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"
)

const (
	minCompressed = 4 << 10
	// Raw blocks are short while the link's rate is in doubt, as it is measured between blocks.
	shortRaw = 32 << 10
	longRaw  = 4 << 20
	// fastRate, in bytes a second, is more than the compressor reliably outruns.
	fastRate = 200e6
	// maxSkip bounds the data sent untried after tries that did not pay.
	maxSkip = 1 << 20
)

// A planner decides what a sender's next block is.
type planner struct {
	gauge      gauge
	rate       float64 // the gauge's last bound
	raw        int     // the length of the last raw block on a link not known to be slow
	skip, wait int     // bytes to send untried after the next poor try, and before the next try
}

// A gauge measures a link. Rates are in bytes a second, and zero while unknown.
type gauge interface {
	// measure returns the latest rate, and one that the link has steadily kept under.
	measure() (latest, bound float64)
}

// plan returns the length of the next block if it is raw, and the content to try compressing, if any.
func (p *planner) plan(data *parts) (raw int, content []byte) {
	var latest float64
	latest, p.rate = p.gauge.measure()
	if p.rate == 0 || p.rate >= fastRate {
		if p.raw = min(2*p.raw, longRaw); latest < fastRate || p.raw == 0 {
			p.raw = shortRaw
		}
		return p.raw, nil
	}
	// On a slow link a raw block ends with its write, so that the next write may be compressed.
	// A head and a body are never compressed together.
	content = data[1]
	if len(content) == 0 {
		content = data[2]
	}
	switch {
	case data.size() < minCompressed:
		return data.size(), nil
	case len(content) < minCompressed:
		return len(content), nil
	case p.wait > 0:
		raw = min(len(content), p.wait)
		p.wait -= raw
		return raw, nil
	}
	content = content[:min(len(content), maxCompressed)]
	return len(content), content
}

// compress appends the compressed content to dst, or returns nil if that is not much smaller. Each
// block is the sample for the next: it pays if it saves more time on the link than it took.
func (p *planner) compress(dst, content []byte) []byte {
	encoder := sharedEncoder()
	start := time.Now()
	block := encoder.EncodeAll(content, dst)
	took := time.Since(start)
	saved := len(content) - len(block)
	smaller := saved >= len(content)/16
	if smaller && float64(saved)/p.rate > withDecompression*took.Seconds() {
		p.skip = 0
	} else {
		p.wait, p.skip = p.skip, min(2*p.skip+len(content), maxSkip)
	}
	if !smaller {
		return nil
	}
	return block
}

// withDecompression scales the sender's time to that of both sides.
const withDecompression = 1.5

var sharedEncoder = sync.OnceValue(func() *zstd.Encoder {
	return must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(maxCompressed), zstd.WithEncoderCRC(false), zstd.WithAllLitEntropyCompression(true)))
})

var sharedDecoder = sync.OnceValue(func() *zstd.Decoder {
	return must(zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxCompressed),
		zstd.WithDecodeAllCapLimit(true)))
})

// must is for constructors that fail only on bad options.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// decompress fills at most the capacity of dst.
func decompress(dst, block []byte) ([]byte, error) {
	content, err := sharedDecoder().DecodeAll(block, dst)
	if err != nil || len(content) == 0 {
		return nil, errDamaged
	}
	return content, nil
}
