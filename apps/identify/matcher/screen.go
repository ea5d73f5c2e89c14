package matcher

import (
	"github.com/tutti-mpi/tutti/apps/identify/kernels"
)

// So many pairs vote, on the poses of so many of the best.
const voters, leaders = 16, 8

// Screen rates t by the codes alone; more is better. Each minutia of the probe takes
// the partner with the nearest code, and the best of these pairs vote on each other's pose.
func (p *Probe) Screen(t *Template) float32 {
	if len(t.Codes) == 0 {
		return 0
	}
	var nearest kernels.Nearest
	kernels.Distances(p.distances[:], &nearest, p.table, t.Codes)
	pairs := p.pairs[:min(voters, len(p.print.Minutiae))]
	order := byDistance(&nearest.Distance, len(p.print.Minutiae))
	for i, own := range order[:len(pairs)] {
		p.setPair(&pairs[i], t, int(own), int(nearest.Index[own]))
	}
	return vote(pairs, leaders)
}

// byDistance sorts the first count lanes by counting, to within four units of distance.
func byDistance(distances *kernels.Lanes, count int) (order kernels.Lanes) {
	const grain = 4
	var starts [256/grain + 1]uint8
	for _, distance := range distances[:count] {
		starts[distance/grain+1]++
	}
	var total uint8
	for i, n := range starts {
		total += n
		starts[i] = total
	}
	for lane, distance := range distances[:count] {
		order[starts[distance/grain]] = uint8(lane)
		starts[distance/grain]++
	}
	return order
}

// vote lets each of the first few pairs exchange support with all that agree with it,
// and returns the greatest support among those few.
func vote(pairs []pair, few int) (greatest float32) {
	for i := range min(few, len(pairs)) {
		a := &pairs[i]
		for j := i + 1; j < len(pairs); j++ {
			if b := &pairs[j]; a.turn.From(b.turn) <= maxTwist {
				agreement := a.agreement(b)
				a.support += agreement * b.likeness
				b.support += agreement * a.likeness
			}
		}
		greatest = max(greatest, a.support)
	}
	return greatest
}
