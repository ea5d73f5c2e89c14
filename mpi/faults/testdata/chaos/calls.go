package main

import (
	"maps"
	"slices"

	co "github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
)

var callNames = slices.Sorted(maps.Keys(calls))

// Each call returns what it got and what it should have.
var calls = map[string]func(s *step) (got, want []int64, err error){
	"Isend":  func(s *step) (_, _ []int64, _ error) { return allPairs(s, mpi.Isend) },
	"Issend": func(s *step) (_, _ []int64, _ error) { return allPairs(s, mpi.Issend) },
	"Ibsend": func(s *step) (_, _ []int64, _ error) { return allPairs(s, mpi.Ibsend) },
	"Sendrecv": func(s *step) (got, want []int64, err error) {
		got, before := s.room(1), (s.me+s.size-1)%s.size
		_, err = mpi.Sendrecv(s.ctx, s.c, s.lend(s.common(s.me)), (s.me+1)%s.size, s.tag, got, before, s.tag)
		return got, s.common(before), err
	},
	"Recv from any": func(s *step) (got, want []int64, err error) {
		if s.me != s.root {
			return nil, nil, mpi.Send(s.ctx, s.c, s.lend(s.common(s.me)), s.root, s.tag)
		}
		for i := 1; i < s.size && err == nil; i++ {
			var status mpi.Status
			buffer := s.room(1)
			status, err = mpi.Recv(s.ctx, s.c, buffer, mpi.AnySource, s.tag)
			got, want = append(got, buffer...), append(want, s.common(status.Source)...)
		}
		return got, want, err
	},
	"Probe and RecvValue": func(s *step) (got, want []int64, err error) {
		if s.me > 0 {
			if _, err = mpi.Probe[byte](s.ctx, s.c, s.me-1, s.tag); err == nil {
				got, _, err = mpi.RecvValue[[]int64](s.ctx, s.c, s.me-1, s.tag)
			}
			want = s.common(s.me - 1)
		}
		if err == nil && s.me+1 < s.size {
			err = mpi.SendValue(s.ctx, s.c, s.lend(s.common(s.me)), s.me+1, s.tag)
		}
		return got, want, err
	},
	"Barrier": func(s *step) (_, _ []int64, _ error) { return nil, nil, co.Barrier(s.ctx, s.c) },
	"Bcast": func(s *step) (got, _ []int64, _ error) {
		got = s.lend(s.common(s.me))
		return got, s.common(s.root), co.Bcast(s.ctx, s.c, got, s.root)
	},
	"Scatter": func(s *step) (got, _ []int64, _ error) {
		got = s.room(1)
		return got, s.block(s.root, s.me), co.Scatter(s.ctx, s.c, s.lend(s.toEach()), got, s.root)
	},
	"Scatterv": func(s *step) (got, _ []int64, _ error) {
		got = s.room(1)
		return got, s.block(s.root, s.me), co.Scatterv(s.ctx, s.c, s.lend(s.toEach()), s.counts(), nil, got, s.root)
	},
	"Gather": func(s *step) (got, want []int64, _ error) {
		if s.me == s.root {
			got, want = s.room(s.size), s.join(s.common)
		}
		return got, want, co.Gather(s.ctx, s.c, s.lend(s.common(s.me)), got, s.root)
	},
	"Allgather": func(s *step) (got, _ []int64, _ error) {
		got = s.room(s.size)
		return got, s.join(s.common), co.Allgather(s.ctx, s.c, s.lend(s.common(s.me)), got)
	},
	"AllgatherValue": func(s *step) (_, _ []int64, _ error) {
		blocks, err := co.AllgatherValue(s.ctx, s.c, s.lend(s.common(s.me)))
		return slices.Concat(blocks...), s.join(s.common), err
	},
	"Alltoall": func(s *step) (got, _ []int64, _ error) {
		got = s.room(s.size)
		return got, s.fromEach(), co.Alltoall(s.ctx, s.c, s.lend(s.toEach()), got)
	},
	"Alltoallv": func(s *step) (got, _ []int64, _ error) {
		got = s.room(s.size)
		return got, s.fromEach(), co.Alltoallv(s.ctx, s.c, s.lend(s.toEach()), s.counts(), nil, got, s.counts(), nil)
	},
	"Reduce": func(s *step) (got, want []int64, _ error) {
		if s.me == s.root {
			got, want = s.room(1), s.sum(s.size, 0)
		}
		return got, want, co.Reduce(s.ctx, s.c, s.lend(s.common(s.me)), got, co.Sum, s.root)
	},
	"Allreduce": func(s *step) (got, _ []int64, _ error) {
		got = s.lend(s.common(s.me))
		return got, s.sum(s.size, 0), co.Allreduce(s.ctx, s.c, got, got, co.Sum)
	},
	"ReduceScatter": func(s *step) (got, _ []int64, _ error) {
		got = s.room(1)
		return got, s.sum(s.size, s.me), co.ReduceScatter(s.ctx, s.c, s.lend(s.toEach()), got, nil, co.Sum)
	},
	"Scan": func(s *step) (got, _ []int64, _ error) {
		got = s.room(1)
		return got, s.sum(s.me+1, 0), co.Scan(s.ctx, s.c, s.lend(s.common(s.me)), got, co.Sum)
	},
	"Iallreduce and Ibcast": func(s *step) (_, _ []int64, _ error) {
		sum, copied := s.room(1), s.lend(s.common(s.me))
		err := mpi.WaitAll(s.ctx, co.Iallreduce(s.c, s.lend(s.common(s.me)), sum, co.Sum), co.Ibcast(s.c, copied, s.root))
		return slices.Concat(sum, copied), slices.Concat(s.sum(s.size, 0), s.common(s.root)), err
	},
}

// allPairs has every rank send to every rank, itself included.
func allPairs(s *step, send func(c *mpi.Comm, buf []int64, to, tag int) mpi.Request) (got, want []int64, err error) {
	got = s.room(s.size)
	var requests []mpi.Request
	for rank := range s.size {
		requests = append(requests,
			send(s.c, s.lend(s.block(s.me, rank)), rank, s.tag),
			mpi.Irecv(s.c, got[rank*s.count:][:s.count], rank, s.tag))
	}
	return got, s.fromEach(), mpi.WaitAll(s.ctx, requests...)
}
