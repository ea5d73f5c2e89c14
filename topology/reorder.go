package topology

import (
	"cmp"
	"maps"
	"slices"
)

// place returns a cell for each rank, given each rank's host, so that few pairs of neighbours
// lie on different hosts. Tiles are best for hosts of one size and halving for the others; it
// takes whichever cuts fewer links, and keeps the numbering if neither improves on it.
func (g grid) place(hostOf []int) (cellOf []int) {
	byHost := make(map[int][]int)
	for rank, host := range hostOf {
		byHost[host] = append(byHost[host], rank)
	}
	var ranks, sizes []int
	for _, host := range slices.Sorted(maps.Keys(byHost)) {
		ranks, sizes = append(ranks, byHost[host]...), append(sizes, len(byHost[host]))
	}

	cellOf = g.allCells()
	for _, cells := range [][]int{g.byTile(g.bestTile(commonDivisor(sizes))), g.byHalving(g.allCells(), sizes)} {
		candidate := make([]int, len(ranks))
		for i, rank := range ranks {
			candidate[rank] = cells[i]
		}
		if g.cut(candidate, hostOf) < g.cut(cellOf, hostOf) {
			cellOf = candidate
		}
	}
	return cellOf
}

func (g grid) allCells() []int {
	cells := make([]int, g.cells())
	for i := range cells {
		cells[i] = i
	}
	return cells
}

// cut counts the links between neighbours on different hosts.
func (g grid) cut(cellOf, hostOf []int) (links int) {
	hostAt := make([]int, len(cellOf))
	for rank, cell := range cellOf {
		hostAt[cell] = hostOf[rank]
	}
	for cell, host := range hostAt {
		for dim := range g.dims {
			if next := g.step(cell, dim, 1); next >= 0 && hostAt[next] != host {
				links++
			}
		}
	}
	return links
}

func commonDivisor(sizes []int) (divisor int) {
	for _, size := range sizes {
		for size != 0 {
			divisor, size = size, divisor%size
		}
	}
	return divisor
}

// bestTile returns the box of the given volume that tiles the grid with the fewest links
// between tiles. There is one for every volume that divides the grid's.
func (g grid) bestTile(volume int) (best []int) {
	tile, fewest := make([]int, len(g.dims)), 0
	var search func(dim, rest, links int)
	search = func(dim, rest, links int) {
		if best != nil && links >= fewest || product(g.dims[dim:])%rest != 0 {
			return
		}
		if dim == len(tile) {
			best, fewest = slices.Clone(tile), links
			return
		}
		size := g.dims[dim]
		for _, side := range divisors(commonDivisor([]int{size, rest})) {
			borders := size/side - 1
			if borders > 0 && g.periodic[dim] {
				borders++
			}
			tile[dim] = side
			search(dim+1, rest/side, links+borders*g.cells()/size)
		}
	}
	search(0, volume, 0)
	return best
}

// byTile lists the cells tile by tile.
func (g grid) byTile(tile []int) []int {
	tileOf := make([]int, g.cells())
	for cell := range tileOf {
		for dim, side := range tile {
			tileOf[cell] = tileOf[cell]*g.dims[dim] + g.coord(cell, dim)/side
		}
	}
	cells := g.allCells()
	slices.SortStableFunc(cells, func(a, b int) int { return cmp.Compare(tileOf[a], tileOf[b]) })
	return cells
}

// byHalving orders cells host by host: half of the hosts take one end of the longest side, and so on.
func (g grid) byHalving(cells, sizes []int) []int {
	if len(sizes) == 1 {
		slices.Sort(cells)
		return cells
	}
	var along func(a, b int) int
	longest := -1
	for dim := range g.dims {
		order := func(a, b int) int { return cmp.Compare(g.coord(a, dim), g.coord(b, dim)) }
		if side := g.coord(slices.MaxFunc(cells, order), dim) - g.coord(slices.MinFunc(cells, order), dim); side > longest {
			along, longest = order, side
		}
	}
	slices.SortStableFunc(cells, along)
	half, taken := len(sizes)/2, 0
	for _, size := range sizes[:half] {
		taken += size
	}
	g.byHalving(cells[:taken], sizes[:half])
	g.byHalving(cells[taken:], sizes[half:])
	return cells
}
