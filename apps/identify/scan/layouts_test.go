package scan

import (
	"encoding/binary"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

const compressionTag, stripOffsetsTag, stripBytesTag = 259, 273, 279

type tags map[int][]uint16

// tiffFile returns a big-endian file of one strip, by default of 2 × 2 pixels of 8-bit grey.
func tiffFile(strip []byte, extra tags) []byte {
	all := tags{
		widthTag: {2}, heightTag: {2}, bitsTag: {8}, photometricTag: {blackIsZero},
		stripOffsetsTag: {8}, stripBytesTag: {uint16(len(strip))},
	}
	maps.Copy(all, extra)
	order := binary.BigEndian
	body, entries := strip, order.AppendUint16(nil, uint16(len(all)))
	for _, tag := range slices.Sorted(maps.Keys(all)) {
		values, _ := binary.Append(nil, order, all[tag])
		if len(values) > 4 {
			body, values = slices.Concat(body, values), order.AppendUint32(nil, uint32(8+len(body)))
		}
		entries, _ = binary.Append(entries, order, []uint16{uint16(tag), shortType, 0, uint16(len(all[tag]))})
		entries = append(entries, append(values, 0, 0)[:4]...)
	}
	return slices.Concat(order.AppendUint32([]byte("MM\x00*"), uint32(8+len(body))), body, entries, make([]byte, 4))
}

// runsFile returns a BMP file of 5 × 2 pixels whose colour i is the grey 10 × i.
func runsFile(bits uint32, runs ...byte) []byte {
	const colours = 16
	file, _ := binary.Append([]byte("BM"), binary.LittleEndian,
		[]uint32{0, 0, bmpHeaderEnd + 4*colours, 40, 5, 2, bits<<16 | 1, 8 / bits, 0, 0, 0, colours, 0})
	for i := range byte(colours) {
		file = append(file, 10*i, 10*i, 10*i, 0)
	}
	return append(file, runs...)
}

type example struct{ file, want []byte }

// examples are the layouts that no library at hand writes.
func examples() map[string]example {
	steps, corners := []byte{0, 85, 170, 255}, []byte{255, 0, 0, 255}
	greys := []uint16{0xffff, 0xaaaa, 0x5555, 0}
	sixteen := slices.Concat(greys, make([]uint16, 12))
	alpha := tags{bitsTag: {8, 8}, extraSamplesTag: {plainAlpha}}
	with := func(base tags, tag int, values ...uint16) tags {
		all := maps.Clone(base)
		all[tag] = values
		return all
	}
	return map[string]example{
		"tiff raw":      {tiffFile(steps, nil), steps},
		"tiff PackBits": {tiffFile([]byte{0xff, 7, 1, 8, 9}, tags{compressionTag: {32773}}), []byte{7, 7, 8, 9}},
		// The 9-bit codes are clear, 7, 7 7, 9, end.
		"tiff LZW":                {tiffFile([]byte{0x80, 0x01, 0xe0, 0x40, 0x98, 0x08}, tags{compressionTag: {5}}), []byte{7, 7, 7, 9}},
		"tiff WhiteIsZero":        {tiffFile([]byte{255, 170, 85, 0}, tags{photometricTag: {whiteIsZero}}), steps},
		"tiff 1 bit":              {tiffFile([]byte{0x80, 0x40}, tags{bitsTag: {1}}), corners},
		"tiff 1 bit WhiteIsZero":  {tiffFile([]byte{0x40, 0x80}, tags{bitsTag: {1}, photometricTag: {whiteIsZero}}), corners},
		"tiff 2 bits":             {tiffFile([]byte{0x10, 0xb0}, tags{bitsTag: {2}}), steps},
		"tiff 4 bits WhiteIsZero": {tiffFile([]byte{0xfa, 0x50}, tags{bitsTag: {4}, photometricTag: {whiteIsZero}}), steps},
		"tiff 4 bits palette": {
			tiffFile([]byte{0x32, 0x10}, tags{bitsTag: {4}, photometricTag: {paletted}, colourMapTag: slices.Repeat(sixteen, 3)}), steps,
		},
		"tiff 12 bits packed": {tiffFile([]byte{0x00, 0x05, 0x55, 0xaa, 0xaf, 0xff}, tags{bitsTag: {12}}), steps},
		"tiff 12 of 16 bits WhiteIsZero": {
			tiffFile([]byte{0x0f, 0xff, 0x0a, 0xaa, 0x05, 0x55, 0, 0}, tags{bitsTag: {16}, photometricTag: {whiteIsZero}}), steps,
		},
		"tiff grey and alpha": {tiffFile([]byte{0, 255, 85, 255, 0, 85, 9, 0}, alpha), steps},
		"tiff grey and alpha, differenced": {
			tiffFile([]byte{0, 255, 85, 0, 0, 85, 9, 171}, with(alpha, predictorTag, differencing)), steps,
		},
		"tiff grey and premultiplied alpha": {
			tiffFile([]byte{0, 255, 85, 255, 85, 170, 0, 0}, with(alpha, extraSamplesTag, premultipliedAlpha)), steps,
		},
		"tiff grey and alpha, 16 bits": {
			tiffFile([]byte{0, 0, 255, 255, 85, 85, 255, 255, 0, 0, 85, 85, 9, 9, 0, 0}, with(alpha, bitsTag, 16, 16)), steps,
		},
		"tiff mirrored": {tiffFile([]byte{85, 0, 255, 170}, tags{orientationTag: {2}}), steps},

		"bmp runs of 8 bits": {runsFile(8, 2, 1, 0, 3, 2, 3, 4, 0, 0, 0, 0, 2, 1, 0, 200, 5, 0, 0, 0, 1), []byte{0, 50, 50, 50, 50, 10, 10, 20, 30, 40}},
		"bmp runs of 4 bits": {runsFile(4, 5, 0x12, 0, 0, 0, 5, 0x34, 0x56, 0x70, 0, 0, 1), []byte{30, 40, 50, 60, 70, 10, 20, 10, 20, 10}},

		"pgm text":                      {[]byte("P2\r\n# 9 9\r\n2 2\r\n3\r\n0 1 # top\r\n2 3"), steps},
		"pgm of 12 bits":                {[]byte("P5 2 2 4095\n\x00\x00\x05\x55\x0a\xaa\x0f\xff"), steps},
		"pgm whose pixels look blank":   {[]byte("P5 2 2 255\n\n #\t\n"), []byte("\n #\t")},
		"pgm whose header ends in CRLF": {[]byte("P5\r\n2 2\r\n255\r\nabcd"), []byte("abcd")},
	}
}

func TestLayouts(t *testing.T) {
	for name, example := range examples() {
		t.Run(name, func(t *testing.T) {
			original := slices.Clone(example.file)
			got, err := Decode(example.file)
			require.NoError(t, err)
			require.Equal(t, example.want, got.Gray.Pix)
			require.Equal(t, original, example.file)
		})
	}
}

func TestBrokenRunsAreRefused(t *testing.T) {
	for _, runs := range [][]byte{{5, 1, 0, 0, 2}, {0, 5, 1, 2}, {0, 2, 1}, {5, 99, 0, 1}} {
		_, err := Decode(runsFile(8, runs...))
		require.ErrorContains(t, err, "BMP image is damaged", runs)
	}
}
