package main

import (
	"context"
	"math"
	"time"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/topology"
)

// ep, "embarrassingly parallel", sums pairs of Gaussian deviates. The ranks meet only at the end.
type ep struct {
	log2Pairs int
	sx, sy    float64 // as published
}

// Each batch is summed by one rank and the batches' sums exactly, so no rounding depends on the ranks.
const batchPairs = 1 << 14

func (p ep) solve(ctx context.Context, c *mpi.Comm) (r result, err error) {
	start, err := startClock(ctx, c)
	if err != nil {
		return r, err
	}
	sums := make([]collectives.Accumulator, 2)
	first, end := topology.Block(1<<p.log2Pairs/batchPairs, c.Size(), c.Rank())
	for batch := first; batch < end && ctx.Err() == nil; batch++ {
		sx, sy := gaussianSums(random(271828183).skip(2 * batch * batchPairs))
		sums[0].Add(sx)
		sums[1].Add(sy)
	}
	if err := ctx.Err(); err != nil {
		return r, err
	}
	if err := collectives.Allreduce(ctx, c, sums, sums, collectives.SumExact); err != nil {
		return r, err
	}
	r.elapsed = time.Since(start)
	r.compare("sx", sums[0].Float64(), p.sx, 1e-8)
	r.compare("sy", sums[1].Float64(), p.sy, 1e-8)
	return r, nil
}

// gaussianSums applies Marsaglia's polar method to one batch.
func gaussianSums(source random) (sx, sy float64) {
	for range batchPairs {
		x, y := 2*source.next()-1, 2*source.next()-1
		if t := x*x + y*y; t <= 1 {
			f := math.Sqrt(-2 * math.Log(t) / t)
			sx += x * f
			sy += y * f
		}
	}
	return sx, sy
}
