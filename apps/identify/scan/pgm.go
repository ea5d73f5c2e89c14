package scan

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"io"
	"regexp"
	"strconv"
)

// pgmPattern matches the kind (2 for text, 5 for binary), width, height and greatest level. Comments
// may stand between them. Just one space ends the header, since the first pixel may look like another.
var pgmPattern = regexp.MustCompile(`^P([25])` + pgmNumber + pgmNumber + pgmNumber + `(?:#[^\r\n]*)?\s`)

const (
	pgmNumber        = `(?:\s|#[^\r\n]*[\r\n])+(\d{1,9})`
	longestPGMHeader = 64 << 10
)

type pgm struct {
	isText, endsInCR   bool
	width, height, top int
	raster             []byte
}

func parsePGM(data []byte) (p pgm, ok bool) {
	match := pgmPattern.FindSubmatch(data[:min(len(data), longestPGMHeader)])
	if match == nil {
		return pgm{}, false
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(string(match[i])) // nine digits always parse
		return n
	}
	end := len(match[0])
	return pgm{
		isText: number(1) == 2, endsInCR: data[end-1] == '\r',
		width: number(2), height: number(3), top: number(4), raster: data[end:],
	}, true
}

// beginsPGM wants a whole header, since text may begin with P2 too.
func beginsPGM(data []byte) bool {
	_, ok := parsePGM(data)
	return ok
}

func pgmHeader(data []byte) (header, error) {
	p, _ := parsePGM(data)
	if p.top == 0 || p.top > white {
		return header{}, fmt.Errorf("its greatest level is %d, not from 1 to %d", p.top, white)
	}
	return header{width: p.width, height: p.height}, nil
}

func decodePGM(data []byte) (image.Image, error) {
	p, _ := parsePGM(data)
	levels, err := p.levels()
	if err != nil {
		return nil, err
	}
	bounds := image.Rect(0, 0, p.width, p.height)
	if p.top > 255 {
		deep := image.NewGray16(bounds)
		_, err := binary.Encode(deep.Pix, binary.BigEndian, levels)
		return deep, err
	}
	gray := image.NewGray(bounds)
	for i, level := range levels {
		gray.Pix[i] = uint8(min(int(level), p.top) * 255 / p.top)
	}
	return gray, nil
}

func (p pgm) levels() ([]uint16, error) {
	levels := make([]uint16, p.width*p.height)
	if p.isText {
		return levels, readTextLevels(levels, p.raster)
	}
	size := len(levels)
	if p.top > 255 {
		size *= 2
	}
	if p.endsInCR && len(p.raster) > size && p.raster[0] == '\n' { // a header written on Windows
		p.raster = p.raster[1:]
	}
	switch {
	case len(p.raster) < size:
		return nil, io.ErrUnexpectedEOF
	case p.top > 255:
		_, err := binary.Decode(p.raster, binary.BigEndian, levels)
		return levels, err
	}
	for i := range levels {
		levels[i] = uint16(p.raster[i])
	}
	return levels, nil
}

func readTextLevels(levels []uint16, text []byte) error {
	for line := range bytes.Lines(text) {
		line, _, _ = bytes.Cut(line, []byte("#"))
		for word := range bytes.FieldsSeq(line) {
			level, err := strconv.ParseUint(string(word), 10, 16)
			if err != nil {
				return errors.New("a pixel is not a number from 0 to 65535")
			}
			levels[0] = uint16(level)
			if levels = levels[1:]; len(levels) == 0 {
				return nil
			}
		}
	}
	return io.ErrUnexpectedEOF
}
