package raster

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func ramp(width, height int) Image {
	return Of(width, height, func(x, y int) float32 { return float32(x + 10*y) })
}

func TestBlurSpreadsASpotAndKeepsALevel(t *testing.T) {
	spot := New(21, 21)
	spot.Row(10)[10] = 1
	blurred := spot.Blur(2)
	require.InDelta(t, Gaussian(2, 2), blurred.At(12, 10)/blurred.At(10, 10), 1e-5)
	require.InDelta(t, blurred.At(12, 10), blurred.At(10, 8), 1e-7)

	level := Of(3, 2, func(_, _ int) float32 { return 7 })
	require.InDeltaSlice(t, level.Pix, level.Blur(3).Pix, 1e-5)
}

func TestScaledKeepsPixelCentres(t *testing.T) {
	for _, factor := range []float64{0.25, 0.5, 250.0 / 569, 1, 2} {
		scaled := ramp(100, 80).Scaled(factor)
		require.Equal(t, int(100*factor), scaled.Width)
		source := 10.5/factor - 0.5
		require.InDelta(t, 11*source, scaled.At(10, 10), 0.3, "factor %v", factor)
	}
}

func TestPooledAverages(t *testing.T) {
	require.Equal(t, Image{2, 1, []float32{5.5, 7.5}}, ramp(5, 3).Pooled(2))
}

func TestSampleInterpolatesInsideOnly(t *testing.T) {
	m := ramp(4, 4)
	require.InDelta(t, 23.75, m.Sample(1.25, 2.25), 1e-5)
	require.Zero(t, m.Sample(-0.5, 1))
	require.Zero(t, m.Sample(1, 3.5))
}
