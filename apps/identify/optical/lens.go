package optical

import (
	"math"

	"github.com/tutti-mpi/tutti/apps/identify/kernels"
	"github.com/tutti-mpi/tutti/apps/identify/raster"
)

const (
	// tones is the number of frequencies along each axis that reach the filter.
	// Tone k has k + ½ cycles a patch, so none is its own negative.
	tones = 12
	waves = 2 * tones // a cosine and a sine of each
)

// A lens makes a two-dimensional Fourier transform as two matrix products. Only the
// low tones and the centre of the correlation are wanted, so that is less work than
// a whole FFT would be, and it fills the vector units.
type lens struct {
	left, right kernels.Matrix // each the other's transpose
}

var (
	firstLens = newLens(waves, PatchSide, func(wave, x int) float64 {
		return aperture(x) * basis(wave, float64(x))
	})
	secondLens = newLens(PlaneSide, waves, func(detector, wave int) float64 {
		return basis(wave, float64(detector-PlaneSide/2)*Pitch)
	})
)

// aperture fades a patch out towards its edges.
func aperture(x int) float64 { return math.Sin(math.Pi * (float64(x) + 0.5) / PatchSide) }

func frequency(tone int) float64 { return (float64(tone) + 0.5) / PatchSide }

func basis(wave int, x float64) float64 {
	sin, cos := math.Sincos(2 * math.Pi * frequency(wave%tones) * x)
	if wave < tones {
		return cos
	}
	return sin
}

func newLens(outputs, inputs int, weight func(output, input int) float64) lens {
	left := raster.Of(inputs, outputs, func(x, y int) float32 { return float32(weight(y, x)) })
	return lens{kernels.Dense(left.Pix, inputs), kernels.Dense(left.Transposed().Pix, outputs)}
}

// transform sets out to left·in·right.
func (l lens) transform(out []float32, in kernels.Matrix, scratch *[waves * PatchSide]float32) {
	half := kernels.Dense(scratch[:l.left.Rows*in.Cols], in.Cols)
	kernels.Mul(half, l.left, in)
	kernels.Mul(kernels.Dense(out, l.right.Cols), half, l.right)
}
