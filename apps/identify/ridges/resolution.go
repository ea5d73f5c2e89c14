package ridges

import (
	"errors"
	"fmt"
	"image"
)

// The resolutions that Extract accepts, in dots per inch.
const (
	MinDPI = 250
	MaxDPI = 4000
)

// ErrResolution reports an image whose ridges do not show at what resolution it was scanned.
var ErrResolution = errors.New("the resolution is unclear")

const (
	standardDPI, doubleDPI = 500, 1000
	printerDPI             = 300 // editors write this on any image

	// Distances from ridge to ridge, in millimetres.
	finest, typicalWidest, widest = 0.27, 0.65, 0.78
)

// Resolution works out an image's dots per inch. It prefers what the user gave, then what
// the file states, then 500 or 1000, and takes the first that the ridges' spacing
// bears out. Given and stated are 0 if unknown.
func Resolution(gray *image.Gray, given, stated int) (int, error) {
	pixels := spacing(gray)
	if pixels == 0 {
		return 0, ErrNoRidges
	}
	fits := func(dpi int, limit float64) bool {
		millimetres := 25.4 * pixels / float64(dpi)
		return MinDPI <= dpi && dpi <= MaxDPI && finest <= millimetres && millimetres <= limit
	}
	standard := fits(standardDPI, widest)
	// A scanner is at least half an inch wide.
	double := fits(doubleDPI, widest) && min(gray.Rect.Dx(), gray.Rect.Dy()) >= doubleDPI/2
	rival := doubleDPI
	switch {
	case fits(given, widest):
		return given, nil
	case stated == printerDPI && fits(stated, typicalWidest) && standard:
		rival = printerDPI
	case fits(stated, typicalWidest):
		return stated, nil
	case standard && (!double || stated == standardDPI || pixels < 11.5):
		return standardDPI, nil
	case double && (!standard || pixels > 14):
		return doubleDPI, nil
	}
	switch {
	case given != 0:
		return given, nil
	case standard:
		return 0, fmt.Errorf("%w: ridges %.1f pixels apart could mean %d or %d dpi", ErrResolution, pixels, standardDPI, rival)
	}
	return 0, fmt.Errorf("%w: if the image is a fingerprint, its ridges are %.1f pixels apart, which suits neither %d nor %d dpi",
		ErrResolution, pixels, standardDPI, doubleDPI)
}
