package cases

import (
	"context"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
)

var collective = []Case{
	{Name: "barrier", About: "Barrier", Sizeless: true, Prepare: barrier},
	{Name: "bcast", About: "Bcast from rank 0", Prepare: bcastBy(collectives.Bcast)},
	{Name: "scatter", About: "Scatter from rank 0", Blocks: true, Prepare: scatter},
	{Name: "gather", About: "Gather to rank 0", Blocks: true, Prepare: gather},
	{Name: "allgather", About: "Allgather", Blocks: true, Prepare: allgather},
	{Name: "alltoall", About: "Alltoall", Blocks: true, Prepare: alltoallBy(collectives.Alltoall)},
	{Name: "reduce", About: "Reduce with Sum to rank 0", Prepare: reduce},
	{Name: "allreduce", About: "Allreduce with Sum", Prepare: allreduce},
	{Name: "reducescatter", About: "ReduceScatter with Sum", Blocks: true, Prepare: reduceScatter},
	{Name: "scan", About: "Scan with Sum", Prepare: scan},
	{Name: "exscan", About: "Exscan with Sum", Prepare: exscan},
}

func barrier(s Setup) (Trial, error) {
	return Trial{Call: func() error { return collectives.Barrier(s.Ctx, s.Comm) }}, nil
}

func bcastBy(bcast func(context.Context, *mpi.Comm, []uint64, int) error) func(Setup) (Trial, error) {
	return func(s Setup) (Trial, error) {
		buf := s.data(s.Words)
		trial := Trial{Words: s.Words, Call: func() error { return bcast(s.Ctx, s.Comm, buf, 0) }}
		if s.Rank != 0 {
			trial.Got, trial.Want = into(buf), wordsOf(0, 0)
		}
		return trial, nil
	}
}

func scatter(s Setup) (Trial, error) {
	var send []uint64
	if s.Rank == 0 {
		send = s.data(s.Size * s.Words)
	}
	recv := make([]uint64, s.Words)
	return Trial{Got: into(recv), Want: wordsOf(0, s.Rank*s.Words), Words: s.fromOthers(),
		Call: func() error { return collectives.Scatter(s.Ctx, s.Comm, send, recv, 0) }}, nil
}

func gather(s Setup) (Trial, error) {
	send, recv := s.data(s.Words), s.atRoot(s.Size*s.Words)
	return Trial{Got: into(recv), Want: blocksOf(s.Words, 0), Words: s.fromOthers(),
		Call: func() error { return collectives.Gather(s.Ctx, s.Comm, send, recv, 0) }}, nil
}

func allgather(s Setup) (Trial, error) {
	send, recv := s.data(s.Words), make([]uint64, s.Size*s.Words)
	return Trial{Got: into(recv), Want: blocksOf(s.Words, 0), Words: s.fromOthers(),
		Call: func() error { return collectives.Allgather(s.Ctx, s.Comm, send, recv) }}, nil
}

func alltoallBy(alltoall func(ctx context.Context, c *mpi.Comm, send, recv []uint64) error) func(Setup) (Trial, error) {
	return func(s Setup) (Trial, error) {
		send, recv := s.data(s.Size*s.Words), make([]uint64, s.Size*s.Words)
		return Trial{Got: into(recv), Want: blocksOf(s.Words, s.Rank*s.Words), Words: s.fromOthers(),
			Call: func() error { return alltoall(s.Ctx, s.Comm, send, recv) }}, nil
	}
}

// A reduction is a collective with the signature of Allreduce.
type reduction func(ctx context.Context, c *mpi.Comm, send, recv []uint64, op collectives.Op[uint64]) error

// summing is the Trial of a reduction that leaves the sum over the lowest ranks in recv.
func (s Setup) summing(reduce reduction, op collectives.Op[uint64], recv []uint64, ranks int) Trial {
	send := s.data(s.Words)
	return Trial{Got: into(recv), Want: sumsOf(ranks, 0), Words: s.Words,
		Call: func() error { return reduce(s.Ctx, s.Comm, send, recv, op) }}
}

func reduce(s Setup) (Trial, error) {
	toRoot := func(ctx context.Context, c *mpi.Comm, send, recv []uint64, op collectives.Op[uint64]) error {
		return collectives.Reduce(ctx, c, send, recv, op, 0)
	}
	return s.summing(toRoot, collectives.Sum, s.atRoot(s.Words), s.Size), nil
}

func allreduce(s Setup) (Trial, error) {
	return s.summing(collectives.Allreduce, collectives.Sum, make([]uint64, s.Words), s.Size), nil
}

func scan(s Setup) (Trial, error) {
	return s.summing(collectives.Scan, collectives.Sum, make([]uint64, s.Words), s.Rank+1), nil
}

func exscan(s Setup) (Trial, error) {
	trial := s.summing(collectives.Exscan, collectives.Sum, make([]uint64, s.Words), s.Rank)
	if s.Rank == 0 {
		trial.Got = nil
	}
	return trial, nil
}

func reduceScatter(s Setup) (Trial, error) {
	send, recv := s.data(s.Size*s.Words), make([]uint64, s.Words)
	return Trial{Got: into(recv), Want: sumsOf(s.Size, s.Rank*s.Words), Words: s.fromOthers(),
		Call: func() error { return collectives.ReduceScatter(s.Ctx, s.Comm, send, recv, nil, collectives.Sum) }}, nil
}
