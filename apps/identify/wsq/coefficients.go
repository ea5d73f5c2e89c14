package wsq

import (
	"errors"
	"fmt"

	"github.com/tutti-mpi/tutti/apps/identify/raster"
)

// A quantiser tells what value each subband's bins stand for.
type quantiser struct {
	centre    float32                // how far a bin's value is from its outer edge, in widths
	width     [codedSubbands]float32 // 0 for a subband that was left out
	zeroWidth [codedSubbands]float32 // of bin 0
}

func readQuantiser(segment *fields) *quantiser {
	q := &quantiser{centre: segment.decimal(2)}
	for i := range codedSubbands {
		q.width[i], q.zeroWidth[i] = segment.decimal(2), segment.decimal(2)
	}
	return q
}

func (q *quantiser) value(subband, bin int) float32 {
	if bin < 0 {
		return -q.value(subband, -bin)
	}
	return float32(q.width[subband]*(float32(bin)-q.centre)) + float32(q.zeroWidth[subband]/2)
}

// Symbols from 1 to longestRun are that many zeros. The next six are followed by an
// argument of 8 or 16 bits, and the rest are bins.
const (
	longestRun = 100 + iota
	positive8
	negative8
	positive16
	negative16
	zeros8
	zeros16

	binZero       = 180
	highestSymbol = 254
)

// readRun returns the next bin and how often it repeats; only bin 0 ever does.
func readRun(code huffmanCode, bits *bitReader) (bin, repeats int, ok bool) {
	switch symbol := code.read(bits); {
	case symbol == 0 || symbol > highestSymbol:
		return 0, 0, false
	case symbol <= longestRun:
		return 0, symbol, true
	case symbol > zeros16:
		return symbol - binZero, 1, true
	case symbol == positive8:
		return bits.read(8), 1, true
	case symbol == negative8:
		return -bits.read(8), 1, true
	case symbol == positive16:
		return bits.read(16), 1, true
	case symbol == negative16:
		return -bits.read(16), 1, true
	case symbol == zeros8:
		return 0, bits.read(8), true
	}
	return 0, bits.read(16), true
}

// readCoefficients fills the subbands of a plane of zeros, one after another and each row by row.
func readCoefficients(plane raster.Image, subbands []band, f *file) error {
	subband, position := 0, 0
	// advance stops at the end of the last subband, and leaves in position what did not fit.
	advance := func(count int) {
		for position += count; subband < codedSubbands; subband++ {
			if f.quantiser.width[subband] == 0 {
				continue
			}
			area := subbands[subband].area()
			if position < area {
				return
			}
			position -= area
		}
	}
	advance(0)
	for i, block := range f.blocks {
		for bits := (bitReader{rest: block.data}); bits.more(); {
			bin, repeats, ok := readRun(block.code, &bits)
			if !ok || bits.overran() {
				return fmt.Errorf("block %d has bits that mean nothing in its Huffman table", i+1)
			}
			if bin != 0 && subband < codedSubbands {
				x, y := subbands[subband].at(position)
				plane.Pix[y*plane.Width+x] = f.quantiser.value(subband, bin)
			}
			if advance(repeats); subband == codedSubbands && position > 0 {
				return errors.New("there is more data than the image has room for")
			}
		}
	}
	if subband < codedSubbands {
		return errors.New("the data ends before the image is complete")
	}
	return nil
}
