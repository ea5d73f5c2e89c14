package cases

import (
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
)

var pressure = []Case{
	{Name: "goroutines", About: "64 goroutines a rank in pingpongs of 8 B; each message", Kind: RoundTrip, Sizeless: true, Prepare: goroutines},
	{Name: "pending", About: "10,000 pending receives, matched last first; each message", Kind: RoundTrip, Sizeless: true, Prepare: pending},
	{Name: "unexpected", About: "10,000 waiting messages, received last first; each message", Kind: RoundTrip, Sizeless: true, Prepare: unexpected},
	{Name: "pingpong-rewritten", About: "pingpong, with a copy into the buffer before each send", Kind: RoundTrip, Prepare: pingPongRewritten},
	{Name: "allreduce-rewritten", About: "Allreduce, with a copy into the buffer before each call", Prepare: allreduceRewritten},
	{Name: "overlap", About: "Isend and Irecv, 1 ms of work, Wait and an answer; less the work", Kind: RoundTrip, Prepare: overlap(time.Millisecond)},
	{Name: "overlap-long", About: "the same with 10 ms of work", Kind: RoundTrip, Prepare: overlap(10 * time.Millisecond)},
}

func goroutines(s Setup) (Trial, error) {
	const count, volleys = 64, 16
	send, recv := s.data(count), make([]uint64, count)
	volley := func(own int) func() error {
		return s.volley(func() error { return mpi.Send(s.Ctx, s.Comm, send[own:][:1], s.peer(), own) }, func() error {
			_, err := mpi.Recv(s.Ctx, s.Comm, recv[own:][:1], s.peer(), own)
			return err
		})
	}
	return Trial{Got: into(recv), Want: wordsOf(s.peer(), 0), Operations: 2 * count * volleys, Words: 1, Call: func() error {
		var group errgroup.Group
		for own := range count {
			group.Go(func() (err error) {
				for i, call := 0, volley(own); i < volleys && err == nil; i++ {
					err = call()
				}
				return err
			})
		}
		return group.Wait()
	}}, nil
}

// backlog is how many operations wait at once. Word i travels with the tag i+1.
const backlog = 10_000

type starter func(c *mpi.Comm, buf []uint64, peer, tag int) mpi.Request

// queued is a Trial in which one rank starts all its operations and says so, and the other then
// starts its own in the opposite order.
func (s Setup) queued(firstRank int) Trial {
	buf, requests := s.data(backlog), make([]mpi.Request, backlog)
	start := [2]starter{mpi.Isend[uint64], mpi.Irecv[uint64]}[s.Rank]
	order, ready := slices.Backward(buf), s.recv(nil)
	if s.Rank == firstRank {
		order, ready = slices.All(buf), s.send(nil)
	}
	startAll := func() error {
		for i := range order {
			requests[i] = start(s.Comm, buf[i:][:1], s.peer(), i+1)
		}
		return nil
	}
	begin := sequence(ready, startAll)
	if s.Rank == firstRank {
		begin = sequence(startAll, ready)
	}
	call := sequence(begin, func() error { return mpi.WaitAll(s.Ctx, requests...) })
	return s.oneWay(Trial{Call: s.acknowledged(call, call), Operations: backlog, Words: 1}, buf)
}

func pending(s Setup) (Trial, error)    { return s.queued(1), nil }
func unexpected(s Setup) (Trial, error) { return s.queued(0), nil }

// rewriting returns a send buffer, and a call that fills it afresh.
func (s Setup) rewriting() ([]uint64, func() error) {
	source, send := s.data(s.Words), make([]uint64, s.Words)
	return send, func() error {
		copy(send, source)
		return nil
	}
}

func pingPongRewritten(s Setup) (Trial, error) {
	send, rewrite := s.rewriting()
	recv := make([]uint64, s.Words)
	return s.roundTrip(sequence(rewrite, s.send(send)), s.recv(recv), into(recv)), nil
}

func allreduceRewritten(s Setup) (Trial, error) {
	send, rewrite := s.rewriting()
	recv := make([]uint64, s.Words)
	call := sequence(rewrite, func() error { return collectives.Allreduce(s.Ctx, s.Comm, send, recv, collectives.Sum) })
	return Trial{Call: call, Got: into(recv), Want: sumsOf(s.Size, 0), Words: s.Words}, nil
}

// compute keeps a CPU busy, and makes no call.
func compute(work time.Duration) {
	for start := time.Now(); time.Since(start) < work; {
		continue
	}
}

func overlap(work time.Duration) func(Setup) (Trial, error) {
	return func(s Setup) (Trial, error) {
		buf := s.data(s.Words)
		around := func(start starter) func() error {
			return func() error {
				request := start(s.Comm, buf, s.peer(), tag)
				compute(work)
				return mpi.WaitAll(s.Ctx, request)
			}
		}
		return s.oneWay(Trial{Call: s.acknowledged(around(mpi.Isend), around(mpi.Irecv)), Words: s.Words, Work: work}, buf), nil
	}
}
