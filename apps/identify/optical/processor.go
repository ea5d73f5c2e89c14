// Package optical defines the optical processor that compares ridge images, and
// simulates one. The simulation is the only implementation: no light is involved.
package optical

import (
	"image"

	"github.com/tutti-mpi/tutti/apps/identify/raster"
)

const (
	// PatchSide is the side, in pixels, of the square that one correlation sees.
	PatchSide = 32
	// PlaneSide is the number of detectors along each side of a Plane.
	PlaneSide = 16
	// Pitch is the distance between detectors, in pixels.
	Pitch = 0.625
)

// A Processor correlates patches of an input image with the same patches of a
// reference. It serves one goroutine at a time.
type Processor interface {
	// Load replaces the reference. Each corner is the top left of one patch.
	Load(reference raster.Image, corners []image.Point) error
	// Correlate sets planes[i] to the correlation at corners[patches[i]]. The input
	// has the size of the reference.
	Correlate(input raster.Image, patches []int, planes []Plane) error
}

// A Plane holds, row by row, the correlation of two patches at each small shift:
// 1 if they are the same, and -1 if one is the other's negative.
type Plane [PlaneSide * PlaneSide]float32

// Shift returns how far the input lies from the reference if the peak is at this
// index of a Plane.
func Shift(index int) (dx, dy float32) {
	return float32(index%PlaneSide-PlaneSide/2) * Pitch, float32(index/PlaneSide-PlaneSide/2) * Pitch
}
