package topology_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/mpi/mpitest"
	"github.com/tutti-mpi/tutti/topology"
)

// A haloCase is a distributed array in which each cell holds its own row-major number.
type haloCase struct {
	dims, array []int
	periodic    []bool
	width       int
	corners     bool
}

func (c haloCase) plan(ctx context.Context, cart *topology.Cart) (h *topology.Halo[int], origin, shape []int) {
	for dim, x := range cart.Coords(cart.Rank()) {
		lo, hi := topology.Block(c.array[dim], c.dims[dim], x)
		origin, shape = append(origin, lo), append(shape, hi-lo)
	}
	var opts []topology.HaloOption
	if c.corners {
		opts = append(opts, topology.WithCorners())
	}
	return must(topology.NewHalo[int](ctx, cart, shape, c.width, opts...)), origin, shape
}

// fields works out, cell by cell, a rank's field before and after an exchange.
func (c haloCase) fields(h *topology.Halo[int], origin, shape []int) (before, after []int) {
	before, after = slices.Repeat([]int{untouched}, h.Len()), slices.Repeat([]int{untouched}, h.Len())
	for i := range before {
		at, number, weight, outside, exists := make([]int, len(shape)), 0, 1, 0, true
		for dim, rest := len(shape)-1, i; dim >= 0; dim-- {
			side, n := shape[dim]+2*c.width, c.array[dim]
			at[dim], rest = rest%side-c.width, rest/side
			if at[dim] < 0 || at[dim] >= shape[dim] {
				outside++
			}
			x := origin[dim] + at[dim]
			if c.periodic[dim] && n > 0 {
				x = (x%n + n) % n
			}
			exists = exists && 0 <= x && x < n
			number, weight = number+x*weight, weight*n
		}
		if outside == 0 {
			before[h.Index(at...)] = number
		}
		if exists && (outside <= 1 || c.corners) {
			after[i] = number
		}
	}
	return before, after
}

func (c haloCase) check(t *testing.T) {
	t.Helper()
	onCart(t, c.dims, c.periodic, func(ctx context.Context, cart *topology.Cart) { c.checkOn(ctx, t, cart) })
}

func (c haloCase) checkOn(ctx context.Context, t testing.TB, cart *topology.Cart) {
	h, origin, shape := c.plan(ctx, cart)
	other, _, _ := c.plan(ctx, cart)
	before, want := c.fields(h, origin, shape)

	field := slices.Clone(before)
	assert.NoError(t, h.Exchange(ctx, field))
	assert.True(t, slices.Equal(want, field), "%+v on rank %d", c, cart.Rank())

	field = slices.Clone(before)
	zeros := make([]int, h.Len())
	if cart.Rank()%2 == 0 { // two Halos need not start in one order
		h.Start(field)
		other.Start(zeros)
	} else {
		other.Start(zeros)
		h.Start(field)
	}
	assert.NoError(t, other.Wait(ctx))
	assert.NoError(t, h.Wait(ctx))
	assert.NoError(t, h.Wait(ctx))
	assert.True(t, slices.Equal(want, field), "%+v on rank %d", c, cart.Rank())
}

func TestHaloMatchesTheWholeArray(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 150 {
		c := haloCase{width: random.IntN(4), corners: random.IntN(2) == 0}
		for range 1 + random.IntN(3) {
			c.dims = append(c.dims, 1+random.IntN(min(4, 12/volume(c.dims))))
			c.array, c.periodic = append(c.array, random.IntN(10)), append(c.periodic, random.IntN(2) == 0)
		}
		c.check(t)
	}
	haloCase{[]int{2, 1, 1, 2}, []int{4, 2, 3, 5}, []bool{true, true, false, true}, 1, true}.check(t)
	haloCase{[]int{2, 2, 1}, []int{70, 90, 80}, []bool{true, false, true}, 2, true}.check(t) // large messages
}

func TestHaloOnEveryKindOfLink(t *testing.T) {
	for name, job := range map[string]mpitest.Job{
		"processes":   {Processes: true},
		"tcp":         {TCP: true},
		"synchronous": {Options: []mpi.Option{mpi.SynchronousSends(), mpi.NoSingleCopy()}},
	} {
		t.Run(name, func(t *testing.T) {
			job.Ranks = 6
			job.Run(t, func(t *mpitest.T, world *mpi.Comm) {
				for _, array := range [][]int{{2, 3}, {9, 7}, {11, 9000}} {
					c := haloCase{[]int{3, 2}, array, []bool{false, true}, 2, true}
					cart := must(topology.NewCart(t.Context(), world, c.dims, c.periodic, topology.WithReorder()))
					c.checkOn(t.Context(), t, cart)
					cart.Free()
				}
			})
		})
	}
}

func TestHaloMisuseIsAnErrorOnBothSides(t *testing.T) {
	onCart(t, []int{2}, nil, func(ctx context.Context, line *topology.Cart) {
		h, field := must(topology.NewHalo[int](ctx, line, []int{1}, 1)), []int{untouched, line.Rank(), untouched}
		assert.ErrorContains(t, h.Exchange(ctx, pick(line.Comm, field[:2], field)), pick(line.Comm, "has 2 elements", "rank 1 had bad arguments"))
		h.Start(field)
		assert.ErrorContains(t, h.Exchange(ctx, field), "before Wait")
		assert.NoError(t, h.Exchange(ctx, field))
		assert.Equal(t, pick(line.Comm, []int{0, 1, untouched}, []int{untouched, 0, 1}), field)
		assert.Panics(t, func() { h.Index(2) })
		assert.Panics(t, func() { h.Index(0, 0) })
	})
}

func TestCancelledExchangeRevokesOnlyItsCart(t *testing.T) {
	onRanks(t, 3, func(ctx context.Context, world *mpi.Comm) {
		line := must(topology.NewCart(ctx, world, []int{3}, nil))
		h := must(topology.NewHalo[int](ctx, line, []int{1}, 1))
		assert.NoError(t, collectives.Barrier(ctx, world))
		switch line.Rank() {
		case 0: // waits for rank 1, which never comes
			cancelled, cancel := context.WithCancel(ctx)
			cancel()
			assert.ErrorIs(t, h.Exchange(cancelled, make([]int, 3)), context.Canceled)
		case 1:
			_, err := mpi.Recv(ctx, line.Comm, []int{0}, 0, 0)
			assert.ErrorIs(t, err, mpi.ErrRevoked)
			assert.ErrorIs(t, err, context.Canceled, "the cause")
		case 2:
			assert.ErrorIs(t, h.Exchange(ctx, make([]int, 3)), mpi.ErrRevoked)
		}
		assert.NoError(t, collectives.Barrier(ctx, world))
	})
}

func TestCancelledCollectiveEndsAnExchange(t *testing.T) {
	onCart(t, []int{2}, nil, func(ctx context.Context, line *topology.Cart) {
		dup := must(line.Dup(ctx))
		h := must(topology.NewHalo[int](ctx, dup, []int{1}, 1))
		assert.NoError(t, collectives.Barrier(ctx, line.Comm))
		if line.Rank() == 0 {
			cancelled, cancel := context.WithCancel(ctx)
			cancel()
			assert.ErrorIs(t, collectives.Barrier(cancelled, dup.Comm), context.Canceled)
		} else {
			assert.ErrorIs(t, h.Exchange(ctx, make([]int, 3)), mpi.ErrRevoked)
		}
		assert.NoError(t, collectives.Barrier(ctx, line.Comm))
	})
}

func TestSteadyExchangesAllocateNothing(t *testing.T) {
	const runs = 200
	c := haloCase{[]int{1, 2}, []int{40, 40}, []bool{true, true}, 1, true}
	onCart(t, c.dims, c.periodic, func(ctx context.Context, cart *topology.Cart) {
		h, _, _ := c.plan(ctx, cart)
		field, send, recv := make([]int, h.Len()), make([]int, 4), make([]int, 4)
		step := func() {
			must(0, h.Exchange(ctx, field))
			must(0, topology.NeighborAlltoall(ctx, cart, send, recv))
		}
		if cart.Rank() == 0 {
			assert.Zero(t, testing.AllocsPerRun(runs, step))
			return
		}
		for range runs + 1 {
			step()
		}
	})
}

func BenchmarkHalo(b *testing.B) {
	for _, c := range []haloCase{
		{[]int{2}, []int{100}, []bool{true}, 1, false},
		{[]int{2, 1}, []int{512, 256}, []bool{false, false}, 1, false},
		{[]int{1, 2}, []int{256, 512}, []bool{false, false}, 1, false},
		{[]int{1, 2}, []int{256, 512}, []bool{true, true}, 1, true},
		{[]int{2, 1, 1}, []int{16, 8, 8}, []bool{true, true, true}, 1, true},
		{[]int{2, 1, 1}, []int{128, 64, 64}, []bool{true, true, true}, 1, true},
	} {
		b.Run(fmt.Sprint(c), func(b *testing.B) {
			onCart(b, c.dims, c.periodic, func(ctx context.Context, cart *topology.Cart) {
				h, _, _ := c.plan(ctx, cart)
				field := make([]int, h.Len())
				for range b.N {
					must(0, h.Exchange(ctx, field))
				}
			})
		})
	}
}
