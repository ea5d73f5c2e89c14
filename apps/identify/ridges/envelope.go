package ridges

import "github.com/tutti-mpi/tutti/apps/identify/raster"

// withoutShapes subtracts whatever is too broad to be a ridge: shading, blots and the
// edge of the sensor. A linear filter would leave a false ridge along each such edge;
// the mean of a morphological opening and closing follows the edge exactly.
func withoutShapes(m raster.Image) raster.Image {
	const steps = 16 // to a grey level
	const border = envelopeSide - 1
	stride := m.Width + 2*border
	upper, lower := make([]int32, stride*(m.Height+2*border)), make([]int32, stride*(m.Height+2*border))
	for y := range m.Height + 2*border {
		row := m.Row(min(max(y-border, 0), m.Height-1))
		for x := range stride {
			level := int32(steps * row[min(max(x-border, 0), m.Width-1)])
			upper[y*stride+x], lower[y*stride+x] = level, -level
		}
	}
	for _, levels := range [][]int32{upper, lower} {
		dilateAndNegate(levels, stride)
		dilateAndNegate(levels, stride)
	}
	detail := raster.New(m.Width, m.Height)
	for y := range m.Height {
		for x, level := range m.Row(y) {
			detail.Pix[y*m.Width+x] = float32(upper[y*stride+x]-lower[y*stride+x])/(2*steps) - level
		}
	}
	return detail
}

// envelopeSide is wider than any ridge or valley.
const envelopeSide = 6

// dilateAndNegate replaces each level by minus the greatest in the square below and right of it.
func dilateAndNegate(levels []int32, stride int) {
	for _, step := range []int{1, stride} {
		for covered := 1; covered < envelopeSide; covered *= 2 {
			for i, later := range levels[step*min(covered, envelopeSide-covered):] {
				levels[i] = max(levels[i], later)
			}
		}
	}
	for i := range levels {
		levels[i] = -levels[i]
	}
}
