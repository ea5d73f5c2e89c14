package wsq

import (
	"fmt"

	"github.com/tutti-mpi/tutti/apps/identify/kernels"
	"github.com/tutti-mpi/tutti/apps/identify/raster"
)

const longestFilter = 32

// A filterBank undoes a split. It works on the two channels interleaved, lowpass samples at
// the even places and highpass at the odd, where each output is a weighted sum of its neighbours.
type filterBank struct {
	// Filters of odd length are symmetric about a sample. Those of even length are centred
	// between two, and the highpass one is antisymmetric.
	evenLength bool
	reach      int          // how many neighbours count, on each side
	weights    [2][]float32 // for outputs at even and at odd places
}

// readFilterBank derives the synthesis filters from the analysis filters, whose right halves a file holds.
func readFilterBank(segment *fields) (*filterBank, error) {
	lowLength, highLength := segment.number(1), segment.number(1)
	if min(lowLength, highLength) == 0 || max(lowLength, highLength) > longestFilter || lowLength%2 != highLength%2 {
		return nil, fmt.Errorf("has filters of %d and %d taps; both must be odd or both even, and from 1 to %d",
			lowLength, highLength, longestFilter)
	}
	// Each channel is restored by the other's analysis filter, with every second tap negated.
	var halves [2][longestFilter]float32
	readAlternated(halves[1][:(lowLength+1)/2], segment)
	readAlternated(halves[0][:(highLength+1)/2], segment)

	bank := &filterBank{evenLength: lowLength%2 == 0, reach: max(lowLength, highLength) / 2}
	for output := range bank.weights {
		for input := output - bank.reach; input <= output+bank.reach; input++ {
			bank.weights[output] = append(bank.weights[output], bank.weight(halves[input&1][:], input, output))
		}
	}
	return bank, nil
}

func readAlternated(taps []float32, segment *fields) {
	for i := range taps {
		negative := segment.number(1) != 0
		if taps[i] = segment.decimal(4); negative != (i%2 == 1) {
			taps[i] = -taps[i]
		}
	}
}

// weight returns how much the sample at place input adds to place output, given the half of its channel's filter.
func (b *filterBank) weight(half []float32, input, output int) float32 {
	if !b.evenLength {
		return half[max(output-input, input-output)]
	}
	right := input | 1 // both samples of a pair are centred just before its odd place
	switch {
	case output < right:
		return -half[right-1-output]
	case input == right:
		return half[output-right]
	}
	return -half[output-right]
}

// source returns which interleaved sample stands at any place, even beyond the ends
// of a signal, and with which sign. The encoder continued the signal by reflection.
func (b *filterBank) source(place, length int) (inside int, sign float32) {
	if !b.evenLength {
		inside, _ = reflect(place, length-1)
		return inside, 1
	}
	centre, reversed := reflect(place|1, length)
	switch {
	case place&1 == 0:
		return centre - 1, 1
	case centre == length: // on the mirror, where an antisymmetric channel is zero
		return 0, 0
	case reversed:
		return centre, -1
	}
	return centre, 1
}

// reflect returns what is seen at place between mirrors at 0 and end.
func reflect(place, end int) (inside int, reversed bool) {
	period := 2 * end
	if inside = (place%period + period) % period; inside > end {
		return period - inside, true
	}
	return inside, false
}

// synthesise turns a plane of subbands into the image.
func (b *filterBank) synthesise(plane raster.Image, splits []band) {
	turned := make([]float32, len(plane.Pix))
	scratch := make([]float32, len(plane.Pix)+(2*b.reach+batch)*max(plane.Width, plane.Height))
	for _, split := range splits {
		width, height := split.x.length, split.y.length
		region := kernels.Matrix{Data: plane.Pix[split.y.start*plane.Width+split.x.start:], Rows: height, Cols: width, Stride: plane.Width}
		between := kernels.Dense(turned[:width*height], height)
		b.mergeRows(between, region, split.y, scratch)
		b.mergeRows(region, between, split.x, scratch)
	}
}

// batch is how many rows are transposed together: a cache line of each column.
const batch = 16

// mergeRows merges the channels in the upper and lower rows of src, and writes the
// result transposed, so that a second call does the other axis.
func (b *filterBank) mergeRows(dst, src kernels.Matrix, rows span, scratch []float32) {
	merged, interleaved := scratch[:batch*src.Cols], scratch[batch*src.Cols:]
	b.interleave(interleaved, src, rows)
	for first := 0; first < src.Rows; first += batch {
		count := min(batch, src.Rows-first)
		for i := range count {
			weights := b.weights[(first+i)%2]
			neighbours := kernels.Dense(interleaved[(first+i)*src.Cols:][:len(weights)*src.Cols], src.Cols)
			kernels.Mul(kernels.Dense(merged[i*src.Cols:][:src.Cols], src.Cols), kernels.Dense(weights, len(weights)), neighbours)
		}
		for x := range src.Cols {
			column := dst.Data[x*dst.Stride+first:][:count]
			for i := range column {
				column[i] = merged[i*src.Cols+x]
			}
		}
	}
}

// interleave copies the rows of both channels in turn, with b.reach more at each end.
func (b *filterBank) interleave(dst []float32, src kernels.Matrix, rows span) {
	var starts [2]int
	starts[0], starts[1] = rows.channels()
	for i := range rows.length + 2*b.reach {
		place, sign := b.source(i-b.reach, rows.length)
		row := dst[i*src.Cols:][:src.Cols]
		copy(row, src.Data[(starts[place%2]+place/2)*src.Stride:])
		if sign != 1 {
			for x := range row {
				row[x] *= sign
			}
		}
	}
}
