package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/topology"
)

const (
	passes = 10
	probes = 5
)

// is, "integer sort", finds each key's place: the number of smaller keys.
type is struct {
	keys, maxKey int
	probes       [probes]probe
}

// A probe is a published check: in each pass, the key at index has the place base + drift·pass.
type probe struct{ index, base, drift int }

func (p is) solve(ctx context.Context, c *mpi.Comm) (r result, err error) {
	first, end := topology.Block(p.keys, c.Size(), c.Rank())
	keys, source := make([]int32, end-first), random(314159265).skip(4*first)
	for i := range keys {
		keys[i] = int32(float64(p.maxKey/4) * (source.next() + source.next() + source.next() + source.next()))
	}
	s := newSorter(c, keys, first, p.maxKey)
	places, err := p.pass(ctx, s, 1) // not timed
	if err != nil {
		return r, err
	}
	start, err := startClock(ctx, c)
	for pass := 1; pass <= passes && err == nil; pass++ {
		places, err = p.pass(ctx, s, pass)
		for i, probe := range p.probes {
			if want := probe.base + probe.drift*pass; places[i] != want {
				r.faults = append(r.faults, fmt.Sprintf("in pass %d, key %d should have place %d, not %d", pass, probe.index, want, places[i]))
			}
		}
	}
	if err != nil {
		return r, err
	}
	r.elapsed = time.Since(start)
	for i, probe := range p.probes {
		r.lines = append(r.lines, fmt.Sprintf("rank of key %d = %d", probe.index, places[i]))
	}
	inOrder, err := wholeOrder(ctx, c, s.sorted(), p.keys)
	if !inOrder {
		r.faults = append(r.faults, "the keys are not all there and in order")
	}
	return r, err
}

// pass changes two keys, places all, and returns the places of the probes.
func (p is) pass(ctx context.Context, s *sorter, pass int) (places [probes]int, err error) {
	if key := s.key(pass); key != nil {
		*key = int32(pass)
	}
	if key := s.key(pass + passes); key != nil {
		*key = int32(p.maxKey - pass)
	}
	if err := s.placeAll(ctx); err != nil {
		return places, err
	}
	// One rank holds each probed key and one knows its place. The others add 0.
	var probed [probes]int32
	for i, probe := range p.probes {
		if key := s.key(probe.index); key != nil {
			probed[i] = *key
		}
	}
	if err := collectives.Allreduce(ctx, s.c, probed[:], probed[:], collectives.Sum); err != nil {
		return places, err
	}
	for i, key := range probed {
		places[i] = s.place(key)
	}
	err = collectives.Allreduce(ctx, s.c, places[:], places[:], collectives.Sum)
	return places, err
}

// wholeOrder reports whether the ranks' keys, end to end, rise and are as many as they should be.
func wholeOrder(ctx context.Context, c *mpi.Comm, keys []int32, total int) (bool, error) {
	last, before := []int32{0}, []int32{0}
	if len(keys) > 0 {
		last[0] = keys[len(keys)-1]
	}
	if err := collectives.Exscan(ctx, c, last, before, collectives.Max); err != nil {
		return false, err
	}
	inOrder := 0
	if slices.IsSorted(append(before, keys...)) {
		inOrder = len(keys)
	}
	inOrder, err := collectives.AllreduceOne(ctx, c, inOrder, collectives.Sum)
	return inOrder == total, err
}
