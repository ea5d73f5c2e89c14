package scan

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"image"
	"image/jpeg"
	"image/png"
	"slices"

	"github.com/tutti-mpi/tutti/apps/identify/wsq"
)

// Formats lists what Decode reads, for use in a sentence.
const Formats = "TIFF, PNG, BMP, JPEG, PGM or WSQ"

// A format is a kind of image file. The registry of package image is not used, since what it
// accepts depends on what the rest of the program imports.
type format struct {
	name   string
	begins func(data []byte) bool
	header func(data []byte) (header, error)
	decode func(data []byte) (image.Image, error) // called only if the header's size is within bounds
}

var formats = []format{
	{"TIFF", prefix("II*\x00", "MM\x00*"), tiffHeader, decodeTIFF},
	{"PNG", prefix(pngSignature), pngHeader, func(data []byte) (image.Image, error) { return png.Decode(bytes.NewReader(data)) }},
	{"BMP", beginsBMP, bmpHeader, decodeBMP},
	{"JPEG", prefix("\xff\xd8"), jpegHeader, func(data []byte) (image.Image, error) { return jpeg.Decode(bytes.NewReader(data)) }},
	{"PGM", beginsPGM, pgmHeader, decodePGM},
	{"WSQ", prefix(wsq.Magic), wsqHeader, func(data []byte) (image.Image, error) { return wsq.Decode(data) }},
}

func formatOf(data []byte) *format {
	for i, f := range formats {
		if f.begins(data) {
			return &formats[i]
		}
	}
	return nil
}

func prefix(choices ...string) func([]byte) bool {
	return func(data []byte) bool {
		return slices.ContainsFunc(choices, func(choice string) bool { return bytes.HasPrefix(data, []byte(choice)) })
	}
}

const pngSignature = "\x89PNG\r\n\x1a\n"

func pngHeader(data []byte) (header, error) {
	const framing, metres = 12, 1
	h, err := librarySize(png.DecodeConfig, data)
	f := fields{data, binary.BigEndian}
	for chunk := len(pngSignature); chunk < len(data); chunk += framing + f.long(chunk) {
		if string(f.at(chunk+4)) == "pHYs" && f.at(chunk + 16)[0] == metres {
			h.dpi = fromPerMetre(f.long(chunk + 8))
		}
	}
	return h, err
}

func jpegHeader(data []byte) (header, error) {
	const startOfScan = 0xffda
	h, err := librarySize(jpeg.DecodeConfig, data)
	f := fields{data, binary.BigEndian}
	var exif directory
	for segment := 2; f.at(segment)[0] == 0xff && f.short(segment) != startOfScan; segment += 2 + f.short(segment+2) {
		if content := f.from(segment + 4); bytes.HasPrefix(content, []byte("JFIF\x00")) {
			h.dpi = cmp.Or(perInch(float64(f.short(segment+12)), int(f.at(segment + 11)[0])), h.dpi)
		} else if tags, ok := bytes.CutPrefix(content, []byte("Exif\x00\x00")); ok && exif.data == nil {
			exif = readDirectory(tags)
			h.dpi, h.mirrored = cmp.Or(h.dpi, exif.dpi()), exif.mirrored()
		}
	}
	return h, err
}

func wsqHeader(data []byte) (header, error) {
	h, err := wsq.ReadHeader(data)
	return header{width: h.Width, height: h.Height, dpi: float64(h.DPI)}, err
}
