package scan

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"
)

var bounds = image.Rect(0, 0, 256, 8)

type canvas interface {
	image.Image
	Set(x, y int, c color.Color)
}

// ramp paints column x in the colour that stands for grey level x.
func ramp(m canvas, shade func(level uint8) color.Color) image.Image {
	for i := range bounds.Dx() * bounds.Dy() {
		m.Set(i%256, i/256, shade(uint8(i)))
	}
	return m
}

func grey(level uint8) color.Color { return color.Gray{level} }

var plain = ramp(image.NewGray(bounds), grey).(*image.Gray)

type encoder func(io.Writer, image.Image) error

func encodeTIFF(w io.Writer, m image.Image) error {
	return tiff.Encode(w, m, &tiff.Options{Compression: tiff.Deflate})
}

func encodeJPEG(w io.Writer, m image.Image) error {
	return jpeg.Encode(w, m, &jpeg.Options{Quality: 100})
}

func encoded(t testing.TB, encode encoder, m image.Image) []byte {
	t.Helper()
	var file bytes.Buffer
	require.NoError(t, encode(&file, m))
	return file.Bytes()
}

func TestEveryKindOfImageGivesTheSameGreys(t *testing.T) {
	var palette color.Palette
	for level := range 256 {
		palette = append(palette, grey(uint8(255-level)))
	}
	colour := ramp(image.NewRGBA(bounds), grey)
	twelveBits := ramp(image.NewGray16(bounds), func(level uint8) color.Color { return color.Gray16{uint16(level) << 4} })
	inkOnGlass := ramp(image.NewNRGBA(bounds), func(level uint8) color.Color { return color.NRGBA{A: 255 - level} })
	for name, file := range map[string][]byte{
		"png":          encoded(t, png.Encode, plain),
		"png colour":   encoded(t, png.Encode, colour),
		"png alpha":    encoded(t, png.Encode, inkOnGlass),
		"png 12 bits":  encoded(t, png.Encode, twelveBits),
		"tiff":         encoded(t, encodeTIFF, plain),
		"tiff 12 bits": encoded(t, encodeTIFF, twelveBits),
		"tiff palette": encoded(t, encodeTIFF, ramp(image.NewPaletted(bounds, palette), grey)),
		"bmp":          encoded(t, bmp.Encode, plain),
		"bmp colour":   encoded(t, bmp.Encode, colour),
		"jpeg":         encoded(t, encodeJPEG, plain),
		"jpeg colour":  encoded(t, encodeJPEG, colour),
	} {
		require.True(t, IsImage(file), name)
		got, err := Decode(file)
		require.NoError(t, err, name)
		require.InDeltaSlice(t, plain.Pix, got.Gray.Pix, 1, name)
	}
}

const pngHeaderEnd = 33

func pngChunk(kind string, content ...byte) []byte {
	body := append([]byte(kind), content...)
	chunk := append(binary.BigEndian.AppendUint32(nil, uint32(len(content))), body...)
	return binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(body))
}

func TestStatedResolution(t *testing.T) {
	withPNG := slices.Insert(encoded(t, png.Encode, plain), pngHeaderEnd, pngChunk("pHYs", 0, 0, 0x4c, 0xe5, 0, 0, 0x4c, 0xe5, 1)...)
	withBMP := encoded(t, bmp.Encode, plain)
	binary.LittleEndian.PutUint32(withBMP[38:], 39370)
	withJPEG := slices.Insert(encoded(t, encodeJPEG, plain), 2, []byte("\xff\xe0\x00\x10JFIF\x00\x01\x01\x02\x00\xec\x00\xec\x00\x00")...)
	for want, file := range map[int][]byte{
		0: encoded(t, png.Encode, plain), 500: withPNG, 1000: withBMP, 599: withJPEG, 72: encoded(t, encodeTIFF, plain),
	} {
		got, err := Decode(file)
		require.NoError(t, err)
		require.Equal(t, want, got.DPI)
	}
}

func TestBadImagesAreRefusedWithTheCause(t *testing.T) {
	whole := encoded(t, png.Encode, plain)
	headerOnly := slices.Concat(whole[:8], pngChunk("IHDR", 0, 0, 0x80, 0, 0, 0, 0x80, 0, 8, 0, 0, 0, 0))
	for cause, file := range map[string][]byte{
		"empty":                        nil,
		"not a TIFF, PNG, BMP or JPEG": []byte("name,passport\n"),
		"png image is damaged":         whole[:len(whole)-30],
		"32768 × 32768 pixels":         headerOnly,
	} {
		_, err := Decode(file)
		require.ErrorContains(t, err, cause)
	}
}

func TestReadFileRefusals(t *testing.T) {
	path := filepath.Join(t.TempDir(), "print.tif")
	_, err := ReadFile(path)
	require.ErrorIs(t, err, os.ErrNotExist)

	require.NoError(t, os.WriteFile(path, nil, 0o600))
	require.NoError(t, os.Truncate(path, MaxBytes+1))
	_, err = ReadFile(path)
	require.ErrorContains(t, err, "limit of 64 MiB")
}

func FuzzStatedDPI(f *testing.F) {
	f.Add("png", encoded(f, png.Encode, plain))
	f.Add("tiff", encoded(f, encodeTIFF, plain))
	f.Add("tiff", []byte("MM\x00*\xff\xff\xff\xff"))
	f.Add("bmp", []byte("BM"))
	f.Add("jpeg", []byte("......JFIF"))
	f.Fuzz(func(t *testing.T, format string, data []byte) {
		require.GreaterOrEqual(t, statedDPI(format, data), 0)
	})
}
