package ridges

import (
	"bytes"
	"image"
	"image/jpeg"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// A spiral is a planted minutia; its sign says which way it points.
type spiral struct{ x, y, sign float64 }

var planted = []spiral{{90, 80, 1}, {230, 100, -1}, {160, 160, 1}, {80, 240, -1}, {240, 230, 1}, {170, 260, -1}}

func drawn(side int, level func(x, y float64) float64) *image.Gray {
	gray := image.NewGray(image.Rect(0, 0, side, side))
	for i := range gray.Pix {
		gray.Pix[i] = uint8(level(float64(i%side), float64(i/side)))
	}
	return gray
}

// stripes draws ridges that run up and down, period pixels apart.
func stripes(side int, period, amplitude float64, spirals []spiral) *image.Gray {
	return drawn(side, func(x, y float64) float64 {
		phase := 2 * math.Pi * x / period
		for _, s := range spirals {
			phase += s.sign * math.Atan2(y-s.y, x-s.x)
		}
		return 128 + amplitude*math.Cos(phase)
	})
}

func TestPlantedMinutiaeAreFoundAtAnyContrast(t *testing.T) {
	for _, amplitude := range []float64{100, 8, -100} {
		p, err := Extract(stripes(320, 9, amplitude, planted), 500)
		require.NoError(t, err)
		require.Len(t, p.Minutiae, len(planted))
		for _, m := range p.Minutiae {
			x, y := float64(2*(p.Left+int(m.X))+1), float64(2*(p.Top+int(m.Y))+1)
			var found []spiral
			for _, s := range planted {
				if math.Hypot(s.x-x, s.y-y) < 4 {
					found = append(found, s)
				}
			}
			require.Len(t, found, 1, "minutia %v", m)
			require.Less(t, m.Direction.From(AngleOf(0, float32(-found[0].sign))), 12)
		}
		require.Less(t, p.CellAt(24, 80).Flow.From(0), 8)
	}
}

func TestTheEdgeOfTheSensorIsNoRidge(t *testing.T) {
	gray := stripes(480, 9, 60, planted)
	for i := range gray.Pix {
		switch x := i % 480; {
		case x > 400:
			gray.Pix[i] = 255
		case x > 320:
			gray.Pix[i] = 128
		}
	}
	p, err := Extract(gray, 500)
	require.NoError(t, err)
	require.InDelta(t, 160, p.Left+p.Width, CellSide)
}

func TestHopelessImagesAreRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, gray := range map[string]*image.Gray{
		"white":   drawn(300, func(_, _ float64) float64 { return 255 }),
		"black":   drawn(300, func(_, _ float64) float64 { return 0 }),
		"shading": drawn(300, func(x, y float64) float64 { return (x + y) / 3 }),
		"noise":   drawn(300, func(_, _ float64) float64 { return 256 * random.Float64() }),
		"a pixel": stripes(1, 9, 100, nil),
		"stripes": stripes(300, 9, 100, nil),
	} {
		_, err := Extract(gray, 500)
		require.ErrorIs(t, err, ErrNoRidges, name)
	}
}

// blank is a shaded, noisy sheet. Unless quality is 0, it has been saved as a JPEG.
func blank(t *testing.T, side int, noise, shading float64, quality int) *image.Gray {
	random := rand.New(rand.NewPCG(1, 2))
	gray := drawn(side, func(x, y float64) float64 {
		return min(max(170+shading*(x+y/3)+noise*random.NormFloat64(), 0), 255)
	})
	if quality == 0 {
		return gray
	}
	var file bytes.Buffer
	require.NoError(t, jpeg.Encode(&file, gray, &jpeg.Options{Quality: quality}))
	saved, err := jpeg.Decode(&file)
	require.NoError(t, err)
	return saved.(*image.Gray)
}

func refusal(gray *image.Gray, given int) error {
	dpi, err := Resolution(gray, given, 0)
	if err == nil {
		_, err = Extract(gray, dpi)
	}
	return err
}

func TestNoiseIsNoFingerAtAnyResolution(t *testing.T) {
	for _, noise := range []float64{2, 4, 25} {
		for _, quality := range []int{0, 30, 50} {
			gray := blank(t, 400, noise, 0.05, quality)
			for _, given := range []int{0, 250, 500, 1000} {
				require.ErrorIs(t, refusal(gray, given), ErrNoRidges, "noise %v, quality %d, %d dpi", noise, quality, given)
			}
		}
	}
}

func TestResolution(t *testing.T) {
	const unclear = 0
	for _, c := range []struct {
		side                int
		period              float64
		given, stated, want int
	}{
		{side: 400, period: 9, want: 500},
		{side: 400, period: 6, want: 500},
		{side: 400, period: 13.7, want: 500},
		{side: 400, period: 9, stated: 72, want: 500},
		{side: 400, period: 9, stated: 300, want: 500},
		{side: 400, period: 9, stated: 1000, want: 500},
		{side: 400, period: 10.7, stated: 600, want: 600},
		{side: 400, period: 4.8, stated: 300, want: 300},
		{side: 400, period: 6, stated: 300, want: unclear},
		{side: 400, period: 4.5, want: unclear},
		{side: 400, period: 4.5, given: 250, want: 250},
		{side: 400, period: 9, given: 569, stated: 500, want: 569},
		{side: 400, period: 9, given: 1000, want: 500},
		{side: 700, period: 19, stated: 96, want: 1000},
		{side: 700, period: 19, stated: 500, want: 1000},
		{side: 700, period: 12, want: unclear},
		{side: 700, period: 12, given: 1000, want: 1000},
		{side: 1400, period: 40, want: unclear},
		{side: 700, period: 32, given: 2000, want: 2000},
	} {
		var spirals []spiral
		for _, s := range planted {
			if c.want == unclear { // only a finger is worth asking about
				spirals = append(spirals, spiral{s.x * c.period / 9, s.y * c.period / 9, s.sign})
			}
		}
		got, err := Resolution(stripes(c.side, c.period, 80, spirals), c.given, c.stated)
		require.Equal(t, c.want, got, "%+v", c)
		if c.want == unclear {
			require.ErrorIs(t, err, ErrResolution)
		}
	}
	_, err := Resolution(stripes(400, 9, 0, nil), 500, 0)
	require.ErrorIs(t, err, ErrNoRidges)
}

// Real ridges are no pure wave, and in a fine scan their overtone suits half the resolution.
func TestAFineScanKeepsItsResolution(t *testing.T) {
	gray := drawn(1100, func(x, _ float64) float64 {
		return 128 + 80*math.Cos(2*math.Pi*x/38) + 25*math.Cos(2*math.Pi*x/19)
	})
	for _, claim := range [][2]int{{2000, 0}, {0, 2000}} {
		got, err := Resolution(gray, claim[0], claim[1])
		require.NoError(t, err)
		require.Equal(t, 2000, got)
	}
}

func BenchmarkExtract(b *testing.B) {
	gray := stripes(384, 9, 100, planted)
	for b.Loop() {
		_, _ = Extract(gray, 500)
	}
}
