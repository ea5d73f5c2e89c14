package raster

import "math"

// Scaled resamples m to factor times its size with a Lanczos filter, which keeps
// detail almost up to the new grid's limit.
func (m Image) Scaled(factor float64) Image {
	return m.scaledVertically(factor).Transposed().scaledVertically(factor).Transposed()
}

func (m Image) scaledVertically(factor float64) Image {
	const lobes = 3
	scaled := New(m.Width, max(1, int(float64(m.Height)*factor)))
	lobe := max(1, 1/factor)
	var weights []float32
	var offset float64
	for y := range scaled.Height {
		centre := min((float64(y)+0.5)/factor-0.5, float64(m.Height-1))
		first, last := max(0, int(math.Ceil(centre-lobes*lobe))), min(m.Height-1, int(centre+lobes*lobe))
		// At a whole ratio, all rows but the outermost have the same weights.
		if centre-float64(first) != offset || last-first+1 != len(weights) {
			offset, weights = centre-float64(first), weights[:0]
			for i := range last - first + 1 {
				t := (float64(i) - offset) / lobe
				weights = append(weights, float32(sinc(t)*sinc(t/lobes)))
			}
			normalise(weights)
		}
		mixRows(scaled.Row(y), weights, m.Pix[first*m.Width:], m.Width)
	}
	return scaled
}

func sinc(x float64) float64 {
	if x == 0 {
		return 1
	}
	return math.Sin(math.Pi*x) / (math.Pi * x)
}

// Transposed exchanges rows and columns.
func (m Image) Transposed() Image {
	transposed := New(m.Height, m.Width)
	for y := range m.Height {
		for x, value := range m.Row(y) {
			transposed.Pix[x*m.Height+y] = value
		}
	}
	return transposed
}

// Pooled returns the mean of each whole square of side × side pixels.
func (m Image) Pooled(side int) Image {
	pooled := New(m.Width/side, m.Height/side)
	weights, line := make([]float32, side), make([]float32, m.Width)
	for i := range weights {
		weights[i] = 1 / float32(side*side)
	}
	for y := range pooled.Height {
		mixRows(line, weights, m.Pix[y*side*m.Width:], m.Width)
		row := pooled.Row(y)
		for x := range row {
			for _, value := range line[x*side:][:side] {
				row[x] += value
			}
		}
	}
	return pooled
}
