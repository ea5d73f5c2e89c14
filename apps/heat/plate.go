package main

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/topology"
)

const diffusion = 0.2 // per step and neighbour; the scheme is stable up to 0.25

// simulate returns the final plate on rank 0, and nil on the others.
func simulate(ctx context.Context, world *mpi.Comm, s settings) (*mat.Dense, error) {
	dims, err := topology.Dims(world.Size(), s.grid)
	if err != nil {
		return nil, err
	}
	cart, err := topology.NewCart(ctx, world, dims, nil, topology.WithReorder())
	if err != nil {
		return nil, err
	}
	defer cart.Free()

	at := cart.Coords(cart.Rank())
	top, bottom := topology.Block(s.size, dims[0], at[0])
	left, right := topology.Block(s.size, dims[1], at[1])
	rows, cols := bottom-top, right-left
	halo, err := topology.NewHalo[float64](ctx, cart, []int{rows, cols}, 1)
	if err != nil {
		return nil, err
	}

	// The ghost cells at the plate's edge are never written, so they hold it at 0.
	now, next := mat.NewDense(rows+2, cols+2, nil), mat.NewDense(rows+2, cols+2, nil)
	for i := range rows {
		for j := range cols {
			now.Set(i+1, j+1, initial(top+i, left+j, s.size))
		}
	}

	for range s.steps {
		if err := halo.Exchange(ctx, now.RawMatrix().Data); err != nil {
			return nil, err
		}
		diffuse(next, now)
		now, next = next, now
	}
	return assemble(ctx, world, block{top, left, now}, s.size)
}

// initial is 1 on a ring and on a disc inside it, and 0 elsewhere.
func initial(row, col, size int) float64 {
	y, x := (float64(row)+0.5)/float64(size), (float64(col)+0.5)/float64(size)
	if math.Abs(math.Hypot(x-0.5, y-0.5)-0.33) < 0.05 || math.Hypot(x-0.45, y-0.42) < 0.12 {
		return 1
	}
	return 0
}

// diffuse takes one step of the five-point stencil, on all but the ghost cells.
func diffuse(next, now *mat.Dense) {
	rows, cols := now.Dims()
	for i := 1; i < rows-1; i++ {
		above, row, below, out := now.RawRowView(i-1), now.RawRowView(i), now.RawRowView(i+1), next.RawRowView(i)
		for j := 1; j < cols-1; j++ {
			out[j] = row[j] + diffusion*(above[j]+below[j]+row[j-1]+row[j+1]-4*row[j])
		}
	}
}

// A block is one rank's part of the plate, with its ghost cells.
type block struct {
	Top, Left int
	Cells     *mat.Dense
}

// assemble gathers the blocks into one plate on rank 0.
func assemble(ctx context.Context, world *mpi.Comm, mine block, size int) (*mat.Dense, error) {
	blocks, err := collectives.GatherValue(ctx, world, mine, 0)
	if err != nil || world.Rank() != 0 {
		return nil, err
	}
	plate := mat.NewDense(size, size, nil)
	for _, b := range blocks {
		rows, cols := b.Cells.Dims()
		for i := 1; i < rows-1; i++ {
			copy(plate.RawRowView(b.Top + i - 1)[b.Left:], b.Cells.RawRowView(i)[1:cols-1])
		}
	}
	return plate, nil
}
