package main

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/mpi/engine"
)

// A batch is one attempt at some calls. All ranks draw the same random numbers.
type batch struct {
	world      *mpi.Comm
	random     *rand.Rand
	boundaries []int // lengths in bytes at which a protocol changes
	abandoned  [][]int64
}

func newBatch(world *mpi.Comm, attempt int) *batch {
	return &batch{
		world: world, random: rand.New(rand.NewPCG(*seed, uint64(2+attempt))),
		boundaries: (*engine.Comm)(world).Engine().Boundaries(),
	}
}

// count lies beside a boundary, or anywhere up to twice the highest with each magnitude as likely.
func (b *batch) count() int {
	const element = 8
	if b.random.IntN(2) == 0 {
		return b.boundaries[b.random.IntN(len(b.boundaries))]/element + b.random.IntN(3) - 1
	}
	return int(math.Pow(float64(2*slices.Max(b.boundaries)/element), b.random.Float64())) - 1
}

const poison = -1

// call makes one. Its buffers are poisoned as soon as it returns, so a rank that still reads them gets a wrong result.
func (b *batch) call(ctx context.Context, c *mpi.Comm) error {
	name := callNames[b.random.IntN(len(callNames))]
	s := &step{ctx: ctx, c: c, me: c.Rank(), size: c.Size(), count: b.count(), salt: b.random.Int64N(1 << 40)}
	s.root, s.tag = int(s.salt)%s.size, int(s.salt)%mpi.MaxTag
	got, want, err := calls[name](s)
	if err == nil && !slices.Equal(got, want) {
		wrong(c, "the result of %s, with count %d and root %d, on rank %d of %d", name, s.count, s.root, s.me, s.size)
	}
	for _, buffer := range s.buffers {
		for i := range buffer {
			buffer[i] = poison
		}
	}
	b.abandoned = s.buffers
	return err
}

// checkAbandoned finds a write to the buffers of the last call since it returned.
func (b *batch) checkAbandoned() {
	for _, buffer := range b.abandoned {
		if slices.ContainsFunc(buffer, func(v int64) bool { return v != poison }) {
			wrong(b.world, "a buffer has changed after its call returned")
		}
	}
}

// A step is the arguments of one call.
type step struct {
	ctx                        context.Context
	c                          *mpi.Comm
	me, size, count, root, tag int
	salt                       int64
	buffers                    [][]int64
}

// block returns what one rank has for another.
func (s *step) block(from, to int) []int64 {
	block := make([]int64, s.count)
	for i := range block {
		block[i] = s.salt + int64(from)<<44 + int64(to)<<52 + int64(i)
	}
	return block
}

// common returns what a rank has for all.
func (s *step) common(from int) []int64 { return s.block(from, 0) }

func (s *step) toEach() []int64 { return s.join(func(to int) []int64 { return s.block(s.me, to) }) }

func (s *step) fromEach() []int64 {
	return s.join(func(from int) []int64 { return s.block(from, s.me) })
}

func (s *step) join(block func(rank int) []int64) (all []int64) {
	for rank := range s.size {
		all = append(all, block(rank)...)
	}
	return all
}

// sum adds up the blocks that the ranks below end have for one.
func (s *step) sum(end, to int) []int64 {
	sum := make([]int64, s.count)
	for from := range end {
		for i, v := range s.block(from, to) {
			sum[i] += v
		}
	}
	return sum
}

// lend notes a buffer that the call is given.
func (s *step) lend(buffer []int64) []int64 {
	s.buffers = append(s.buffers, buffer)
	return buffer
}

func (s *step) room(blocks int) []int64 { return s.lend(make([]int64, blocks*s.count)) }

func (s *step) counts() []int { return slices.Repeat([]int{s.count}, s.size) }
