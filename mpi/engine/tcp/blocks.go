package tcp

import "encoding/binary"

// blocks is the layer that lets a sender start and stop compressing. Between hosts the stream is
// a series of blocks, each behind four bytes that give its length and say whether it is compressed.
//
// A raw block is a promise about the next bytes of the stream, whichever writes they come from. So
// on a fast link one header serves a megabyte, and data passes to the layer below untouched.
type blocks struct {
	below   layer
	planner planner

	header  [blockHeaderSize]byte
	owed    []byte // a header or a compressed block that below has not taken
	toWrite int    // of the current raw block
	packed  scratch
	passed  parts

	arriving  [blockHeaderSize]byte
	missing   []byte // the unfilled end of arriving or of block
	block     []byte // the compressed block being received
	toRead    int    // of the current raw block
	unpacked  []byte // not yet read
	unpacking scratch
}

const (
	blockHeaderSize = 4
	compressedBit   = 1 << 31
	// maxCompressed bounds a compressed block's content, and so what a reader must hold.
	maxCompressed = 64 << 10
)

func (b *blocks) write(data *parts) (taken int, err error) {
	for data.size() > 0 {
		if b.toWrite == 0 {
			if done, err := b.flush(); !done {
				return taken, err
			}
			taken += b.begin(data)
		}
		head := data[1][:min(len(data[1]), b.toWrite)]
		body := data[2][:min(len(data[2]), b.toWrite-len(head))]
		n, err := b.pass(head, body)
		data.skip(n)
		b.toWrite -= n
		taken += n
		if err != nil || n < len(head)+len(body) {
			return taken, err
		}
	}
	return taken, nil
}

// begin starts a block, and returns how much of data it has taken by compressing it.
func (b *blocks) begin(data *parts) int {
	raw, content := b.planner.plan(data)
	if content != nil {
		block := b.planner.compress(b.packed.get(largeScratch)[:blockHeaderSize], content)
		if block != nil {
			binary.BigEndian.PutUint32(block, compressedBit|uint32(len(block)-blockHeaderSize))
			b.owed = block
			data.skip(len(content))
			return len(content)
		}
	}
	binary.BigEndian.PutUint32(b.header[:], uint32(raw))
	b.owed, b.toWrite = b.header[:], raw
	return 0
}

// pass writes what is owed, then head and body, and returns how much of those two was taken.
func (b *blocks) pass(head, body []byte) (int, error) {
	b.passed = parts{b.owed, head, body}
	n, err := b.below.write(&b.passed)
	b.passed = parts{}
	paid := min(n, len(b.owed))
	if b.owed = b.owed[paid:]; len(b.owed) == 0 {
		b.owed = nil
		b.packed.release()
	}
	return n - paid, err
}

func (b *blocks) flush() (done bool, err error) {
	if len(b.owed) > 0 {
		if _, err := b.pass(nil, nil); err != nil || len(b.owed) > 0 {
			return false, err
		}
	}
	return b.below.flush()
}

func (b *blocks) buffered() bool { return len(b.unpacked) > 0 || b.below.buffered() }

func (b *blocks) read(p []byte) (int, error) {
	for b.toRead == 0 && len(b.unpacked) == 0 {
		if len(b.missing) == 0 {
			b.missing = b.arriving[:]
		}
		n, err := b.below.read(b.missing)
		if b.missing = b.missing[n:]; len(b.missing) > 0 {
			return 0, err
		}
		if err := b.arrived(); err != nil {
			return 0, err
		}
	}
	if b.toRead > 0 {
		n, err := b.below.read(p[:min(len(p), b.toRead)])
		b.toRead -= n
		return n, err
	}
	n := copy(p, b.unpacked)
	if b.unpacked = b.unpacked[n:]; len(b.unpacked) == 0 {
		b.unpacked = nil
		b.unpacking.release()
	}
	return n, nil
}

// arrived acts on a whole header or a whole compressed block.
func (b *blocks) arrived() (err error) {
	if b.block != nil {
		b.unpacked, err = decompress(b.block[len(b.block):][:0:maxCompressed], b.block)
		b.block, b.missing = nil, nil
		return err
	}
	header := binary.BigEndian.Uint32(b.arriving[:])
	size := int(header &^ compressedBit)
	switch {
	case size == 0 || header&compressedBit != 0 && size > maxCompressed:
		return errDamaged
	case header&compressedBit == 0:
		b.toRead = size
	default:
		b.block = b.unpacking.get(size + maxCompressed)[:size]
		b.missing = b.block
	}
	return nil
}
