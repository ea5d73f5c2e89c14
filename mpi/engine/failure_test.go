package engine_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/mpi/engine"
	"github.com/tutti-mpi/tutti/mpi/engine/inprocess"
)

// These tests stage the orders of events that real jobs meet once in thousands of runs.

// patience only tells a hang from a slow machine.
const patience = 20 * time.Second

// A stagedJob is ranks that the test drives one at a time, and to which it plays the launcher.
type stagedJob struct {
	*testing.T
	ctx    context.Context
	ranks  []*engine.Engine
	worlds []*mpi.Comm
	left   []<-chan error // nil for a rank that runs
}

func stage(t *testing.T, size int) *stagedJob {
	t.Parallel()
	ranks, err := inprocess.Start(size, engine.Options{Tiny: true}, nil)
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	j := &stagedJob{T: t, ctx: ctx, ranks: ranks, left: make([]<-chan error, size)}
	for _, e := range ranks {
		j.worlds = append(j.worlds, (*mpi.Comm)(e.World()))
	}
	return j
}

func begin(call func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- call() }()
	return result
}

// kill stops a rank, of which nobody hears yet.
func (j *stagedJob) kill(rank int) { j.ranks[rank].Stop() }

func (j *stagedJob) announce(dead int, to ...int) {
	for _, rank := range to {
		j.ranks[rank].HearOfDeath(dead)
	}
}

// excuse stands in for a dead rank at the last fence.
func (j *stagedJob) excuse(dead int) {
	j.left[dead] = begin(func() error { return j.ranks[dead].Session().Fence(j.ctx) })
}

func (j *stagedJob) finish(rank int) {
	j.left[rank] = begin(func() error { return j.ranks[rank].Close(j.ctx) })
	require.Eventually(j, j.ranks[rank].HasFinished, patience, time.Millisecond)
}

// end has all ranks leave, and expects no complaint.
func (j *stagedJob) end(dead ...int) {
	for _, rank := range dead {
		j.excuse(rank)
	}
	for rank, left := range j.left {
		if left == nil {
			j.finish(rank)
		}
	}
	for _, left := range j.left {
		require.NoError(j, <-left)
	}
}

func (j *stagedJob) send(from, to int, values ...int) {
	require.NoError(j, mpi.Send(j.ctx, j.worlds[from], values, to, 0))
}

func (j *stagedJob) recv(to, from int) error {
	_, _, err := mpi.RecvNew[int](j.ctx, j.worlds[to], from, 0)
	return err
}

func (j *stagedJob) agree(rank int) <-chan error {
	return begin(func() error { _, err := j.worlds[rank].Agree(j.ctx, true); return err })
}

// settle gives the ranks time to do the wrong thing. No test needs it in order to pass.
func settle() { time.Sleep(50 * time.Millisecond) }

func TestNoMessageOvertakesOneThatDiedWithItsSender(t *testing.T) {
	j := stage(t, 2)
	j.send(0, 1, 1)
	mpi.Isend(j.worlds[0], make([]int, 1000), 1, 0)
	j.send(0, 1, 3)
	j.kill(0)
	j.announce(0, 1)
	require.NoError(t, j.recv(1, 0))
	require.ErrorIs(t, j.recv(1, 0), mpi.ErrRankFailed)
	j.end(0)
}

func TestARankThatDiesWhileWakingAnotherLeavesItAwake(t *testing.T) {
	j := stage(t, 3)
	j.kill(2)
	received := begin(func() error { return j.recv(0, 1) })
	time.Sleep(300 * time.Millisecond) // until the wait has made its inquiry
	require.Eventually(t, j.ranks[0].SwallowAlarm, patience, time.Millisecond)
	j.announce(2, 0, 1)
	j.send(1, 0)
	require.NoError(t, <-received)
	j.end(2)
}

func TestAGoodbyeDoesNotOvertakeTheDeathThatCausedIt(t *testing.T) {
	j := stage(t, 3)
	j.send(0, 1)
	j.kill(2)
	j.announce(2, 0)
	j.finish(0)
	barrier := begin(func() error { return collectives.Barrier(j.ctx, j.worlds[1]) })
	settle()
	j.announce(2, 1)
	err := <-barrier
	require.ErrorIs(t, err, mpi.ErrRankFailed)
	require.NotErrorIs(t, err, mpi.ErrMismatch)
	j.end(2)
}

func TestAGoodbyeDoesNotOvertakeTheRevocationThatCausedIt(t *testing.T) {
	j := stage(t, 3)
	j.ranks[2].World().RevokeInPart(0)
	require.ErrorIs(t, j.recv(0, 2), mpi.ErrRevoked)
	j.finish(0)
	err := collectives.Barrier(j.ctx, j.worlds[1])
	require.ErrorIs(t, err, mpi.ErrRevoked)
	require.NotErrorIs(t, err, mpi.ErrMismatch)
	j.end()
}

func TestRanksMayPartWaysAfterADeath(t *testing.T) {
	j := stage(t, 3)
	j.kill(2)
	j.announce(2, 1)
	require.ErrorIs(t, collectives.Bcast(j.ctx, j.worlds[1], []int{0}, 1), mpi.ErrRankFailed)
	barrier := begin(func() error { return collectives.Barrier(j.ctx, j.worlds[0]) })
	settle()
	j.announce(2, 0)
	require.NotErrorIs(t, <-barrier, mpi.ErrMismatch)
	j.end(2)
}

func TestARevocationOutlivesItsRankOnACommunicatorNotYetMade(t *testing.T) {
	j := stage(t, 3)
	derive := func(rank int) *engine.Comm { return j.ranks[rank].World().Derive(7, "Shrink", []int{0, 1, 2}, 0) }
	derive(2).RevokeInPart(0)
	j.kill(2)
	j.announce(2, 0, 1)
	derive(0)
	_, err := mpi.Recv(j.ctx, (*mpi.Comm)(derive(1)), []int{}, 0, 0)
	require.ErrorIs(t, err, mpi.ErrRevoked)
	j.end(2)
}

func TestADeathAtTheLastFenceLeavesNobodyWaiting(t *testing.T) {
	j := stage(t, 3)
	for _, agreed := range []<-chan error{j.agree(0), j.agree(1), j.agree(2)} {
		require.NoError(t, <-agreed)
	}
	j.kill(0)
	j.announce(0, 1)
	j.finish(1)
	j.finish(2)
	j.excuse(0)
	settle()
	j.ranks[1].Locked(func() { // the new chair is past listening
		j.announce(0, 2)
		settle()
		select {
		case err := <-j.left[2]:
			j.left[2] = begin(func() error { return err })
		case <-j.ctx.Done():
		}
	})
	j.end()
}

func TestARankThatLagsHearsThatNoAgreementIsPossible(t *testing.T) {
	j := stage(t, 3)
	j.finish(2)
	for _, rank := range []int{0, 0, 1, 1} {
		require.ErrorIs(t, <-j.agree(rank), mpi.ErrRankFinished)
	}
	j.end()
}

func TestShrinkMayFollowAnAgreeThatWasGivenUp(t *testing.T) {
	j := stage(t, 2)
	ended, cancel := context.WithCancel(j.ctx)
	cancel()
	_, err := j.worlds[0].Agree(ended, false)
	require.ErrorIs(t, err, context.Canceled)
	shrunk := begin(func() error { _, err := j.worlds[0].Shrink(j.ctx); return err })
	settle()
	ok, err := j.worlds[1].Agree(j.ctx, true)
	require.NoError(t, err)
	require.False(t, ok, "the vote stands")
	_, err = j.worlds[1].Shrink(j.ctx)
	assert.NoError(t, err)
	require.NoError(t, <-shrunk)
	j.end()
}

func TestAgreeAgainstShrinkIsAMismatch(t *testing.T) {
	j := stage(t, 2)
	agreed := j.agree(0)
	_, err := j.worlds[1].Shrink(j.ctx)
	require.ErrorIs(t, err, mpi.ErrMismatch)
	require.ErrorIs(t, <-agreed, mpi.ErrMismatch)
	j.end()
}

func TestAMismatchLongPastIsStillFound(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	err := mpi.RunLocal(ctx, 2, func(ctx context.Context, c *mpi.Comm) error {
		for range 100 * c.Rank() {
			if _, err := c.Dup(ctx); err != nil {
				return err
			}
		}
		if c.Rank() == 0 {
			settle()
		}
		return collectives.Bcast(ctx, c, []int{0}, 1-c.Rank())
	}, func(o *engine.Options) { o.TCPOnly = true })
	require.ErrorIs(t, err, mpi.ErrMismatch)
}

func TestFreeInPlaceOfACollectiveIsAMismatch(t *testing.T) {
	j := stage(t, 2)
	for _, pause := range []time.Duration{0, 300 * time.Millisecond} { // before the other asks, and after
		waits, err := j.worlds[0].Dup(j.ctx)
		require.NoError(t, err)
		frees, err := j.worlds[1].Dup(j.ctx)
		require.NoError(t, err)
		time.AfterFunc(pause, frees.Free)
		err = collectives.Barrier(j.ctx, waits)
		require.ErrorIs(t, err, mpi.ErrMismatch)
		require.ErrorContains(t, err, "rank 1 on localhost never made that call")
	}
	j.end()
}
