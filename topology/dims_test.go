package topology_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/topology"
)

func TestDims(t *testing.T) {
	for _, c := range []struct {
		ranks      int
		dims, want []int
	}{
		{72, []int{0, 0}, []int{9, 8}},
		{432, []int{0, 0, 0}, []int{9, 8, 6}},
		{5616, []int{0, 0, 0, 0}, []int{13, 9, 8, 6}},
		{7, []int{0, 0}, []int{7, 1}},
		{6, []int{0, 3, 0}, []int{2, 3, 1}},
		{6, []int{2, 3}, []int{2, 3}},
		{1, nil, nil},
		{1<<31 - 1, []int{0, 0, 0}, []int{1<<31 - 1, 1, 1}},
		{1 << 30, make([]int, 30), slices.Repeat([]int{2}, 30)},
		{2095133040, make([]int, 16), []int{19, 17, 13, 11, 7, 5, 3, 3, 3, 3, 2, 2, 2, 2, 1, 1}}, // 1,600 divisors
	} {
		given := slices.Clone(c.dims)
		got, err := topology.Dims(c.ranks, given)
		require.NoError(t, err)
		assert.Equal(t, c.want, got)
		assert.Equal(t, c.dims, given, "the argument is left alone")
	}
}

// risingFactors calls visit with every way to write n as count factors in rising order.
func risingFactors(n, count, least int, start []int, visit func([]int)) {
	if count == 1 && n >= least {
		visit(append(start, n))
	}
	for factor := least; count > 1 && factor*factor <= n; factor++ {
		if n%factor == 0 {
			risingFactors(n/factor, count-1, factor, append(start, factor), visit)
		}
	}
}

func TestDimsAgreesWithExhaustiveSearch(t *testing.T) {
	spread := func(factors []int) int { return slices.Max(factors) - slices.Min(factors) }
	for ranks := 1; ranks <= 6000; ranks++ {
		for count := 1; count <= 5; count++ {
			var want []int
			risingFactors(ranks, count, 1, nil, func(factors []int) {
				if want == nil || spread(factors) <= spread(want) {
					want = slices.Clone(factors)
				}
			})
			slices.Reverse(want)
			if got, _ := topology.Dims(ranks, make([]int, count)); !slices.Equal(want, got) {
				t.Fatalf("%d ranks: got %v, want %v", ranks, got, want)
			}
		}
	}
}

func TestDimsErrors(t *testing.T) {
	for want, c := range map[string]struct {
		ranks int
		dims  []int
	}{
		"ranks is 0":           {0, []int{0}},
		"dims[1] is -2":        {4, []int{0, -2}},
		"do not divide 7":      {7, []int{0, 3, 0}},
		"holds 4 ranks, not 8": {8, []int{2, 2}},
		"holds 1 ranks, not 2": {2, nil},
	} {
		_, err := topology.Dims(c.ranks, c.dims)
		assert.ErrorContains(t, err, want)
		assert.ErrorIs(t, err, mpi.ErrArgument)
	}
}

func TestBlocksAreEvenAndLeaveNoGap(t *testing.T) {
	for n := range 30 {
		for parts := 1; parts < 9; parts++ {
			counts, end := topology.BlockCounts(n, parts), 0
			for i, count := range counts {
				lo, hi := topology.Block(n, parts, i)
				require.Equal(t, []int{end, end + count}, []int{lo, hi})
				end = hi
			}
			require.Equal(t, n, end)
			require.LessOrEqual(t, counts[0]-slices.Min(counts), 1)
			require.Equal(t, counts[0], slices.Max(counts))
		}
	}
	assert.Panics(t, func() { topology.Block(5, 2, 2) })
	assert.Panics(t, func() { topology.Block(-1, 2, 0) })
}
