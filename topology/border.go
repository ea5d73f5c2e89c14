package topology

import (
	"fmt"
	"slices"

	"github.com/tutti-mpi/tutti/mpi"
)

// A border is the geometry of a Halo.
type border struct {
	grid    grid
	sizes   [][]int // of the blocks, by dimension and coordinate
	strides []int   // of this rank's field
	width   int
	corners bool
}

// A face is a box of a field that travels to or from one peer.
type face struct {
	peer  int
	first int // index in the field
	shape []int
}

// blockSizes turns every rank's shape into sizes by dimension and coordinate.
func (g grid) blockSizes(shapes []int) ([][]int, error) {
	dims := len(g.dims)
	sizes := make([][]int, dims)
	for dim := range sizes {
		for x := range g.dims[dim] {
			sizes[dim] = append(sizes[dim], shapes[x*g.stride(dim)*dims+dim])
		}
		for rank := range g.cells() {
			if x, size := g.coord(rank, dim), shapes[rank*dims+dim]; size != sizes[dim][x] {
				return nil, fmt.Errorf("%w: shape[%d] is %d on rank %d and %d on rank %d, which share that coordinate, so their blocks do not line up; cut each dimension with topology.Block",
					mpi.ErrMismatch, dim, sizes[dim][x], x*g.stride(dim), size, rank)
			}
		}
	}
	return sizes, nil
}

// A reach is a block within the border's width along one dimension. Its cells are [lo, hi),
// counted from the first cell of this rank's block.
type reach struct{ steps, lo, hi int }

// reaches lists them in rising order, this rank's own included. A periodic dimension is
// unrolled, so a block may occur more than once.
func (b border) reaches(rank, dim int) []reach {
	at, sizes := b.grid.coord(rank, dim), b.sizes[dim]
	all := []reach{{0, 0, sizes[at]}}
	if slices.Max(sizes) == 0 {
		return all
	}
	for _, direction := range []int{-1, 1} {
		slices.Reverse(all)
		for steps, gap := direction, 0; gap < b.width; steps += direction {
			x, ok := b.grid.wrap(dim, at+steps)
			if !ok {
				break
			}
			lo := sizes[at] + gap
			if direction < 0 {
				lo = -gap - sizes[x]
			}
			all = append(all, reach{steps, lo, lo + sizes[x]})
			gap += sizes[x]
		}
	}
	return all
}

// faces returns what a rank receives and sends. Between two ranks, the sends of one are in
// the order of the other's receives.
func (b border) faces(rank int) (recvs, sends []face) {
	var walk func(dim, moved int, recv, send face)
	walk = func(dim, moved int, recv, send face) {
		if dim == len(b.sizes) {
			if moved > 0 && product(recv.shape) > 0 {
				recvs = append(recvs, recv)
			}
			if moved > 0 && product(send.shape) > 0 {
				sends = append(sends, send)
			}
			return
		}
		size := b.sizes[dim][b.grid.coord(rank, dim)]
		for _, r := range b.reaches(rank, dim) {
			if r.steps != 0 && moved > 0 && !b.corners {
				continue
			}
			walk(dim+1, moved+r.steps*r.steps,
				b.extend(recv, r.steps, max(r.lo, -b.width), min(r.hi, size+b.width)),
				b.extend(send, r.steps, max(r.lo-b.width, 0), min(r.hi+b.width, size)))
		}
	}
	walk(0, 0, face{peer: rank}, face{peer: rank})
	slices.Reverse(recvs) // what is sent one way arrives from the other
	return recvs, sends
}

// extend gives a face its next dimension: the cells [lo, hi), shared with the block steps away.
func (b border) extend(f face, steps, lo, hi int) face {
	dim := len(f.shape)
	return face{
		peer:  b.grid.step(f.peer, dim, steps),
		first: f.first + (lo+b.width)*b.strides[dim],
		shape: append(slices.Clip(f.shape), hi-lo),
	}
}
