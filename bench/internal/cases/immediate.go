package cases

import (
	"context"
	"time"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
)

var immediate = []Case{
	{Name: "ibarrier", About: "Ibarrier and Wait", Sizeless: true, Prepare: ibarrier},
	{Name: "ibcast", About: "Ibcast and Wait", Prepare: bcastBy(ibcast)},
	{Name: "ialltoall", About: "Ialltoall and Wait", Blocks: true, Prepare: alltoallBy(ialltoall)},
	{Name: "iallreduce", About: "Iallreduce and Wait", Prepare: iallreduce(0)},
	{Name: "iallreduce-overlap", About: "Iallreduce, 1 ms of work and Wait; less the work", Prepare: iallreduce(time.Millisecond)},
}

func ibarrier(s Setup) (Trial, error) {
	return Trial{Call: func() error { return mpi.WaitAll(s.Ctx, collectives.Ibarrier(s.Comm)) }}, nil
}

func ibcast(ctx context.Context, c *mpi.Comm, buf []uint64, root int) error {
	return mpi.WaitAll(ctx, collectives.Ibcast(c, buf, root))
}

func ialltoall(ctx context.Context, c *mpi.Comm, send, recv []uint64) error {
	return mpi.WaitAll(ctx, collectives.Ialltoall(c, send, recv))
}

func iallreduce(work time.Duration) func(Setup) (Trial, error) {
	reduce := func(ctx context.Context, c *mpi.Comm, send, recv []uint64, op collectives.Op[uint64]) error {
		request := collectives.Iallreduce(c, send, recv, op)
		if work > 0 {
			compute(work)
		}
		return mpi.WaitAll(ctx, request)
	}
	return func(s Setup) (Trial, error) {
		trial := s.summing(reduce, collectives.Sum, make([]uint64, s.Words), s.Size)
		trial.Work = work
		return trial, nil
	}
}
