package topology

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func hostsOfSizes(sizes ...int) (hostOf []int) {
	for host, size := range sizes {
		hostOf = append(hostOf, slices.Repeat([]int{host}, size)...)
	}
	return hostOf
}

func TestPlaceKeepsNeighborsTogether(t *testing.T) {
	for _, c := range []struct {
		dims          []int
		periodic      bool
		hostOf        []int
		before, after int // links between hosts
	}{
		{[]int{4, 4}, false, hostsOfSizes(4, 4, 4, 4), 12, 8},
		{[]int{6, 6}, false, hostsOfSizes(slices.Repeat([]int{4}, 9)...), 36, 24},
		{[]int{4, 4, 4}, false, hostsOfSizes(slices.Repeat([]int{8}, 8)...), 64, 48},
		{[]int{2, 8}, false, hostsOfSizes(7, 9), 8, 3},
		{[]int{8}, true, []int{5, 2, 5, 2, 5, 2, 5, 2}, 8, 2},
		{[]int{3, 3}, true, hostsOfSizes(9), 0, 0},
	} {
		g := grid{c.dims, slices.Repeat([]bool{c.periodic}, len(c.dims))}
		assert.Equal(t, c.before, g.cut(g.allCells(), c.hostOf), c.dims)
		assert.Equal(t, c.after, g.cut(g.place(c.hostOf), c.hostOf), c.dims)
	}
}

func TestPlaceIsAPermutationAndNeverWorse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		var g grid
		for range random.IntN(4) {
			g.dims, g.periodic = append(g.dims, 1+random.IntN(6)), append(g.periodic, random.IntN(2) == 0)
		}
		hostOf, hosts := make([]int, g.cells()), 1+random.IntN(8)
		for rank := range hostOf {
			hostOf[rank] = rank % hosts
		}
		cellOf := g.place(hostOf)
		require.Equal(t, g.allCells(), slices.Sorted(slices.Values(cellOf)))
		if !slices.IsSorted(cellOf) {
			require.Less(t, g.cut(cellOf, hostOf), g.cut(g.allCells(), hostOf))
		}
	}
}

func BenchmarkPlace(b *testing.B) {
	g, hostOf := grid{[]int{32, 32, 16}, make([]bool, 3)}, hostsOfSizes(slices.Repeat([]int{64}, 256)...)
	for b.Loop() {
		g.place(hostOf)
	}
}
