package main

import (
	"context"
	"math/bits"
	"slices"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
)

const buckets = 1 << 9

// A sorter is one rank's part of a bucket sort. Each rank gets a run of buckets with about
// an even share of the keys, and counts the keys in them.
type sorter struct {
	c     *mpi.Comm
	keys  []int32
	first int // the index of keys[0] among all keys
	shift int // from a key to its bucket

	outgoing, received []int32
	lowest             int32   // the smallest key that can come to this rank
	places             []int32 // places[k] keys are smaller than lowest+k; one more entry ends the run
}

func newSorter(c *mpi.Comm, keys []int32, first, maxKey int) *sorter {
	return &sorter{c: c, keys: keys, first: first, shift: bits.Len(uint(maxKey/buckets - 1)), outgoing: make([]int32, len(keys))}
}

// key returns the key with that index among all keys, or nil if another rank holds it.
func (s *sorter) key(index int) *int32 {
	if i := index - s.first; 0 <= i && i < len(s.keys) {
		return &s.keys[i]
	}
	return nil
}

// place returns how many keys are smaller than key, or 0 if another rank has its bucket.
func (s *sorter) place(key int32) int {
	if k := int(key - s.lowest); 0 <= k && k < len(s.places)-1 {
		return int(s.places[k])
	}
	return 0
}

func (s *sorter) placeAll(ctx context.Context) error {
	mine, all := s.fillBuckets(), make([]int, buckets)
	if err := collectives.Allreduce(ctx, s.c, mine, all, collectives.Sum); err != nil {
		return err
	}

	sendCounts, recvCounts := make([]int, s.c.Size()), make([]int, s.c.Size())
	total, before := sum(all), 0
	from, to := 0, 0 // this rank's buckets
	for b := range buckets {
		owner := before * s.c.Size() / (total + 1)
		sendCounts[owner] += mine[b]
		before += all[b]
		if owner < s.c.Rank() {
			from = b + 1
		}
		if owner <= s.c.Rank() {
			to = b + 1
		}
	}

	if err := collectives.Alltoall(ctx, s.c, sendCounts, recvCounts); err != nil {
		return err
	}
	s.received = resized(s.received, sum(recvCounts))
	if err := collectives.Alltoallv(ctx, s.c, s.outgoing, sendCounts, nil, s.received, recvCounts, nil); err != nil {
		return err
	}
	s.count(from, to, sum(all[:from]))
	return nil
}

// fillBuckets groups the keys by bucket in outgoing, and returns the buckets' sizes.
func (s *sorter) fillBuckets() []int {
	sizes, next := make([]int, buckets), make([]int, buckets)
	shift, outgoing := s.shift, s.outgoing
	for _, key := range s.keys {
		sizes[key>>shift]++
	}
	for b := 1; b < buckets; b++ {
		next[b] = next[b-1] + sizes[b-1]
	}
	for _, key := range s.keys {
		outgoing[next[key>>shift]] = key
		next[key>>shift]++
	}
	return sizes
}

// count works out the places in the buckets [from, to), below which lie the smaller keys.
func (s *sorter) count(from, to, smaller int) {
	lowest, places := int32(from<<s.shift), resized(s.places, (to-from)<<s.shift+1)
	clear(places)
	places[0] = int32(smaller)
	for _, key := range s.received {
		places[key-lowest+1]++
	}
	for k := 1; k < len(places); k++ {
		places[k] += places[k-1]
	}
	s.lowest, s.places = lowest, places
}

// sorted returns the received keys, each put at its place.
func (s *sorter) sorted() []int32 {
	keys, next := make([]int32, len(s.received)), slices.Clone(s.places)
	for _, key := range s.received {
		keys[next[key-s.lowest]-s.places[0]] = key
		next[key-s.lowest]++
	}
	return keys
}

func resized(s []int32, n int) []int32 { return slices.Grow(s[:0], n)[:n] }

func sum(counts []int) (total int) {
	for _, count := range counts {
		total += count
	}
	return total
}
