package main

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"

	"gonum.org/v1/gonum/mat"
)

// writePNG draws the plate from black at 0, through red and yellow, to white at its hottest.
func writePNG(path string, plate *mat.Dense) error {
	glow := make(color.Palette, 256)
	for i := range glow {
		channel := func(from int) uint8 { return uint8(min(max(3*i-from, 0), 255)) }
		glow[i] = color.RGBA{channel(0), channel(255), channel(510), 255}
	}
	rows, cols := plate.Dims()
	picture := image.NewPaletted(image.Rect(0, 0, cols, rows), glow)
	if hottest := mat.Max(plate); hottest > 0 {
		for i, temperature := range plate.RawMatrix().Data {
			picture.Pix[i] = uint8(255 * (temperature / hottest))
		}
	}
	var file bytes.Buffer
	if err := png.Encode(&file, picture); err != nil {
		return err
	}
	if err := os.WriteFile(path, file.Bytes(), 0o666); err != nil {
		return fmt.Errorf("writing the picture: %w; choose another --out", err)
	}
	return nil
}
