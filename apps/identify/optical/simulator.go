package optical

import (
	"fmt"
	"image"
	"math"

	"github.com/tutti-mpi/tutti/apps/identify/kernels"
	"github.com/tutti-mpi/tutti/apps/identify/raster"
)

// The frequencies that pass the filter, in cycles a pixel.
const lowest, highest = 0.10, 0.36

// passband lists the pairs of tones that ridges can have, as indices into a lens's output.
var passband = func() (band []int) {
	for y := range tones {
		for x := range tones {
			if f := math.Hypot(frequency(x), frequency(y)); lowest <= f && f <= highest {
				band = append(band, y*waves+x)
			}
		}
	}
	return band
}()

// A Simulator is a Processor that computes what a Fourier correlator would show: a
// lens transforms the patch, a filter made from the reference multiplies its spectrum,
// and a second lens turns the product into a correlation. The zero value is ready to Load.
type Simulator struct {
	size    image.Point
	corners []image.Point
	filters []tonePair // a spectrum for each corner
	input   []tonePair

	focal, product [waves * waves]float32
	scratch        [waves * PatchSide]float32
}

// A tonePair is a spectrum at (fx, fy) and at (fx, -fy). The other half of the
// Fourier plane mirrors these.
type tonePair struct{ upRe, upIm, downRe, downIm float32 }

// Load makes a filter from each patch of the reference.
func (s *Simulator) Load(reference raster.Image, corners []image.Point) error {
	s.size, s.corners, s.filters = image.Pt(reference.Width, reference.Height), s.corners[:0], s.filters[:0]
	for _, corner := range corners {
		if !corner.In(image.Rectangle{Max: s.size.Sub(image.Pt(PatchSide-1, PatchSide-1))}) {
			return fmt.Errorf("loading the optical processor: the patch at %v leaves the reference of %v pixels", corner, s.size)
		}
		s.corners, s.filters = append(s.corners, corner), s.appendSpectrum(s.filters, reference, corner)
	}
	return nil
}

// Correlate passes each patch of the input through its filter.
func (s *Simulator) Correlate(input raster.Image, patches []int, planes []Plane) error {
	if size := image.Pt(input.Width, input.Height); size != s.size {
		return fmt.Errorf("correlating: the input has %v pixels and the loaded reference %v", size, s.size)
	}
	for i, patch := range patches {
		s.input = s.appendSpectrum(s.input[:0], input, s.corners[patch])
		filter := s.filters[patch*len(passband):]
		for k, at := range passband {
			a, b := &s.input[k], &filter[k]
			upRe, upIm := a.upRe*b.upRe+a.upIm*b.upIm, a.upIm*b.upRe-a.upRe*b.upIm
			downRe, downIm := a.downRe*b.downRe+a.downIm*b.downIm, a.downIm*b.downRe-a.downRe*b.downIm
			s.product[at], s.product[at+tones] = upRe+downRe, -upIm-downIm
			s.product[at+tones*waves], s.product[at+tones*waves+tones] = downIm-upIm, downRe-upRe
		}
		secondLens.transform(planes[i][:], kernels.Dense(s.product[:], waves), &s.scratch)
	}
	return nil
}

// appendSpectrum appends the passband of a patch, with unit energy. Each amplitude is
// replaced by its square root, or the plain stripes that all fingers share would
// drown the detail that tells them apart.
func (s *Simulator) appendSpectrum(spectra []tonePair, m raster.Image, corner image.Point) []tonePair {
	patch := kernels.Matrix{Data: m.Pix[corner.Y*m.Width+corner.X:], Rows: PatchSide, Cols: PatchSide, Stride: m.Width}
	firstLens.transform(s.focal[:], patch, &s.scratch)
	const faint = 1e-12
	first, energy := len(spectra), float32(faint)
	for _, at := range passband {
		cosCos, cosSin := s.focal[at], s.focal[at+tones]
		sinCos, sinSin := s.focal[at+tones*waves], s.focal[at+tones*waves+tones]
		t := tonePair{cosCos - sinSin, -cosSin - sinCos, cosCos + sinSin, sinCos - cosSin}
		up, down := sqrt(t.upRe*t.upRe+t.upIm*t.upIm), sqrt(t.downRe*t.downRe+t.downIm*t.downIm)
		energy += up + down
		spectra = append(spectra, t.scaled(1/sqrt(up+faint), 1/sqrt(down+faint)))
	}
	gain := 1 / sqrt(energy)
	for i := first; i < len(spectra); i++ {
		spectra[i] = spectra[i].scaled(gain, gain)
	}
	return spectra
}

func (t tonePair) scaled(up, down float32) tonePair {
	return tonePair{t.upRe * up, t.upIm * up, t.downRe * down, t.downIm * down}
}

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }
