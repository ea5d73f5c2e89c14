package ridges

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/tutti-mpi/tutti/apps/identify/kernels"
	"github.com/tutti-mpi/tutti/apps/identify/raster"
)

const (
	windowSide  = 96
	windowTones = 32 // tone k has k cycles a window
)

// fourier holds the cosines and then the sines of the tones, tapered, as rows and as columns.
var fourier = sync.OnceValues(func() (rows, columns kernels.Matrix) {
	m := raster.Of(windowSide, 2*windowTones, func(x, y int) float32 {
		turn := 2 * math.Pi * (float64(x) + 0.5) / windowSide
		return float32((1 - math.Cos(turn)) * math.Cos(float64(y%windowTones)*turn-float64(y/windowTones)*math.Pi/2))
	})
	return kernels.Dense(m.Pix, m.Width), kernels.Dense(m.Transposed().Pix, m.Height)
})

// A stripe is the strongest plane wave in one window of an image.
type stripe struct{ period, strength float32 }

// spacing returns the usual distance from ridge to ridge, in the image's own pixels, if
// that is from 3 to 32. It is 0 for an image that is blank or smaller than a window.
func spacing(m raster.Image) float64 {
	step := min(max(int(math.Sqrt(float64(len(m.Pix))/100)), windowSide/3), windowSide)
	// In a small image, longer waves are smears or creases: a finger has some 20 ridges across.
	longest := min(max(float32(min(m.Width, m.Height))/20, 15), 32)
	var stripes []stripe
	var total float32
	half, spectrum := raster.New(windowSide, 2*windowTones), raster.New(2*windowTones, 2*windowTones)
	rows, columns := fourier()
	for y := 0; y+windowSide <= m.Height; y += step {
		for x := 0; x+windowSide <= m.Width; x += step {
			window := kernels.Matrix{Data: m.Pix[y*m.Width+x:], Rows: windowSide, Cols: windowSide, Stride: m.Width}
			kernels.Mul(kernels.Dense(half.Pix, half.Width), rows, window)
			kernels.Mul(kernels.Dense(spectrum.Pix, spectrum.Width), kernels.Dense(half.Pix, half.Width), columns)
			if s := strongestStripe(spectrum, windowSide/longest); s.strength > windowSide*windowSide/4 {
				stripes, total = append(stripes, s), total+s.strength
			}
		}
	}
	// The median, weighted by strength.
	slices.SortFunc(stripes, func(a, b stripe) int { return cmp.Compare(a.period, b.period) })
	for _, s := range stripes {
		if total -= 2 * s.strength; total <= 0 {
			return float64(s.period)
		}
	}
	return 0
}

// strongestStripe favours short waves, or the edges of the finger would win.
func strongestStripe(spectrum raster.Image, lowestTone float32) stripe {
	var best, bestSquare float32
	for y := range windowTones {
		cos, sin := spectrum.Row(y), spectrum.Row(windowTones+y)
		for x := range windowTones {
			cosCos, cosSin, sinCos, sinSin := cos[x], cos[windowTones+x], sin[x], sin[windowTones+x]
			skew := 2 * (cosCos*sinSin - cosSin*sinCos) // says which diagonal the wave runs along
			power := cosCos*cosCos + cosSin*cosSin + sinCos*sinCos + sinSin*sinSin + float32(math.Abs(float64(skew)))
			if square := float32(x*x + y*y); power*square > best && square >= lowestTone*lowestTone {
				best, bestSquare = power*square, square
			}
		}
	}
	return stripe{windowSide / sqrt(bestSquare), sqrt(best)}
}
