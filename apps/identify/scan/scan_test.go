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

	"github.com/tutti-mpi/tutti/apps/identify/wsq/wsqtest"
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

func encodeWSQ(comment string) []byte {
	tall := image.NewGray(image.Rect(0, 0, 256, 32))
	copy(tall.Pix, bytes.Repeat(plain.Pix, 4))
	return wsqtest.Encode(tall, wsqtest.Options{Filters: wsqtest.Filters5x3, BinWidth: 0.1, Comment: comment})
}

// ramps returns the ramp in every form that keeps its 256 levels.
func ramps(t testing.TB) map[string][]byte {
	var palette color.Palette
	for level := range 256 {
		palette = append(palette, grey(uint8(255-level)))
	}
	colour := ramp(image.NewRGBA(bounds), grey)
	twelveBits := ramp(image.NewGray16(bounds), func(level uint8) color.Color { return color.Gray16{uint16(level) << 4} })
	inkOnGlass := ramp(image.NewNRGBA(bounds), func(level uint8) color.Color { return color.NRGBA{A: 255 - level} })
	whiteOnGlass := ramp(image.NewNRGBA(bounds), func(level uint8) color.Color { return color.NRGBA{255, 255, 255, level} })
	return map[string][]byte{
		"png":           encoded(t, png.Encode, plain),
		"png colour":    encoded(t, png.Encode, colour),
		"png alpha":     encoded(t, png.Encode, inkOnGlass),
		"png white ink": encoded(t, png.Encode, whiteOnGlass),
		"png 12 bits":   encoded(t, png.Encode, twelveBits),
		"tiff":          encoded(t, encodeTIFF, plain),
		"tiff 12 bits":  encoded(t, encodeTIFF, twelveBits),
		"tiff alpha":    encoded(t, encodeTIFF, inkOnGlass),
		"tiff palette":  encoded(t, encodeTIFF, ramp(image.NewPaletted(bounds, palette), grey)),
		"bmp":           encoded(t, bmp.Encode, plain),
		"bmp colour":    encoded(t, bmp.Encode, colour),
		"jpeg":          encoded(t, encodeJPEG, plain),
		"jpeg colour":   encoded(t, encodeJPEG, colour),
		"pgm":           append([]byte("P5\n256 8\n255\n"), plain.Pix...),
		"pgm 12 bits":   append([]byte("P5\n256 8\n65535\n"), twelveBits.(*image.Gray16).Pix...),
		"wsq":           encodeWSQ(""),
	}
}

func TestEveryKindOfImageGivesTheSameGreys(t *testing.T) {
	for name, file := range ramps(t) {
		require.True(t, IsImage(file), name)
		got, err := Decode(file)
		require.NoError(t, err, name)
		require.InDeltaSlice(t, plain.Pix, got.Gray.Pix[:len(plain.Pix)], 1, name)
	}
}

func TestHalfAFileIsRefused(t *testing.T) {
	for name, file := range ramps(t) {
		_, err := Decode(file[:len(file)/2])
		require.ErrorContains(t, err, "is damaged", name)
	}
}

func TestTextIsNoImage(t *testing.T) {
	for _, text := range []string{"BMI of each person,height,weight\n", "P2 is the second print\n", "II. Notes\n", ""} {
		require.False(t, IsImage([]byte(text)), text)
	}
}

const pngHeaderEnd = 33

func pngChunk(kind string, content ...byte) []byte {
	body := append([]byte(kind), content...)
	chunk := append(binary.BigEndian.AppendUint32(nil, uint32(len(content))), body...)
	return binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(body))
}

func withExif(t testing.TB, extra tags) []byte {
	exif := append([]byte("Exif\x00\x00"), tiffFile(nil, extra)...)
	return slices.Insert(encoded(t, encodeJPEG, plain), 2, append([]byte{0xff, 0xe1, 0, byte(2 + len(exif))}, exif...)...)
}

func TestAMirroredJPEGIsTurnedOver(t *testing.T) {
	for orientation, first := range map[uint16]uint8{1: 0, 2: 255, 6: 0, 7: 255} {
		got, err := Decode(withExif(t, tags{orientationTag: {orientation}}))
		require.NoError(t, err)
		require.InDelta(t, first, got.Gray.Pix[0], 1)
	}
}

func TestStatedResolution(t *testing.T) {
	withPNG := slices.Insert(encoded(t, png.Encode, plain), pngHeaderEnd, pngChunk("pHYs", 0, 0, 0x4c, 0xe5, 0, 0, 0x4c, 0xe5, 1)...)
	withBMP := encoded(t, bmp.Encode, plain)
	binary.LittleEndian.PutUint32(withBMP[38:], 39370)
	withJPEG := slices.Insert(encoded(t, encodeJPEG, plain), 2, []byte("\xff\xe0\x00\x10JFIF\x00\x01\x01\x02\x00\xec\x00\xec\x00\x00")...)
	exif := withExif(t, tags{resolutionTag: {0, 600, 0, 1}})
	for want, file := range map[int][]byte{
		600: exif, 512: encodeWSQ("NIST_COM 2\nPPI 512"),
		0: encoded(t, png.Encode, plain), 500: withPNG, 1000: withBMP, 599: withJPEG, 72: encoded(t, encodeTIFF, plain),
	} {
		got, err := Decode(file)
		require.NoError(t, err)
		require.Equal(t, want, got.DPI)
	}
}

func TestBadImagesAreRefusedWithTheCause(t *testing.T) {
	for cause, file := range map[string][]byte{
		"empty":                                  nil,
		"not a TIFF, PNG, BMP, JPEG, PGM or WSQ": []byte("name,passport\n"),
		"has no pixels":                          []byte("P5 0 7 255 "),
		"greatest level is 0":                    []byte("P5 1 1 0 x"),
		"a pixel is not a number":                []byte("P2 1 1 255 -1"),
		"compression value 7":                    tiffFile([]byte{1, 2, 3, 4}, tags{compressionTag: {7}}),
		"WSQ image is damaged or of an unsupported kind (the file is cut short)": encodeWSQ("")[:100],
	} {
		_, err := Decode(file)
		require.ErrorContains(t, err, cause)
	}
}

// None of these files has the pixels that it claims, so a decoder would report damage instead.
func TestALargeImageIsRefusedBeforeItIsDecoded(t *testing.T) {
	patched := func(file []byte, marker string, offset int, patch ...byte) []byte {
		copy(file[bytes.Index(file, []byte(marker))+offset:], patch)
		return file
	}
	for name, file := range map[string][]byte{
		"png":         append([]byte(pngSignature), pngChunk("IHDR", 0, 0, 0x10, 1, 0, 0, 0, 8, 8, 0, 0, 0, 0)...),
		"tiff":        tiffFile(nil, tags{widthTag: {4097}, heightTag: {8}}),
		"tiff 4 bits": tiffFile(nil, tags{widthTag: {4097}, heightTag: {8}, bitsTag: {4}}),
		"bmp":         patched(encoded(t, bmp.Encode, plain), "BM", bmpWidth, 1, 0x10),
		"jpeg":        patched(encoded(t, encodeJPEG, plain), "\xff\xc0", 7, 0x10, 1),
		"pgm":         []byte("P5 4097 8 255 "),
		"wsq":         patched(encodeWSQ(""), "\xff\xa2", 6, 0, 8, 0x10, 1),
	} {
		_, err := Decode(file)
		require.ErrorContains(t, err, "4097 × 8 pixels, over the limit of 4096 a side", name)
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

func FuzzDecode(f *testing.F) {
	for _, file := range ramps(f) {
		f.Add(file)
	}
	for _, example := range examples() {
		f.Add(example.file)
	}
	f.Add(withExif(f, tags{orientationTag: {2}}))
	f.Fuzz(func(t *testing.T, file []byte) {
		got, err := Decode(file)
		if err != nil {
			return
		}
		require.GreaterOrEqual(t, got.DPI, 0)
		require.False(t, got.Gray.Rect.Empty())
		require.True(t, got.Gray.Rect.In(image.Rect(0, 0, MaxSide, MaxSide)))
	})
}
