package wsq

import "errors"

const longestCode = 16 // bits

// A huffmanCode is canonical: words of one length are consecutive numbers, and shorter words come first.
type huffmanCode struct {
	counts  []byte // of the words of 1, 2, … bits
	symbols []byte // in the order of their words
}

func readHuffmanCode(segment *fields) (huffmanCode, error) {
	counts := segment.take(longestCode)
	words, free := 0, 1
	for _, count := range counts {
		words += int(count)
		if free = 2*free - int(count); free < 0 {
			return huffmanCode{}, errors.New("has more Huffman words than their lengths allow")
		}
	}
	return huffmanCode{counts, segment.take(words)}, nil
}

// read returns the next symbol, or 0, which is none, if the bits are no word.
func (c huffmanCode) read(bits *bitReader) int {
	ahead, firstWord, firstSymbol := bits.peek(longestCode), 0, 0
	for i, count := range c.counts {
		if place := ahead>>(longestCode-1-i) - firstWord; place < int(count) {
			bits.read(i + 1)
			return int(c.symbols[firstSymbol+place])
		}
		firstWord, firstSymbol = 2*(firstWord+int(count)), firstSymbol+int(count)
	}
	return 0
}

// A bitReader reads a block, highest bit first. Past the end, or a restart marker, it reads zeros.
type bitReader struct {
	rest   []byte
	window uint64 // the next bits, from the top down
	count  int    // of the bits in the window; negative once too many were read
}

// more reports whether another symbol follows. If so, the window has room for the
// longest word and its argument, and holds as much of them as the data does.
func (b *bitReader) more() bool {
	for {
		b.fill()
		if isPadding := b.count < 8 && b.peek(b.count) == 1<<b.count-1; !isPadding {
			return true
		}
		if len(b.rest) == 0 {
			return false
		}
		*b = bitReader{rest: b.rest[2:]} // past the restart marker
	}
}

func (b *bitReader) fill() {
	for b.count <= 56 && len(b.rest) > 0 {
		next, size := b.rest[0], 1
		if next == 0xff && len(b.rest) > 1 {
			if size = 2; isRestart(b.rest[1]) {
				return
			}
		}
		b.window |= uint64(next) << (56 - b.count)
		b.count, b.rest = b.count+8, b.rest[size:]
	}
}

func (b *bitReader) peek(count int) int { return int(b.window >> (64 - count)) }

func (b *bitReader) read(count int) int {
	value := b.peek(count)
	b.window, b.count = b.window<<count, b.count-count
	return value
}

func (b *bitReader) overran() bool { return b.count < 0 }
