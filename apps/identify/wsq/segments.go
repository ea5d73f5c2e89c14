package wsq

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
)

// A marker is the byte 0xff and one of these. All but the end and the restarts begin a
// segment, whose first two bytes are its length.
const (
	endOfImage        = 0xa1
	frameHeader       = 0xa2
	blockHeader       = 0xa3
	transformTable    = 0xa4
	quantisationTable = 0xa5
	huffmanTables     = 0xa6
	restartInterval   = 0xa7
	comment           = 0xa8
	firstRestart      = 0xb0
	lastRestart       = 0xb7
)

// A file is a WSQ file taken apart, with its blocks still coded.
type file struct {
	Header
	mean, scale float32 // a grey level is mean + scale × sample
	filters     *filterBank
	quantiser   *quantiser
	codes       [8]huffmanCode
	blocks      []block
}

// A block is the coded coefficients of one or more subbands.
type block struct {
	code huffmanCode
	data []byte
}

func parse(data []byte) (*file, error) {
	rest, ok := bytes.CutPrefix(data, []byte(Magic))
	if !ok {
		return nil, errors.New("the file does not begin like WSQ")
	}
	f := new(file)
	for {
		offset := len(data) - len(rest)
		switch {
		case len(rest) < 2:
			return nil, errTruncated
		case rest[0] != 0xff:
			return nil, fmt.Errorf("there is no marker at byte %d", offset)
		case rest[1] == 0xff: // fill
			rest = rest[1:]
			continue
		case rest[1] == endOfImage:
			return f, f.checkComplete()
		case len(rest) < 4:
			return nil, errTruncated
		}
		marker, end := rest[1], 2+max(2, int(binary.BigEndian.Uint16(rest[2:])))
		if end > len(rest) {
			return nil, errTruncated
		}
		segment := fields{rest: rest[4:end]}
		rest = rest[end:]
		var coded []byte
		if marker == blockHeader {
			coded, rest = cutCoded(rest)
		}
		err := f.readSegment(marker, &segment, coded)
		if segment.overrun {
			err = errors.New("is too short")
		}
		if err != nil {
			return nil, fmt.Errorf("the segment at byte %d %w", offset, err)
		}
	}
}

// readSegment's errors continue the sentence "the segment …".
func (f *file) readSegment(marker byte, segment *fields, coded []byte) (err error) {
	switch marker {
	case frameHeader:
		segment.take(2) // the scanner's black and white
		f.Height, f.Width = segment.number(2), segment.number(2)
		f.mean, f.scale = segment.decimal(2), segment.decimal(2)
	case transformTable:
		f.filters, err = readFilterBank(segment)
	case quantisationTable:
		f.quantiser = readQuantiser(segment)
	case huffmanTables:
		err = f.readCodes(segment)
	case blockHeader:
		err = f.addBlock(segment.number(1), coded)
	case comment:
		f.readComment(segment.rest)
	case restartInterval: // the restart markers show where they are
	default:
		err = fmt.Errorf("has the unknown marker ff%02x", marker)
	}
	return err
}

func (f *file) readCodes(segment *fields) (err error) {
	for len(segment.rest) > 0 && err == nil {
		table := segment.number(1)
		if table >= len(f.codes) {
			return fmt.Errorf("defines Huffman table %d, but the last is %d", table, len(f.codes)-1)
		}
		f.codes[table], err = readHuffmanCode(segment)
	}
	return err
}

func (f *file) addBlock(table int, coded []byte) error {
	switch {
	case table >= len(f.codes) || f.codes[table].counts == nil:
		return fmt.Errorf("uses Huffman table %d, which is not defined", table)
	case len(f.blocks) == codedSubbands:
		return errors.New("begins more blocks than there are subbands")
	}
	f.blocks = append(f.blocks, block{f.codes[table], coded})
	return nil
}

var ppiLine = regexp.MustCompile(`^PPI[ \t]+(\d{1,5})\b`)

// readComment looks for the resolution in NIST's comment, which has a name and a value on each line.
func (f *file) readComment(text []byte) {
	if !bytes.HasPrefix(text, []byte("NIST_COM")) {
		return
	}
	for line := range bytes.Lines(text) {
		if match := ppiLine.FindSubmatch(line); match != nil {
			f.DPI, _ = strconv.Atoi(string(match[1])) // five digits always parse
		}
	}
}

func (f *file) checkComplete() error {
	switch {
	case f.Width == 0 || f.Height == 0:
		return errors.New("no frame header gives the image's size")
	case f.filters == nil:
		return errors.New("the transform table is missing")
	case f.quantiser == nil:
		return errors.New("the quantisation table is missing")
	}
	return nil
}

func isRestart(marker byte) bool { return firstRestart <= marker && marker <= lastRestart }

// cutCoded splits data where a block ends: at the first marker other than a restart.
// Coded data has a zero after each 0xff that is no marker.
func cutCoded(data []byte) (coded, rest []byte) {
	for i := range len(data) - 1 {
		if data[i] == 0xff && data[i+1] != 0 && !isRestart(data[i+1]) {
			return data[:i], data[i:]
		}
	}
	return data, nil
}

// fields reads a segment's content. Past its end, it gives nothing and sets overrun.
type fields struct {
	rest    []byte
	overrun bool
}

func (f *fields) take(size int) (field []byte) {
	if size > len(f.rest) {
		f.rest, f.overrun = nil, true
		return nil
	}
	field, f.rest = f.rest[:size], f.rest[size:]
	return field
}

func (f *fields) number(size int) (value int) {
	for _, digit := range f.take(size) {
		value = value<<8 | int(digit)
	}
	return value
}

// decimal reads a count of decimal places, and then the digits as a number of size bytes.
func (f *fields) decimal(size int) float32 {
	places := f.number(1)
	return float32(float64(f.number(size)) / math.Pow10(places))
}
