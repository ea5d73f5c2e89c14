package ridges

import (
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/tutti-mpi/tutti/apps/identify/raster"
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
	m := raster.FromGray(gray)
	pixels := spacing(m)
	if pixels == 0 {
		return 0, ErrNoRidges
	}
	isWideEnough := func(dpi int) bool { return min(m.Width, m.Height) >= dpi/2 } // no scanner is under half an inch
	fits := func(dpi int, limit float64) bool {
		millimetres := 25.4 * pixels / float64(dpi)
		if dpi > doubleDPI && isWideEnough(dpi) { // ridges may be too far apart to measure in the image's own pixels
			millimetres = 25.4 * spacing(m.Scaled(standardDPI/float64(dpi))) / standardDPI
		}
		return MinDPI <= dpi && dpi <= MaxDPI && finest <= millimetres && millimetres <= limit
	}
	standard := fits(standardDPI, widest)
	double := fits(doubleDPI, widest) && isWideEnough(doubleDPI)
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
	case !showsFinger(gray, pixels):
		return 0, ErrNoRidges
	case standard:
		return 0, fmt.Errorf("%w: ridges %.1f pixels apart could mean %d or %d dpi", ErrResolution, pixels, standardDPI, rival)
	}
	return 0, fmt.Errorf("%w: if the image is a fingerprint, its ridges are %.1f pixels apart, which suits neither %d nor %d dpi",
		ErrResolution, pixels, standardDPI, doubleDPI)
}

// showsFinger reports whether some resolution reveals a finger: the one that the spacing
// suggests, or one at which ridges are too far apart for their spacing to be measured.
func showsFinger(gray *image.Gray, pixels float64) bool {
	suggested := max(int(DPI*pixels/usualPeriod), MinDPI)
	return slices.ContainsFunc([]int{MaxDPI, MaxDPI / 2, suggested}, func(dpi int) bool {
		_, err := Extract(gray, dpi)
		return err == nil
	})
}
