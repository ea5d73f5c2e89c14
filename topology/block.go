package topology

import "fmt"

// Block returns the items [lo, hi) that part number index gets when n items are cut into
// parts as even as can be. The first n % parts get one more than the rest; with more parts
// than items, some are empty. Like a slice index, it panics on a bad argument.
func Block(n, parts, index int) (lo, hi int) {
	if n < 0 || index < 0 || index >= parts {
		panic(fmt.Sprintf("topology.Block: there is no part %d of %d items in %d parts", index, n, parts))
	}
	size, longer := n/parts, n%parts
	return index*size + min(index, longer), (index+1)*size + min(index+1, longer)
}

// BlockCounts returns the length of each [Block], as the v forms of the collectives take them.
func BlockCounts(n, parts int) []int {
	counts := make([]int, parts)
	for i := range counts {
		lo, hi := Block(n, parts, i)
		counts[i] = hi - lo
	}
	return counts
}
