package scan

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"io"
	"slices"

	"golang.org/x/image/bmp"
)

// Offsets in a BMP file.
const (
	bmpPixelsOffset = 10
	bmpInfoSize     = 14
	bmpWidth        = 18
	bmpHeight       = 22
	bmpBits         = 28
	bmpCompression  = 30
	bmpDensity      = 38
	bmpColours      = 46
	bmpHeaderEnd    = 54
)

// beginsBMP also looks at the small number that follows, since text may begin with BM too.
func beginsBMP(data []byte) bool {
	size := fields{data, binary.LittleEndian}.long(bmpInfoSize)
	return bytes.HasPrefix(data, []byte("BM")) && 0 < size && size < 256
}

func bmpHeader(data []byte) (header, error) {
	f := fields{data, binary.LittleEndian}
	if len(data) < bmpHeaderEnd || bmpInfoSize+f.long(bmpInfoSize) < bmpHeaderEnd {
		return header{}, errors.New("its header is cut short, or is that of OS/2")
	}
	height := int(int32(f.long(bmpHeight))) // negative if the top row comes first
	return header{width: f.long(bmpWidth), height: max(height, -height), dpi: fromPerMetre(f.long(bmpDensity))}, nil
}

// decodeBMP first undoes run-length coding, which ImageMagick uses by default and the library does not know.
func decodeBMP(data []byte) (image.Image, error) {
	const runsOf8Bits, runsOf4Bits = 1, 2
	f := fields{data, binary.LittleEndian}
	bits, compression, start := f.short(bmpBits), f.long(bmpCompression), f.long(bmpPixelsOffset)
	hasRuns := compression == runsOf8Bits && bits == 8 || compression == runsOf4Bits && bits == 4
	if !hasRuns || start < bmpHeaderEnd || start > len(data) {
		return bmp.Decode(bytes.NewReader(data))
	}
	h, _ := bmpHeader(data) // it has passed already
	rows := image.NewGray(image.Rect(0, 0, (h.width+3)&^3, h.height))
	if err := expandRuns(rows, data[start:], bits); err != nil {
		return nil, err
	}
	plain := slices.Concat(data[:start], rows.Pix)
	f.order.PutUint16(plain[bmpBits:], 8)
	f.order.PutUint32(plain[bmpCompression:], 0)
	if f.long(bmpColours) == 0 {
		f.order.PutUint32(plain[bmpColours:], 1<<bits)
	}
	return bmp.Decode(bytes.NewReader(plain))
}

// expandRuns writes a byte for each pixel, and drops those outside rows. The code is pairs of bytes:
// a count and what to repeat, or 0 and a command.
func expandRuns(rows *image.Gray, code []byte, bits int) error {
	const endOfRow, endOfImage, move = 0, 1, 2
	x, y, width, height := 0, 0, rows.Rect.Dx(), rows.Rect.Dy()
	paint := func(count int, source []byte) {
		for i := range min(count, width-x) {
			packed := source[i*bits/8%len(source)]
			rows.Pix[y*width+x+i] = packed << (i * bits % 8) >> (8 - bits)
		}
		x += count
	}
	for len(code) >= 2 && y < height {
		count, command, size := int(code[0]), int(code[1]), 2
		if count == 0 && command == move {
			size += 2
		} else if count == 0 && command > move { // that many pixels, padded to 16 bits
			size += (command*bits + 15) / 16 * 2
		}
		switch {
		case size > len(code):
			return io.ErrUnexpectedEOF
		case count > 0:
			paint(count, code[1:2])
		case command == endOfRow:
			x, y = 0, y+1
		case command == endOfImage:
			return nil
		case command == move:
			x, y = x+int(code[2]), y+int(code[3])
		default:
			paint(command, code[2:size])
		}
		code = code[size:]
	}
	if y < height {
		return io.ErrUnexpectedEOF
	}
	return nil
}
