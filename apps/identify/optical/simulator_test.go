package optical

import (
	"image"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/tutti-mpi/tutti/apps/identify/raster"
)

func speckle(seed uint64) raster.Image {
	random := rand.New(rand.NewPCG(seed, 0))
	return raster.Of(64, 48, func(_, _ int) float32 { return float32(random.NormFloat64()) })
}

var corner = image.Pt(20, 9)

func correlate(t *testing.T, reference, input raster.Image) []float32 {
	t.Helper()
	var s Simulator
	planes := make([]Plane, 1)
	require.NoError(t, s.Load(reference, []image.Point{{}, corner}))
	require.NoError(t, s.Correlate(input, []int{1}, planes))
	return planes[0][:]
}

func TestThePeakShowsTheShift(t *testing.T) {
	reference := speckle(1)
	require.InDelta(t, 1, slices.Max(correlate(t, reference, reference)), 1e-4)

	plane := correlate(t, reference, raster.Of(64, 48, func(x, y int) float32 { return 5 * reference.At(x-3, y+2) }))
	dx, dy := Shift(slices.Index(plane, slices.Max(plane)))
	require.InDelta(t, 3, dx, Pitch/2)
	require.InDelta(t, -2, dy, Pitch/2)
	require.Greater(t, slices.Max(plane), float32(0.8))
}

func TestUnrelatedAndBlankPatchesHaveNoPeak(t *testing.T) {
	require.Less(t, slices.Max(correlate(t, speckle(1), speckle(2))), float32(0.3))
	require.Equal(t, make([]float32, len(Plane{})), correlate(t, speckle(1), raster.New(64, 48)))
}

// oracle returns the filtered spectrum by gonum's FFT, keyed by frequency. Padding the
// patch to twice its size puts the lens's tones at the odd bins.
func oracle(m raster.Image) map[[2]float64]complex128 {
	const n = 2 * PatchSide
	fft := fourier.NewCmplxFFT(n)
	var columns [n][n]complex128
	for y := range PatchSide {
		row := make([]complex128, n)
		for x := range PatchSide {
			row[x] = complex(aperture(x)*aperture(y)*float64(m.At(corner.X+x, corner.Y+y)), 0)
		}
		for k, z := range fft.Coefficients(nil, row) {
			columns[k][y] = z
		}
	}
	spectrum, energy := map[[2]float64]complex128{}, 0.0
	for kx := 1; kx < n; kx += 2 {
		for ky, z := range fft.Coefficients(nil, columns[kx][:]) {
			if f := math.Hypot(fft.Freq(kx), fft.Freq(ky)); ky%2 == 1 && lowest <= f && f <= highest {
				spectrum[[2]float64{fft.Freq(kx), fft.Freq(ky)}] = z / complex(math.Sqrt(cmplx.Abs(z)), 0)
				energy += cmplx.Abs(z)
			}
		}
	}
	for f := range spectrum {
		spectrum[f] /= complex(math.Sqrt(energy), 0)
	}
	return spectrum
}

func TestThePlaneEqualsAnFFTCorrelation(t *testing.T) {
	reference, input := oracle(speckle(1)), oracle(speckle(2))
	for i, got := range correlate(t, speckle(1), speckle(2)) {
		dx, dy := Shift(i)
		var want complex128
		for f, z := range input {
			want += z * cmplx.Conj(reference[f]) * cmplx.Rect(1, 2*math.Pi*(f[0]*float64(dx)+f[1]*float64(dy)))
		}
		require.InDelta(t, real(want), got, 1e-5)
	}
}

func TestImagesOfTheWrongSizeAreErrors(t *testing.T) {
	var s Simulator
	require.ErrorContains(t, s.Load(speckle(1), []image.Point{{33, 0}}), "leaves the reference")
	require.NoError(t, s.Load(speckle(1), []image.Point{{32, 16}}))
	require.ErrorContains(t, s.Correlate(raster.New(48, 48), nil, nil), "loaded reference")
}

func BenchmarkCorrelate(b *testing.B) {
	var s Simulator
	input, planes := speckle(2), make([]Plane, 1)
	require.NoError(b, s.Load(speckle(1), []image.Point{corner}))
	for b.Loop() {
		_ = s.Correlate(input, []int{0}, planes)
	}
}
