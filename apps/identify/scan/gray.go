package scan

import (
	"image"
	"image/color"
	"slices"
)

// white is the greatest level of 16 bits.
const white = 0xffff

// toGray keeps the levels of an 8-bit image. It stretches those of a deeper one to the full
// range, because scanners often use only 10 or 12 of the 16 bits.
func toGray(decoded image.Image) *image.Gray {
	if gray, ok := decoded.(*image.Gray); ok {
		return gray
	}
	levels := onPaper(decoded, white)
	darkest, brightest := int(slices.Min(levels)), int(slices.Max(levels))
	if darkest >= white-1 { // white ink on glass
		levels = onPaper(decoded, 0)
		darkest, brightest = int(slices.Min(levels)), int(slices.Max(levels))
	}
	switch decoded.(type) {
	case *image.Gray16, *image.RGBA64, *image.NRGBA64:
	default:
		darkest, brightest = 0, white
	}
	// Stretching further would only make a blank page's noise look like ink.
	span := max(brightest-darkest, 255)
	gray := image.NewGray(decoded.Bounds())
	for i, level := range levels {
		gray.Pix[i] = uint8(((int(level)-darkest)*255 + span/2) / span)
	}
	return gray
}

// onPaper returns the levels of an image that lies on paper of the given level.
func onPaper(decoded image.Image, paper int) []uint16 {
	colours, size := decoded.(image.RGBA64Image), decoded.Bounds().Size() // as all of package image's types are
	levels := make([]uint16, 0, size.X*size.Y)
	for y := range size.Y {
		for x := range size.X {
			c := colours.RGBA64At(x, y)
			levels = append(levels, uint16(min(luma(c)+paper*(white-int(c.A))/white, white)))
		}
	}
	return levels
}

// luma weighs the primaries as ITU-R BT.601 does.
func luma(c color.RGBA64) int { return (299*int(c.R) + 587*int(c.G) + 114*int(c.B) + 500) / 1000 }

func mirror(gray *image.Gray) {
	for y := range gray.Rect.Dy() {
		slices.Reverse(gray.Pix[y*gray.Stride:][:gray.Rect.Dx()])
	}
}
