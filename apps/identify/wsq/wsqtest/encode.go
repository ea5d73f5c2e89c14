// Package wsqtest writes WSQ files for tests. It follows the definition of the transform, shares
// no code with the decoder, and makes no attempt to be quick or to compress.
package wsqtest

import (
	"bytes"
	"encoding/binary"
	"image"
	"math"
	"slices"
)

// Options choose among the files that hold one image.
type Options struct {
	Filters  Filters
	BinWidth float64 // in grey levels, from 0.01 to 500
	Comment  string
	Restarts bool // put a restart marker between subbands
}

const (
	mean      = 128
	binCentre = 0.5
)

// Encode returns gray, less its finest diagonal detail, as a WSQ file.
func Encode(gray *image.Gray, o Options) []byte {
	width, height := gray.Rect.Dx(), gray.Rect.Dy()
	samples := make(grid, height)
	for y := range samples {
		for _, level := range gray.Pix[y*gray.Stride:][:width] {
			samples[y] = append(samples[y], float64(level)-mean)
		}
	}
	frame := slices.Concat([]byte{0, 255}, short(height), short(width), hundredths(mean), hundredths(1), []byte{0, 0, 0})
	bins := slices.Concat(hundredths(binCentre), bytes.Repeat(hundredths(o.BinWidth), 2*60), make([]byte, 6*4))
	file := slices.Concat([]byte{0xff, 0xa0}, Segment(0xa8, []byte(o.Comment)), Segment(0xa4, o.Filters.table()),
		Segment(0xa5, bins), Segment(0xa2, frame), Segment(0xa6, plainCode()), Segment(0xa3, []byte{0}))
	for i, subband := range o.Filters.subbands(samples, "")[:60] {
		if o.Restarts && i > 0 {
			file = append(file, 0xff, 0xb0+byte(i-1)%8)
		}
		file = append(file, bytes.ReplaceAll(symbols(subband, o.BinWidth), []byte{0xff}, []byte{0xff, 0})...)
	}
	return append(file, 0xff, 0xa1)
}

// Segment returns content behind its marker and length.
func Segment(marker byte, content []byte) []byte {
	return slices.Concat([]byte{0xff, marker}, short(len(content)+2), content)
}

func short(value int) []byte { return binary.BigEndian.AppendUint16(nil, uint16(value)) }

func hundredths(value float64) []byte {
	return append([]byte{2}, short(int(math.Round(100*value)))...)
}

// plainCode is the Huffman table in which each byte but 0xff stands for itself.
func plainCode() []byte {
	table := make([]byte, 1+16)
	table[8] = 255
	for symbol := range byte(255) {
		table = append(table, symbol)
	}
	return table
}

func symbols(subband grid, binWidth float64) (coded []byte) {
	zeros := 0
	endRun := func() {
		for ; zeros > 0; zeros -= min(zeros, math.MaxUint16) {
			coded = append(coded, symbol(min(zeros, math.MaxUint16), zeros <= 100, zeros, 105, 106)...)
		}
	}
	for _, value := range slices.Concat(subband...) {
		bin := int(math.Round(value / binWidth))
		if bin == 0 {
			zeros++
			continue
		}
		endRun()
		if bin > 0 {
			coded = append(coded, symbol(bin, bin <= 74, 180+bin, 101, 103)...)
		} else {
			coded = append(coded, symbol(-bin, bin >= -73, 180+bin, 102, 104)...)
		}
	}
	endRun()
	return coded
}

// symbol codes a number by its own symbol if it has one, and else after an escape.
func symbol(number int, hasOwn bool, own int, escape8, escape16 byte) []byte {
	switch {
	case hasOwn:
		return []byte{byte(own)}
	case number <= math.MaxUint8:
		return []byte{escape8, byte(number)}
	}
	return append([]byte{escape16}, short(number)...)
}
