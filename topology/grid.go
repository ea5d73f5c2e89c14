package topology

import (
	"fmt"
	"slices"

	"github.com/tutti-mpi/tutti/mpi"
)

// A grid is the geometry of a Cart. Its cells are numbered in row-major order.
type grid struct {
	dims     []int
	periodic []bool
}

// newGrid checks a caller's description of a grid for at most the given ranks.
func newGrid(dims []int, periodic []bool, ranks int) (grid, error) {
	if periodic == nil {
		periodic = make([]bool, len(dims))
	}
	g := grid{slices.Clone(dims), slices.Clone(periodic)}
	if len(periodic) != len(dims) {
		return g, fmt.Errorf("periodic has %d entries and dims %d; give one for each dimension, or nil", len(periodic), len(dims))
	}
	room := ranks
	for d, size := range dims {
		if size < 1 {
			return g, fmt.Errorf("dims[%d] is %d; sizes start at 1, and topology.Dims fills zeros", d, size)
		}
		room /= size
	}
	if room == 0 {
		return g, fmt.Errorf("dims %v need more than the communicator's %d ranks; topology.Dims finds a grid that fits", dims, ranks)
	}
	return g, nil
}

func product(sizes []int) int {
	n := 1
	for _, size := range sizes {
		n *= size
	}
	return n
}

func (g grid) cells() int { return product(g.dims) }

// stride is the difference in number between neighbours along dim.
func (g grid) stride(dim int) int { return product(g.dims[dim+1:]) }

func (g grid) coord(cell, dim int) int { return cell / g.stride(dim) % g.dims[dim] }

// wrap returns the coordinate that x stands for along dim, and false if x is off the grid.
func (g grid) wrap(dim, x int) (int, bool) {
	size := g.dims[dim]
	if g.periodic[dim] {
		return (x%size + size) % size, true
	}
	return x, 0 <= x && x < size
}

// step returns the cell that lies steps away along dim, or mpi.ProcNull.
func (g grid) step(cell, dim, steps int) int {
	from := g.coord(cell, dim)
	to, ok := g.wrap(dim, from+steps)
	if !ok {
		return mpi.ProcNull
	}
	return cell + (to-from)*g.stride(dim)
}
