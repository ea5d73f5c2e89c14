package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/image/bmp"
	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
	"golang.org/x/image/tiff"

	"github.com/tutti-mpi/tutti/apps/identify/wsq/wsqtest"
)

func recoloured(dst draw.Image, src *image.Gray, shade func(level uint8) color.Color) image.Image {
	for i, level := range src.Pix {
		dst.Set(i%src.Stride, i/src.Stride, shade(level))
	}
	return dst
}

// transformed returns src enlarged and turned, in the middle of a white square.
func transformed(src *image.Gray, zoom, degrees float64) *image.Gray {
	width, height := float64(src.Rect.Dx()), float64(src.Rect.Dy())
	side := zoom * math.Hypot(width, height)
	dst := image.NewGray(image.Rect(0, 0, int(side), int(side)))
	draw.Draw(dst, dst.Rect, image.White, image.Point{}, draw.Src)
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	sin, cos = zoom*sin, zoom*cos
	draw.ApproxBiLinear.Transform(dst, f64.Aff3{
		cos, -sin, (side - cos*width + sin*height) / 2,
		sin, cos, (side - sin*width - cos*height) / 2,
	}, src, src.Rect, draw.Src, nil)
	return dst
}

// forms returns one print as people have it. No name has an extension.
func forms(t *testing.T, gray *image.Gray) map[string][]byte {
	t.Helper()
	written := func(write func(*bytes.Buffer) error) []byte {
		var file bytes.Buffer
		require.NoError(t, write(&file))
		return file.Bytes()
	}
	asPNG := func(m image.Image) []byte {
		return written(func(w *bytes.Buffer) error { return (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(w, m) })
	}
	asTIFF := func(m image.Image) []byte { // always tagged 72 dpi
		return written(func(w *bytes.Buffer) error { return tiff.Encode(w, m, nil) })
	}
	bmp96 := written(func(w *bytes.Buffer) error { return bmp.Encode(w, gray) })
	binary.LittleEndian.PutUint32(bmp96[38:], 3780)
	blueInk := recoloured(image.NewRGBA(gray.Rect), gray, func(l uint8) color.Color { return color.RGBA{l, l, 200, 255} })
	return map[string][]byte{
		"tiff tagged 72 dpi": asTIFF(gray),
		"bmp tagged 96 dpi":  bmp96,
		"jpeg in colour":     written(func(w *bytes.Buffer) error { return jpeg.Encode(w, blueInk, nil) }),
		"pgm":                fmt.Appendf(nil, "P5 %d %d 255\n%s", gray.Rect.Dx(), gray.Rect.Dy(), gray.Pix),
		"wsq":                wsqtest.Encode(gray, wsqtest.Options{Filters: wsqtest.Filters5x3, BinWidth: 4}),
		"two colours": asTIFF(recoloured(image.NewPaletted(gray.Rect, color.Palette{color.White, color.Black}), gray,
			func(l uint8) color.Color { return color.Gray{l} })),
		"alpha":    asPNG(recoloured(image.NewNRGBA(gray.Rect), gray, func(l uint8) color.Color { return color.NRGBA{A: 255 - l} })),
		"12 bits":  asPNG(recoloured(image.NewGray16(gray.Rect), gray, func(l uint8) color.Color { return color.Gray16{uint16(l) << 4} })),
		"inverted": asPNG(recoloured(image.NewGray(gray.Rect), gray, func(l uint8) color.Color { return color.Gray{255 - l} })),
		"turned":   asPNG(transformed(gray, 1, 143)),
		"1000 dpi": asTIFF(transformed(gray, 2, 0)),
	}
}

func TestEveryFormFindsTheSameFinger(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under the race detector")
	}
	enterOffice(t)
	files := forms(t, impressions()["probe.png"])
	require.NoError(t, os.Mkdir("forms", 0o700))
	args := []string{"search", "--json", "--gallery", "known"}
	for name, file := range files {
		args = append(args, filepath.Join("forms", name))
		require.NoError(t, os.WriteFile(args[len(args)-1], file, 0o600))
	}
	r := identify(t, 2, args...)
	require.Empty(t, r.stderr)
	require.Len(t, r.answers(t), len(files))
	for _, answer := range r.answers(t) {
		require.True(t, answer.Match, answer.Probe)
		require.Equal(t, "ada", answer.Candidates[0].ID, answer.Probe)
	}

	r = identify(t, 2, "search", "--json", "--top", "0", "--gallery", "forms", "known/ada.png")
	require.Empty(t, r.stderr)
	answer := r.answers(t)[0]
	var found []string
	for _, candidate := range answer.Candidates {
		require.Greater(t, candidate.Score, answer.Threshold, candidate.ID)
		found = append(found, candidate.ID)
	}
	require.ElementsMatch(t, slices.Collect(maps.Keys(files)), found)
}
