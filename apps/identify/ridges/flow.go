package ridges

import (
	"math"

	"github.com/tutti-mpi/tutti/apps/identify/raster"
)

// usualPeriod is the distance from ridge to ridge on a typical adult finger: 0.46 mm.
const usualPeriod = 4.5

// flow holds for each tile a vector at twice the angle of the ridges' normal, so that
// opposite gradients add up. Its length, up to 1, says how well the gradients agree.
type flow struct{ x, y raster.Image }

// measureFlow returns the structure tensor of each tile of m.
func measureFlow(m raster.Image) flow {
	x, y, energy := raster.New(m.Width, m.Height), raster.New(m.Width, m.Height), raster.New(m.Width, m.Height)
	for row := 1; row < m.Height-1; row++ {
		above, here, below := m.Row(row-1), m.Row(row), m.Row(row+1)
		for c := 1; c < m.Width-1; c++ {
			// These weights give short waves nearly their true direction.
			gx := 0.2*(above[c+1]-above[c-1]+below[c+1]-below[c-1]) + 0.6*(here[c+1]-here[c-1])
			gy := 0.2*(below[c-1]-above[c-1]+below[c+1]-above[c+1]) + 0.6*(below[c]-above[c])
			i := row*m.Width + c
			x.Pix[i], y.Pix[i], energy.Pix[i] = gx*gx-gy*gy, 2*gx*gy, gx*gx+gy*gy
		}
	}
	f := flow{x.Pooled(TileSide), y.Pooled(TileSide)}.blur(0.7)
	for i, total := range energy.Pooled(TileSide).Blur(0.7).Pix {
		f.x.Pix[i] /= total + 0.05
		f.y.Pix[i] /= total + 0.05
	}
	return f
}

func (f flow) blur(sigma float64) flow { return flow{f.x.Blur(sigma), f.y.Blur(sigma)} }

func (f flow) times(weights raster.Image) flow { return flow{f.x.Times(weights), f.y.Times(weights)} }

func (f flow) coherence() raster.Image {
	return raster.Of(f.x.Width, f.x.Height, func(x, y int) float32 { return length(f.x.At(x, y), f.y.At(x, y)) })
}

// smoothed trusts the near neighbourhood where its ridges are clear, and leans
// on a wider one where they are not.
func (f flow) smoothed() flow {
	const muddled, orderly = 0.2, 0.6 // coherences
	near, wide := f.blur(1), f.blur(3)
	for i, coherence := range near.coherence().Pix {
		trust := min(max((coherence-muddled)/(orderly-muddled), 0.1), 1)
		near.x.Pix[i] = trust*near.x.Pix[i] + (1-trust)*wide.x.Pix[i]
		near.y.Pix[i] = trust*near.y.Pix[i] + (1-trust)*wide.y.Pix[i]
	}
	return near
}

func (f flow) normals() raster.Image {
	return raster.Of(f.x.Width, f.x.Height, func(x, y int) float32 {
		return float32(math.Atan2(-float64(f.y.At(x, y)), -float64(f.x.At(x, y)))+math.Pi) / 2
	})
}

// measurePeriods finds the ridges' spacing from how fast the wave's phase turns.
func measurePeriods(wave Wave, inside raster.Image) raster.Image {
	rates, weights := raster.New(inside.Width, inside.Height), raster.New(inside.Width, inside.Height)
	for tile, in := range inside.Pix {
		if in == 0 {
			continue
		}
		var right, down complex64
		for row := range TileSide - 1 {
			for column := range TileSide - 1 {
				x, y := tile%inside.Width*TileSide+column, tile/inside.Width*TileSide+row
				back := conjugate(wave.at(x, y))
				right += wave.at(x+1, y) * back
				down += wave.at(x, y+1) * back
			}
		}
		rates.Pix[tile] = length(phase(right), phase(down))
		weights.Pix[tile] = length(real(right), imag(right))
	}
	periods := rates.WeightedBlur(weights, 2.5, 2*math.Pi/usualPeriod)
	for i, rate := range periods.Pix {
		periods.Pix[i] = inside.Pix[i] * 2 * math.Pi / max(rate, 0.5)
	}
	return periods
}

func (w *Wave) at(x, y int) complex64 {
	return complex(w.Real.Pix[y*w.Real.Width+x], w.Imag.Pix[y*w.Real.Width+x])
}

func conjugate(z complex64) complex64 { return complex(real(z), -imag(z)) }

func phase(z complex64) float32 { return float32(math.Atan2(float64(imag(z)), float64(real(z)))) }

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

func length(x, y float32) float32 { return sqrt(x*x + y*y) }
