package scan

import (
	"bytes"
	"encoding/binary"
	"math"
)

const (
	inchesPerMetre      = 1 / 0.0254
	inchesPerCentimetre = 1 / 2.54
)

// statedDPI returns the resolution that a file's header claims, or 0. The decoders
// do not report it.
func statedDPI(format string, data []byte) int {
	var dpi float64
	switch format {
	case "png":
		dpi = pngDPI(fields{data, binary.BigEndian})
	case "bmp":
		dpi = float64(fields{data, binary.LittleEndian}.long(38)) / inchesPerMetre
	case "jpeg":
		dpi = jpegDPI(fields{data, binary.BigEndian})
	case "tiff":
		dpi = tiffDPI(data)
	}
	return int(math.Round(dpi))
}

// fields reads numbers at any offset; beyond the end they are 0.
type fields struct {
	data  []byte
	order binary.ByteOrder
}

func (f fields) at(offset int) []byte {
	field := make([]byte, 4)
	copy(field, f.data[min(offset, len(f.data)):])
	return field
}

func (f fields) short(offset int) int { return int(f.order.Uint16(f.at(offset))) }
func (f fields) long(offset int) int  { return int(f.order.Uint32(f.at(offset))) }

func pngDPI(f fields) float64 {
	const signature, framing, metres = 8, 12, 1
	for chunk := signature; chunk < len(f.data); chunk += framing + f.long(chunk) {
		if string(f.at(chunk+4)) == "pHYs" && f.at(chunk + 16)[0] == metres {
			return float64(f.long(chunk+8)) / inchesPerMetre
		}
	}
	return 0
}

func jpegDPI(f fields) float64 {
	if string(f.at(6)) != "JFIF" {
		return 0
	}
	return perInch(float64(f.short(14)), int(f.at(13)[0]))
}

func tiffDPI(data []byte) float64 {
	const entryBytes, resolutionTag, unitTag = 12, 282, 296
	f := fields{data, binary.BigEndian}
	if bytes.HasPrefix(data, []byte("II")) {
		f.order = binary.LittleEndian
	}
	directory, density, unit := f.long(4), 0.0, inch
	for i := range f.short(directory) {
		switch entry := directory + 2 + i*entryBytes; f.short(entry) {
		case resolutionTag:
			fraction := f.long(entry + 8)
			density = float64(f.long(fraction)) / float64(max(f.long(fraction+4), 1))
		case unitTag:
			unit = f.short(entry+8) - 1
		}
	}
	return perInch(density, unit)
}

// Units as JFIF numbers them. TIFF's numbers are one higher.
const (
	inch       = 1
	centimetre = 2
)

func perInch(density float64, unit int) float64 {
	switch unit {
	case inch:
		return density
	case centimetre:
		return density / inchesPerCentimetre
	}
	return 0
}
