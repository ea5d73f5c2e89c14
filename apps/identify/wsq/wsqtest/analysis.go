package wsqtest

import (
	"encoding/binary"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Filters are a pair of analysis filters, each with all its taps.
type Filters struct{ Low, High []float64 }

// Pairs that reconstruct exactly, named by their lengths.
var (
	Filters5x3 = Filters{[]float64{-0.125, 0.25, 0.75, 0.25, -0.125}, []float64{-0.5, 1, -0.5}}
	Filters2x2 = Filters{[]float64{0.5, 0.5}, []float64{1, -1}}
	Filters2x6 = Filters{[]float64{0.5, 0.5}, []float64{-0.125, -0.125, 1, -1, 0.125, 0.125}}
)

func (f Filters) table() []byte {
	table := []byte{byte(len(f.Low)), byte(len(f.High))}
	for _, tap := range slices.Concat(f.Low[len(f.Low)/2:], f.High[len(f.High)/2:]) {
		sign := byte(math.Float64bits(tap) >> 63)
		table = binary.BigEndian.AppendUint32(append(table, sign, 9), uint32(math.Round(1e9*math.Abs(tap))))
	}
	return table
}

type grid [][]float64

// isSplit matches the paths of the bands that are split. Each digit picks a quarter, in reading order.
var isSplit = regexp.MustCompile(`^(.?|0[012].?|0000)$`)

func (f Filters) subbands(band grid, path string) (subbands []grid) {
	if !isSplit.MatchString(path) {
		return []grid{band}
	}
	var quarters [4]grid
	for x, half := range f.splitRows(band, strings.HasSuffix(path, "1") || strings.HasSuffix(path, "3")) {
		for y, quarter := range f.splitRows(half, strings.HasSuffix(path, "2") || strings.HasSuffix(path, "3")) {
			quarters[2*y+x] = quarter
		}
	}
	for i, quarter := range quarters {
		subbands = append(subbands, f.subbands(quarter, path+strconv.Itoa(i))...)
	}
	return subbands
}

// splitRows filters each row, and returns both channels transposed.
func (f Filters) splitRows(band grid, highFirst bool) [2]grid {
	length := len(band[0])
	channels := [2]grid{make(grid, (length+1)/2), make(grid, length/2)}
	for _, row := range band {
		for place := range length {
			taps, last := f.Low, place+len(f.Low)/2
			if place%2 == 1 {
				taps, last = f.High, place+(len(f.High)-1)/2
			}
			sum := 0.0
			for i, tap := range taps {
				sum += tap * reflected(row, last-i, 1-len(taps)%2)
			}
			channels[place%2][place/2] = append(channels[place%2][place/2], sum)
		}
	}
	if highFirst {
		slices.Reverse(channels[:])
	}
	return channels
}

// reflected continues a row beyond its ends, where it repeats the last sample 0 or 1 times.
func reflected(row []float64, i, repeats int) float64 {
	switch {
	case i < 0:
		return reflected(row, -i-repeats, repeats)
	case i >= len(row):
		return reflected(row, 2*len(row)-2+repeats-i, repeats)
	}
	return row[i]
}
