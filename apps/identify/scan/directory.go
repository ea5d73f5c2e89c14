package scan

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// The tags of TIFF, which Exif shares.
const (
	widthTag        = 256
	heightTag       = 257
	bitsTag         = 258
	photometricTag  = 262
	orientationTag  = 274
	resolutionTag   = 282
	unitTag         = 296
	predictorTag    = 317
	colourMapTag    = 320
	tileWidthTag    = 322
	extraSamplesTag = 338
)

const (
	shortType, longType = 3, 4
	entryBytes          = 12
)

// A directory holds the tags of a TIFF file's first image. An entry is a tag, a type,
// a count, and either the values or, if they exceed four bytes, their offset.
type directory struct {
	fields
	entries map[int]int // offsets by tag
}

func readDirectory(data []byte) directory {
	d := directory{fields{data, binary.BigEndian}, make(map[int]int)}
	if bytes.HasPrefix(data, []byte("II")) {
		d.order = binary.LittleEndian
	}
	start := d.long(4)
	for i := range d.short(start) {
		entry := start + 2 + i*entryBytes
		d.entries[d.short(entry)] = entry
	}
	return d
}

func (d directory) count(tag int) int {
	if entry, ok := d.entries[tag]; ok {
		return d.long(entry + 4)
	}
	return 0
}

// value returns the i-th whole number of a tag, or 0.
func (d directory) value(tag, i int) int {
	if i >= d.count(tag) {
		return 0
	}
	entry, size, read := d.entries[tag], 4, d.long
	if d.short(entry+2) == shortType {
		size, read = 2, d.short
	}
	if size*d.count(tag) > 4 {
		return read(d.long(entry+8) + i*size)
	}
	return read(entry + 8 + i*size)
}

// set gives a tag one value, if the file has it.
func (d directory) set(tag, value int) {
	if entry, ok := d.entries[tag]; ok && entry+entryBytes <= len(d.data) {
		d.order.PutUint16(d.data[entry+2:], longType)
		d.order.PutUint32(d.data[entry+4:], 1)
		d.order.PutUint32(d.data[entry+8:], uint32(value))
	}
}

func (d directory) dpi() float64 {
	if d.count(resolutionTag) == 0 {
		return 0
	}
	fraction, unit := d.long(d.entries[resolutionTag]+8), inch
	if d.count(unitTag) > 0 {
		unit = d.value(unitTag, 0) - 1
	}
	return perInch(float64(d.long(fraction))/float64(max(d.long(fraction+4), 1)), unit)
}

// mirrored ignores the orientations that only turn the image, since a turned print still matches.
func (d directory) mirrored() bool {
	return slices.Contains([]int{2, 4, 5, 7}, d.value(orientationTag, 0))
}
