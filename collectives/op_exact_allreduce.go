package collectives

import (
	"context"

	"github.com/tutti-mpi/tutti/mpi"
)

// AllreduceExact returns the sum of every rank's values, rounded once. Its bits depend neither
// on the number of ranks nor on which rank holds which values; the ranks' lengths may differ.
func AllreduceExact(ctx context.Context, c *mpi.Comm, values []float64) (float64, error) {
	var mine Accumulator
	mine.Add(values...)
	sum, err := AllreduceOne(ctx, c, mine, SumExact)
	return sum.Float64(), err
}
