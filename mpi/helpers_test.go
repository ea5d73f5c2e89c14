package mpi_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/mpi/engine"
	"github.com/tutti-mpi/tutti/mpi/mpitest"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/tutti-mpi/tutti/mpi.untilSignal.func1"))
}

// The lengths of a message of int64 that is sent at once, and of one that waits for its receive.
const short, long = 2, 1000

func tiny(o *engine.Options) { o.Tiny, o.Crowding = true, engine.Spacious }

// onEveryLink runs body over each kind of link, with buffers so small that long crosses every limit.
func onEveryLink(t *testing.T, ranks int, body mpitest.Body) {
	t.Helper()
	for _, link := range []struct {
		name string
		job  mpitest.Job
	}{
		{"heap", mpitest.Job{}},
		{"rings", mpitest.Job{Options: []mpi.Option{mpi.NoSingleCopy()}}},
		{"shm", mpitest.Job{Processes: true}},
		{"tcp", mpitest.Job{TCP: true}},
	} {
		link.job.Ranks, link.job.Options = ranks, append(link.job.Options, tiny)
		t.Run(link.name, func(t *testing.T) { link.job.Run(t, body) })
	}
}

func numbers(count int, first int64) []int64 {
	list := make([]int64, count)
	for i := range list {
		list[i] = first + int64(i)
	}
	return list
}

func barrier(t *mpitest.T, c *mpi.Comm) {
	t.Helper()
	require.NoError(t, collectives.Barrier(t.Context(), c))
}

func send(t *mpitest.T, c *mpi.Comm, buf []int64, to, tag int) {
	t.Helper()
	require.NoError(t, mpi.Send(t.Context(), c, buf, to, tag))
}

func recv(t *mpitest.T, c *mpi.Comm, from, tag int) []int64 {
	t.Helper()
	got, _, err := mpi.RecvNew[int64](t.Context(), c, from, tag)
	require.NoError(t, err)
	return got
}

func ended(t testing.TB) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	return ctx
}

func soon(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

// must returns a function that unwraps a result, as in must(c.Dup(ctx))(t).
func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		require.NoError(t, err)
		return v
	}
}
