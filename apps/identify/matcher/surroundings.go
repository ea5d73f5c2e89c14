package matcher

import (
	"math"

	"github.com/tutti-mpi/tutti/apps/identify/ridges"
)

const (
	flowSamples = 8 + 12 + 16 + 20
	gridSide    = 11
	gridPitch   = 9 // pixels

	// Features is the length of a minutia's Surroundings.
	Features = 2*flowSamples + 3*gridSide*gridSide
)

// flowRings lists where the flow is sampled, for a minutia at the origin that points along x.
var flowRings = func() (places []point) {
	for ring, radius := range []float64{11, 23, 37, 53} {
		count := 8 + 4*ring
		for i := range count {
			sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(count))
			places = append(places, point{float32(radius * cos), float32(radius * sin)})
		}
	}
	return places
}()

// Surroundings describes a print as seen from one of its minutiae, so that turning or
// moving the print changes nothing: first the flow on rings, then a map of the other
// minutiae and their directions. What lies outside the print is NaN.
func Surroundings(p *ridges.Print, m ridges.Minutia) (features [Features]float32) {
	unknown := float32(math.NaN())
	origin, heading := placeOf(m), unit(m.Direction)
	for i, offset := range flowRings {
		flow := point{unknown, unknown}
		if at := origin.plus(offset.times(heading)); p.CellAt(at.x, at.y).Clarity > 0 {
			flow = flowAt(p, at).times(unit(-(2 * m.Direction)))
		}
		features[2*i], features[2*i+1] = flow.x, flow.y
	}

	grid := features[2*flowSamples:]
	for _, other := range p.Minutiae {
		at := placeOf(other).minus(origin).times(unit(-m.Direction)).scaled(1.0 / gridPitch).plus(point{gridSide / 2, gridSide / 2})
		if other == m || min(at.x, at.y) <= -1 || max(at.x, at.y) >= gridSide {
			continue
		}
		direction := unit(other.Direction - m.Direction)
		for _, c := range cornersOf(at) {
			if min(c.x, c.y) >= 0 && max(c.x, c.y) < gridSide {
				node := grid[3*(c.y*gridSide+c.x):]
				node[0], node[1], node[2] = node[0]+c.share, node[1]+c.share*direction.x, node[2]+c.share*direction.y
			}
		}
	}
	for i := range gridSide * gridSide {
		offset := point{float32(i%gridSide - gridSide/2), float32(i/gridSide - gridSide/2)}.scaled(gridPitch)
		if at := origin.plus(offset.times(heading)); p.CellAt(at.x, at.y).Clarity == 0 {
			grid[3*i], grid[3*i+1], grid[3*i+2] = unknown, unknown, unknown
		}
	}
	return features
}

// flowAt interpolates the flow between the cells' centres.
func flowAt(p *ridges.Print, at point) (flow point) {
	for _, c := range cornersOf(at.scaled(1.0 / ridges.CellSide).minus(point{0.5, 0.5})) {
		if cell := p.CellAt(float32(c.x*ridges.CellSide), float32(c.y*ridges.CellSide)); cell.Clarity > 0 {
			flow = flow.plus(unit(cell.Flow).scaled(c.share))
		}
	}
	return flow.normalised()
}

// A corner is a node of a grid, with its weight in a bilinear interpolation.
type corner struct {
	x, y  int
	share float32
}

// cornersOf returns the four nodes around a place whose coordinates exceed -1.
func cornersOf(at point) [4]corner {
	x, y := int(at.x+1)-1, int(at.y+1)-1
	fx, fy := at.x-float32(x), at.y-float32(y)
	return [4]corner{{x, y, (1 - fx) * (1 - fy)}, {x + 1, y, fx * (1 - fy)}, {x, y + 1, (1 - fx) * fy}, {x + 1, y + 1, fx * fy}}
}
