package scan

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"slices"

	"golang.org/x/image/tiff"
)

// Values of tags.
const (
	whiteIsZero, blackIsZero, paletted = 0, 1, 3
	premultipliedAlpha, plainAlpha     = 1, 2
	noPredictor, differencing          = 1, 2
)

func tiffHeader(data []byte) (header, error) {
	d := readDirectory(data)
	h, err := librarySize(tiff.DecodeConfig, data)
	if layoutOf(d).needsUnpacking() {
		h, err = header{width: d.value(widthTag, 0), height: d.value(heightTag, 0)}, nil
	}
	h.dpi, h.mirrored = d.dpi(), d.mirrored()
	return h, err
}

func decodeTIFF(data []byte) (image.Image, error) {
	if l := layoutOf(readDirectory(data)); l.needsUnpacking() {
		return l.unpack(readDirectory(slices.Clone(data)))
	}
	return tiff.Decode(bytes.NewReader(data))
}

// A layout is how a TIFF file stores a pixel.
type layout struct {
	bits, samples, photometric, alpha int
	differenced                       bool // each sample is stored less its left neighbour
}

func layoutOf(d directory) layout {
	return layout{
		bits: d.value(bitsTag, 0), samples: d.count(bitsTag), photometric: d.value(photometricTag, 0),
		alpha: d.value(extraSamplesTag, 0), differenced: d.value(predictorTag, 0) == differencing,
	}
}

// needsUnpacking reports the layouts of grey and palette images that the library does not
// know: alpha, and depths such as 4 or 12 bits.
func (l layout) needsUnpacking() bool {
	return slices.Contains([]int{whiteIsZero, blackIsZero, paletted}, l.photometric) && 2 <= l.bits && l.bits <= 16 &&
		(l.samples == 2 || l.samples == 1 && l.bits%8 != 0)
}

func (l layout) bytesFor(pixels int) int { return (pixels*l.samples*l.bits + 7) / 8 }

// decompress has the library deal with strips, tiles and compression, by retagging the
// file as 8-bit grey with a pixel for each byte.
func (l layout) decompress(d directory) (*image.Gray, error) {
	if d.count(tileWidthTag) > 0 && l.differenced {
		return nil, errors.New("tiles with a predictor")
	}
	size := image.Pt(l.bytesFor(d.value(widthTag, 0)), d.value(heightTag, 0))
	d.set(widthTag, size.X)
	d.set(heightTag, size.Y)
	d.set(tileWidthTag, l.bytesFor(d.value(tileWidthTag, 0)))
	d.set(bitsTag, 8)
	d.set(photometricTag, blackIsZero)
	d.set(predictorTag, noPredictor)
	// The size that was checked against the limit must be the one that the library sees.
	config, err := tiff.DecodeConfig(bytes.NewReader(d.data))
	if err != nil {
		return nil, err
	}
	if config != (image.Config{ColorModel: color.GrayModel, Width: size.X, Height: size.Y}) {
		return nil, errors.New("its tags contradict each other")
	}
	decoded, err := tiff.Decode(bytes.NewReader(d.data))
	rows, _ := decoded.(*image.Gray) // as the model says
	return rows, err
}

// unpack overwrites the directory.
func (l layout) unpack(d directory) (image.Image, error) {
	bounds := image.Rect(0, 0, d.value(widthTag, 0), d.value(heightTag, 0))
	rows, err := l.decompress(d)
	if err != nil {
		return nil, err
	}
	unpacked, shades, top := image.NewRGBA64(bounds), l.shades(d), 1<<l.bits-1
	for y := range bounds.Dy() {
		row, pixel := fields{rows.Pix[y*rows.Stride:], d.order}, [2]int{}
		for x := range bounds.Dx() {
			if !l.differenced {
				pixel = [2]int{}
			}
			for i := range l.samples {
				pixel[i] = (pixel[i] + l.sample(row, x*l.samples+i)) & top
			}
			unpacked.SetRGBA64(x, y, l.colour(shades[pixel[0]], pixel[1]*white/top))
		}
	}
	return unpacked, nil
}

// sample returns the i-th of a row. Only 16-bit samples follow the file's byte order.
func (l layout) sample(row fields, i int) int {
	if l.bits == 16 {
		return int(row.order.Uint16(row.data[2*i:]))
	}
	end, window := (i+1)*l.bits, 0
	for _, part := range row.data[i*l.bits/8 : (end+7)/8] {
		window = window<<8 | int(part)
	}
	return window >> (-end & 7)
}

// shades returns the grey that each value of a sample stands for.
func (l layout) shades(d directory) []int {
	shades := make([]int, 1<<l.bits)
	for i := range shades {
		switch l.photometric {
		case blackIsZero:
			shades[i] = i * white / (len(shades) - 1)
		case whiteIsZero:
			shades[i] = white - i*white/(len(shades)-1)
		case paletted:
			primary := func(n int) uint16 { return uint16(d.value(colourMapTag, n*len(shades)+i)) }
			shades[i] = luma(color.RGBA64{R: primary(0), G: primary(1), B: primary(2)})
		}
	}
	return shades
}

func (l layout) colour(shade, alpha int) color.RGBA64 {
	switch {
	case l.samples == 2 && l.alpha == plainAlpha:
		shade = shade * alpha / white
	case l.samples == 2 && l.alpha == premultipliedAlpha:
		shade = min(shade, alpha)
	default:
		alpha = white
	}
	return color.RGBA64{R: uint16(shade), G: uint16(shade), B: uint16(shade), A: uint16(alpha)}
}
