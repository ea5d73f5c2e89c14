package main

import (
	"context"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/topology"
)

const (
	iterations = 15
	cgSteps    = 25
)

// cg, "conjugate gradient", finds the smallest eigenvalue of a sparse matrix by inverse iteration.
// Each rank owns a block of the rows, and the same block of every vector.
type cg struct {
	n, nonzeros int
	shift       float64
	zeta        float64 // as published
}

func (p cg) solve(ctx context.Context, c *mpi.Comm) (r result, err error) {
	first, end := topology.Block(p.n, c.Size(), c.Rank())
	a := &system{c: c, rows: p.makeRows(first, end), counts: topology.BlockCounts(p.n, c.Size()), whole: make([]float64, p.n)}
	start, err := startClock(ctx, c)
	if err != nil {
		return r, err
	}
	x, zeta := slices.Repeat([]float64{1}, end-first), 0.0
	for range iterations {
		z := a.solve(ctx, x)
		zeta = p.shift + 1/a.dot(ctx, x, z)
		floats.ScaleTo(x, 1/math.Sqrt(a.dot(ctx, z, z)), z)
	}
	r.elapsed = time.Since(start)
	r.compare("zeta", zeta, p.zeta, 1e-10)
	return r, a.err
}

// A system is a distributed matrix. It keeps its first error and does nothing after it,
// so that the mathematics reads without interruption.
type system struct {
	c        *mpi.Comm
	rows     []sparse
	counts   []int     // of each rank's rows
	whole    []float64 // room for a whole vector
	products []float64
	err      error
}

// solve returns z with Az ≈ x.
func (a *system) solve(ctx context.Context, x []float64) []float64 {
	z, q := make([]float64, len(x)), make([]float64, len(x))
	residual, direction := slices.Clone(x), slices.Clone(x)
	rho := a.dot(ctx, residual, residual)
	for range cgSteps {
		a.multiply(ctx, q, direction)
		alpha := rho / a.dot(ctx, direction, q)
		floats.AddScaled(z, alpha, direction)
		floats.AddScaled(residual, -alpha, q)
		previous := rho
		rho = a.dot(ctx, residual, residual)
		floats.AddScaledTo(direction, residual, rho/previous, direction)
	}
	return z
}

// multiply sets q = Av.
func (a *system) multiply(ctx context.Context, q, v []float64) {
	if a.err != nil {
		return
	}
	a.err = collectives.Allgatherv(ctx, a.c, v, a.whole, a.counts, nil)
	for i, row := range a.rows {
		q[i] = row.dot(a.whole)
	}
}

// dot returns u·v. The exact sum keeps the rank count out of the result.
func (a *system) dot(ctx context.Context, u, v []float64) (product float64) {
	if a.err == nil {
		a.products = append(a.products[:0], u...)
		floats.Mul(a.products, v)
		product, a.err = collectives.AllreduceExact(ctx, a.c, a.products)
	}
	return product
}
