// Package units reads and writes the sizes, rates and times that bench deals in.
package units

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

var (
	byteUnits = map[string]float64{
		"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9,
		"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30,
	}
	bitUnits = map[string]float64{"bit": 1, "kbit": 1e3, "mbit": 1e6, "gbit": 1e9, "tbit": 1e12}
)

// largest keeps every quantity exact as a float64 and as an int.
const largest = 1e15

func parse(text string, units map[string]float64) (float64, bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	unit, known := units[text[len(digits):]]
	return number * unit, err == nil && known && number >= 0 && number*unit <= largest
}

// ParseBytes reads a size such as 512, 64KiB or 1.5MB. K, M and G alone are powers of 1024.
func ParseBytes(text string) (int, error) {
	bytes, ok := parse(text, byteUnits)
	if !ok {
		return 0, fmt.Errorf("%q is not a size, such as 512, 64KiB or 1.5MB", text)
	}
	return int(math.Round(bytes)), nil
}

// ParseByteRate reads bytes a second, such as 40MB/s.
func ParseByteRate(text string) (float64, error) {
	rate, ok := parse(strings.TrimSuffix(text, "/s"), byteUnits)
	if !ok || rate < 1e3 {
		return 0, fmt.Errorf("%q is not a rate of 1kB/s or more, such as 40MB/s", text)
	}
	return rate, nil
}

// ParseBitRate reads a link's bits a second, such as 100mbit or 2.5Gbit/s.
func ParseBitRate(text string) (float64, error) {
	rate, ok := parse(strings.TrimSuffix(text, "/s"), bitUnits)
	if !ok || rate < 1e5 {
		return 0, fmt.Errorf("%q is not a link speed of 100kbit or more, such as 100mbit or 2.5gbit", text)
	}
	return rate, nil
}

// Number writes three significant digits, or all those before the point.
func Number(x float64) string {
	if x == 0 {
		return "0"
	}
	x, decimals := round(x)
	return strconv.FormatFloat(x, 'f', min(decimals, 6), 64)
}

// round returns x to three digits unless it has more before the point, and how many then follow the point.
func round(x float64) (rounded float64, decimals int) {
	if math.Abs(x) >= 100 {
		return math.Round(x), 0
	}
	rounded, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', 2, 64), 64)
	return rounded, max(0, 2-int(math.Floor(math.Log10(math.Abs(rounded))+1e-9)))
}

// Short is Number without the zeros that end a fraction, for settings and axes.
func Short(x float64) string {
	x, _ = round(x)
	return strconv.FormatFloat(x, 'f', -1, 64)
}

// Count writes a whole number with commas.
func Count(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", Count(n/1000), n%1000)
}

func scaled(x, step float64, names ...string) string {
	for len(names) > 1 && x >= step*0.9995 {
		x, names = x/step, names[1:]
	}
	return Short(x) + " " + names[0]
}

// Bytes writes a size in powers of 1024, or in powers of 1000 if it is a round number of those.
func Bytes(n float64) string {
	if math.Mod(n, 1000) == 0 {
		return scaled(n, 1000, "B", "kB", "MB", "GB")
	}
	if n > 1024 && math.Mod(n, 1024) != 0 {
		return Count(int(n)) + " B"
	}
	return scaled(n, 1024, "B", "KiB", "MiB", "GiB")
}

// ByteRate writes bytes a second.
func ByteRate(rate float64) string { return scaled(rate, 1000, "B/s", "kB/s", "MB/s", "GB/s") }

// BitRate writes bits a second.
func BitRate(rate float64) string {
	return scaled(rate, 1000, "bit/s", "kbit/s", "Mbit/s", "Gbit/s", "Tbit/s")
}

// Seconds writes a time in the unit that suits it.
func Seconds(s float64) string {
	switch {
	case s == 0:
		return "0 s"
	case s >= 2*3600:
		return Short(s/3600) + " h"
	case s > 120:
		return Short(s/60) + " min"
	default:
		return scaled(s*1e9, 1000, "ns", "µs", "ms", "s")
	}
}
