package ridges

import (
	"math"
	"slices"

	"github.com/tutti-mpi/tutti/apps/identify/raster"
)

// flatten removes shading and evens out the contrast, so that ridges swing between
// about +1 and -1 whatever the sensor and the pressure. It also returns each
// tile's original contrast, as a share of the print's strong contrast.
func flatten(m raster.Image) (flat, contrast raster.Image) {
	flat = withoutShapes(m)
	for i, level := range flat.Blur(1.6).Pix {
		flat.Pix[i] -= level
	}
	energy := flat.Times(flat)
	contrast = energy.Pooled(TileSide).Blur(0.7)
	strong := max(strongLevel(contrast.Pix), 0.25)
	for i, value := range contrast.Pix {
		contrast.Pix[i] = sqrt(value / strong)
	}
	floor := 0.005 * strong // keeps the grain of blank paper faint
	for i, local := range energy.Blur(2.5).Pix {
		flat.Pix[i] /= sqrt(2 * (local + floor))
	}
	return flat, contrast
}

// strongLevel returns the level that the best 300 tiles reach, a fifth of a usual
// finger, so that it does not depend on how much paper surrounds the print.
func strongLevel(levels []float32) float32 {
	sorted := slices.Clone(levels)
	slices.Sort(sorted)
	return sorted[len(sorted)-1-min(300, len(sorted)/5)]
}

// segment returns 1 for the tiles of the finger and 0 for the rest. The finger is
// where there is both contrast and order.
func segment(contrast, coherence raster.Image) raster.Image {
	order := coherence.Blur(1.5)
	const leastContrast, leastOrder = 0.18, 0.2
	inside := raster.Of(contrast.Width, contrast.Height, func(x, y int) float32 {
		return indicator(contrast.At(x, y) > leastContrast && order.At(x, y) > leastOrder)
	})
	// A majority vote closes holes and drops specks.
	for i, share := range inside.Blur(2).Pix {
		inside.Pix[i] = indicator(share > 0.5)
	}
	dropIslands(inside)
	return inside
}

// hasOrder reports whether ridges run side by side over at least 6 mm², which
// they do on the poorest usable print and not in noise.
//
// JPEG's blocks and a sensor's lines give noise some order too, but only along the rows and
// columns. So ridges that run within 13° of those count only where they are plain.
func hasOrder(f flow) bool {
	const leastCoherence, plainCoherence, leastTiles = 0.33, 0.6, 40
	f = f.blur(2)
	tiles := 0
	for i, coherence := range f.coherence().Pix {
		slanted := 2*math.Abs(float64(f.y.Pix[i])) > math.Abs(float64(f.x.Pix[i]))
		tiles += int(indicator(coherence > plainCoherence || slanted && coherence > leastCoherence))
	}
	return tiles >= leastTiles
}

// dropIslands clears the regions that are much smaller than the largest.
func dropIslands(inside raster.Image) {
	var regions [][]int
	seen, largest := make([]bool, len(inside.Pix)), 0
	for start := range inside.Pix {
		var region []int
		visit := func(tile int, exists bool) {
			if exists && !seen[tile] && inside.Pix[tile] > 0 {
				seen[tile], region = true, append(region, tile)
			}
		}
		visit(start, true)
		for next := 0; next < len(region); next++ { //nolint:intrange // the region grows meanwhile
			tile := region[next]
			visit(tile-1, tile%inside.Width > 0)
			visit(tile+1, (tile+1)%inside.Width > 0)
			visit(tile-inside.Width, tile >= inside.Width)
			visit(tile+inside.Width, tile+inside.Width < len(seen))
		}
		if len(region) > 0 {
			regions, largest = append(regions, region), max(largest, len(region))
		}
	}
	for _, region := range regions {
		if len(region) < largest/4 {
			for _, tile := range region {
				inside.Pix[tile] = 0
			}
		}
	}
}

func indicator(condition bool) float32 {
	if condition {
		return 1
	}
	return 0
}
