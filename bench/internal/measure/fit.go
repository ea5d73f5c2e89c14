package measure

import (
	"context"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/tutti-mpi/tutti/bench/internal/cases"
	"github.com/tutti-mpi/tutti/mpi"
)

// A Line says that n bytes cross a link in Latency + n / Bandwidth.
type Line struct {
	Latency   time.Duration
	Bandwidth float64 // bytes a second; zero if the times did not grow with the size
}

const (
	shortestTrain = 8 << 10
	longestTrain  = 2 << 20
	longEnough    = 100 * time.Millisecond // beyond the round trip
)

// Fit is collective on a pair of ranks, and its result is rank 0's. It times longer and longer
// transfers, each with an empty answer.
func Fit(ctx context.Context, pair *mpi.Comm, c cases.Case, budget time.Duration) (Line, error) {
	var sizes, seconds []float64
	var shortest time.Duration
	for size := cases.WordSize; size <= longestTrain; {
		_, times, err := Case(cases.On(ctx, pair, size/cases.WordSize), c, budget/2)
		if err != nil {
			return Line{}, err
		}
		sizes, seconds = append(sizes, float64(size)), append(seconds, times.Quantile(0.5).Seconds())
		switch beyond := times.Mean - shortest; {
		case len(sizes) == 1:
			shortest, size = times.Mean, shortestTrain
		case beyond > longEnough && len(sizes) > 2:
			return fitLine(sizes, seconds), nil
		case beyond > longEnough/16 || 4*size > longestTrain:
			size *= 2
		default:
			size *= 4
		}
	}
	return fitLine(sizes, seconds), nil
}

// fitLine takes the latency from the shortest transfer, and the bandwidth by least squares from the three
// longest. One line through all would be bent by a shaper's burst.
func fitLine(sizes, seconds []float64) Line {
	line := Line{Latency: time.Duration(seconds[0] / 2 * float64(time.Second))}
	from := len(sizes) - 3
	if _, slope := stat.LinearRegression(sizes[from:], seconds[from:], nil, false); slope > 0 {
		line.Bandwidth = 1 / slope
	}
	return line
}
