package collectives

import (
	"math/bits"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAHalvingTreeFoldsItsMembersInOrder(t *testing.T) {
	for size := 1; size <= 40; size++ {
		for root := range size {
			var fold func(me, parent, depth int) []int
			fold = func(me, parent, depth int) []int {
				place, order := halvingTree(me, size, root), []int{me}
				require.Equal(t, parent, place.parent)
				require.LessOrEqual(t, depth, bits.Len(uint(size-1)))
				for _, child := range slices.Backward(place.children[:place.count]) {
					if theirs := fold(int(child), me, depth+1); me < int(child) {
						order = append(order, theirs...)
					} else {
						order = append(theirs, order...)
					}
				}
				return order
			}
			order := fold(root, none, 0)
			require.Len(t, slices.Compact(order), size)
			require.True(t, slices.IsSorted(order))
		}
	}
}
