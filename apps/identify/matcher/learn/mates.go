package main

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/tutti-mpi/tutti/apps/identify/matcher"
	"github.com/tutti-mpi/tutti/apps/identify/ridges"
	"github.com/tutti-mpi/tutti/apps/identify/synthetic"
)

// firstSeed keeps these fingers apart from those of the tests and the demonstration.
const firstSeed = 1 << 40

// A sighting is a minutia of one impression, and where on the finger it lies.
type sighting struct {
	x, y, direction float64
	features        [matcher.Features]float32
}

// matedMinutiae returns the surroundings of the same minutiae in two impressions, one a row.
func matedMinutiae() (first, second *mat.Dense, err error) {
	var rows [2][]float64
	for seed := range uint64(fingers) {
		finger := synthetic.NewFinger(firstSeed + seed)
		var seen [2][]sighting
		for n := range seen {
			if seen[n], err = sightings(finger.Impression(n)); err != nil {
				return nil, nil, err
			}
		}
		for _, a := range seen[0] {
			for _, b := range seen[1] {
				if math.Hypot(a.x-b.x, a.y-b.y) < 9 && math.Cos(a.direction-b.direction) > 0.8 {
					for i := range a.features {
						rows[0], rows[1] = append(rows[0], float64(a.features[i])), append(rows[1], float64(b.features[i]))
					}
				}
			}
		}
	}
	count := len(rows[0]) / matcher.Features
	return mat.NewDense(count, matcher.Features, rows[0]), mat.NewDense(count, matcher.Features, rows[1]), nil
}

func sightings(impression *synthetic.Impression) ([]sighting, error) {
	p, err := ridges.Extract(impression.Image, synthetic.DPI)
	if err != nil {
		return nil, err
	}
	const scale, step = synthetic.DPI / ridges.DPI, 16
	seen := make([]sighting, len(p.Minutiae))
	for i, m := range p.Minutiae {
		column, row := scale*(p.Left+int(m.X)), scale*(p.Top+int(m.Y))
		dx, dy := m.Direction.Vector()
		x, y := impression.Source(column, row)
		aheadX, aheadY := impression.Source(column+int(step*dx), row+int(step*dy))
		seen[i] = sighting{float64(x), float64(y), math.Atan2(float64(aheadY-y), float64(aheadX-x)), matcher.Surroundings(p, m)}
	}
	return seen, nil
}
