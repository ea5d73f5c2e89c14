package scan

import (
	"bytes"
	"encoding/binary"
	"image"
	"io"
)

// A header is what a file says of its image. The libraries report only the size.
type header struct {
	width, height int
	dpi           float64 // 0 if it is not stated
	mirrored      bool    // viewers are to show the pixels' mirror image
}

func librarySize(decodeConfig func(io.Reader) (image.Config, error), data []byte) (header, error) {
	config, err := decodeConfig(bytes.NewReader(data))
	return header{width: config.Width, height: config.Height}, err
}

// fields reads numbers at any offset; beyond the end they are 0.
type fields struct {
	data  []byte
	order binary.ByteOrder
}

func (f fields) from(offset int) []byte { return f.data[min(offset, len(f.data)):] }

func (f fields) at(offset int) []byte {
	field := make([]byte, 4)
	copy(field, f.from(offset))
	return field
}

func (f fields) short(offset int) int { return int(f.order.Uint16(f.at(offset))) }
func (f fields) long(offset int) int  { return int(f.order.Uint32(f.at(offset))) }

// Units of length, as JFIF numbers them. TIFF's numbers are one higher.
const (
	inch       = 1
	centimetre = 2
)

func perInch(density float64, unit int) float64 {
	switch unit {
	case inch:
		return density
	case centimetre:
		return density * 2.54
	}
	return 0
}

func fromPerMetre(density int) float64 { return perInch(float64(density)/100, centimetre) }
