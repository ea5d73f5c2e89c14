package synthetic

import (
	"image"
	"math"
	"math/rand/v2"

	"github.com/tutti-mpi/tutti/apps/identify/raster"
)

// DPI is the resolution of an impression.
const DPI = 500

const width, height = 352, 416

// An Impression is one touch of a finger on a scanner.
type Impression struct {
	Image *image.Gray

	sin, cos     float32
	x, y         float32 // the place on the skin that touches the scanner's centre
	pullX, pullY raster.Image
}

// Impression returns the finger's nth touch. Each is placed, turned, stretched and
// pressed differently, and has its own creases and grain.
func (f *Finger) Impression(n int) *Impression {
	random := rand.New(rand.NewPCG(f.seed, uint64(n)+1))
	sin, cos := math.Sincos(between(random, -0.3, 0.3))
	m := &Impression{
		Image: image.NewGray(image.Rect(0, 0, width, height)),
		sin:   float32(sin), cos: float32(cos),
		x:     float32(f.skin.Width/2) + float32(between(random, -40, 40)),
		y:     float32(f.skin.Height/2) + float32(between(random, -45, 45)),
		pullX: noise(random, width, height, 150), pullY: noise(random, width, height, 150),
	}
	contact := newContact(random)
	blotches, grain := noise(random, width, height, 45), noise(random, width, height, 3)
	pressure, roughness := float32(between(random, -0.35, 0.45)), float32(between(random, 0.2, 0.6))
	for y := range height {
		for x := range width {
			touch := contact.At(x, y)
			ink := f.skin.Sample(m.Source(x, y)) + pressure + 0.3*blotches.At(x, y) + roughness*grain.At(x, y)
			ink = touch * min(max(0.5+0.8*(ink+touch-1), 0), 1)
			m.Image.Pix[y*width+x] = uint8(232 - 200*ink + 12*random.Float32())
		}
	}
	return m
}

// Source returns the place on the finger that pixel (x, y) shows.
func (m *Impression) Source(x, y int) (skinX, skinY float32) {
	const stretch = 3.5 // pixels
	dx, dy := float32(x-width/2)+stretch*m.pullX.At(x, y), float32(y-height/2)+stretch*m.pullY.At(x, y)
	return m.x + m.cos*dx - m.sin*dy, m.y + m.sin*dx + m.cos*dy
}

// newContact returns how firmly each pixel touches: an oval with a soft rim, cut by creases.
func newContact(random *rand.Rand) raster.Image {
	across, down := float32(between(random, 120, 165)), float32(between(random, 155, 205))
	contact := raster.Of(width, height, func(x, y int) float32 {
		dx, dy := float32(x-width/2)/across, float32(y-height/2)/down
		return min(max(5*(1-dx*dx-dy*dy), 0), 1)
	})
	for range random.IntN(6) {
		x, y := between(random, 0, width), between(random, 0, height)
		sin, cos := math.Sincos(0.7 * random.NormFloat64())
		for step := range 40 + random.IntN(120) {
			corner := image.Pt(int(x+float64(step)*cos), int(y+float64(step)*sin))
			for i := range 9 {
				if p := corner.Add(image.Pt(i%3, i/3)); p.In(image.Rect(0, 0, width, height)) {
					contact.Row(p.Y)[p.X] *= 0.6
				}
			}
		}
	}
	return contact
}
