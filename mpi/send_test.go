package mpi_test

import (
	"context"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/mpi/mpitest"
)

func TestSsendWaitsForItsReceive(t *testing.T) {
	onEveryLink(t, 2, func(t *mpitest.T, c *mpi.Comm) {
		for _, count := range []int{0, short, long} {
			if c.Rank() == 1 {
				must(mpi.Probe[int64](t.Context(), c, 0, 0))(t)
				barrier(t, c)
				barrier(t, c)
				require.Equal(t, numbers(count, 5), recv(t, c, 0, 0))
				continue
			}
			request := mpi.Issend(c, numbers(count, 5), 1, 0)
			barrier(t, c)
			done, _, err := request.Test()
			require.NoError(t, err)
			require.False(t, done)
			barrier(t, c)
			must(request.Wait(t.Context()))(t)
		}
	})
}

func TestBsendNeverWaitsAndOutlivesItsSender(t *testing.T) {
	onEveryLink(t, 2, func(t *mpitest.T, c *mpi.Comm) {
		if c.Rank() == 0 {
			buf := numbers(long, 0)
			require.NoError(t, mpi.Bsend(t.Context(), c, buf, 1, 0))
			clear(buf)
			return
		}
		_, err := mpi.Recv(t.Context(), c, []int64{}, 0, 1)
		require.ErrorIs(t, err, mpi.ErrRankFinished)
		require.Equal(t, numbers(long, 0), recv(t, c, 0, 0))
	})
}

func TestBsendStopsAtItsLimit(t *testing.T) {
	mpitest.Goroutines(t, 1, func(t *mpitest.T, c *mpi.Comm) {
		buf := numbers(long, 0)
		require.NoError(t, mpi.Bsend(t.Context(), c, buf, 0, 0))
		require.ErrorIs(t, mpi.Bsend(t.Context(), c, buf, 0, 0), mpi.ErrBufferFull)
		recv(t, c, 0, 0)
		require.NoError(t, mpi.Bsend(t.Context(), c, buf, 0, 0))
	}, tiny, mpi.BsendLimit(long*8*3/2))
}

func TestSynchronousSendsExposeADependenceOnBuffering(t *testing.T) {
	mpitest.Goroutines(t, 2, func(t *mpitest.T, c *mpi.Comm) {
		require.ErrorIs(t, mpi.Send(soon(t), c, []int64{1}, 1-c.Rank(), 0), context.DeadlineExceeded)
		barrier(t, c)
	}, mpi.SynchronousSends())
}

func TestSendToSelfAndProcNull(t *testing.T) {
	onEveryLink(t, 2, func(t *mpitest.T, c *mpi.Comm) {
		for _, count := range []int{short, long} {
			got := make([]int64, count)
			must(mpi.Sendrecv(t.Context(), c, numbers(count, 1), c.Rank(), 0, got, c.Rank(), 0))(t)
			require.Equal(t, numbers(count, 1), got)

			status := must(mpi.Sendrecv(t.Context(), c, numbers(count, 2), mpi.ProcNull, 0, got, mpi.ProcNull, 0))(t)
			require.Equal(t, mpi.Status{Source: mpi.ProcNull, Tag: mpi.AnyTag}, status)
			require.Equal(t, numbers(count, 1), got)
		}
	})
}

func TestASendFinishesWhileItsReceiverIsAway(t *testing.T) {
	for _, tcp := range []bool{false, true} {
		sent := make(chan struct{})
		mpitest.Job{Ranks: 2, TCP: tcp}.Run(t, func(t *mpitest.T, c *mpi.Comm) {
			buf := make([]int64, 1<<20)
			if c.Rank() == 0 {
				defer close(sent)
				send(t, c, buf, 1, 0)
				return
			}
			request := mpi.Irecv(c, buf, 0, 0)
			<-sent
			must(request.Wait(t.Context()))(t)
		})
	}
}

// The receive that must come first is for the message behind the whole flood.
func TestAFloodDeadlocksNoLegalProgram(t *testing.T) {
	onEveryLink(t, 2, func(t *mpitest.T, c *mpi.Comm) {
		const flood = 1000
		if c.Rank() == 0 {
			var requests []mpi.Request
			for i := range flood {
				requests = append(requests, mpi.Isend(c, numbers(short, int64(i)), 1, 0))
			}
			send(t, c, nil, 1, 1)
			require.NoError(t, mpi.WaitAll(t.Context(), requests...))
			return
		}
		recv(t, c, 0, 1)
		for i := range flood {
			require.Equal(t, numbers(short, int64(i)), recv(t, c, 0, 0))
		}
	})
}

func TestAFloodLeavesMemoryBounded(t *testing.T) {
	messages := 1 << 19
	if testing.Short() {
		messages = 1 << 15
	}
	for _, tcp := range []bool{false, true} {
		mpitest.Job{Ranks: 2, Processes: true, TCP: tcp}.Run(t, func(t *mpitest.T, c *mpi.Comm) {
			buf := make([]int64, 2048/8)
			for i := range messages {
				if c.Rank() == 0 {
					buf[0] = int64(i)
					send(t, c, buf, 1, 0)
					continue
				}
				if i%(messages/8) == 0 { // the sender runs ahead, and this rank takes in all that it may
					_, err := mpi.Recv(soon(t), c, buf, 0, 1)
					require.ErrorIs(t, err, context.DeadlineExceeded)
				}
				if _, err := mpi.Recv(t.Context(), c, buf, 0, 0); err != nil || buf[0] != int64(i) {
					t.Fatalf("message %d is %d: %v", i, buf[0], err)
				}
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			require.Less(t, memory.HeapSys, uint64(32<<20))
		})
	}
}

func TestASenderIsSlowedOnceItsCreditIsSpent(t *testing.T) {
	onEveryLink(t, 2, func(t *mpitest.T, c *mpi.Comm) {
		sent := 0
		for c.Rank() == 0 && mpi.Send(soon(t), c, numbers(short, 0), 1, 0) == nil {
			sent++
			require.Less(t, sent, 100)
		}
		barrier(t, c)
	})
}

func TestAMessageOverTwoGiB(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes 4 GiB of memory")
	}
	const length, step = 1<<31 + 4099, 1<<20 + 1
	for _, tcp := range []bool{false, true} {
		mpitest.Job{Ranks: 2, Processes: true, TCP: tcp}.Run(t, func(t *mpitest.T, c *mpi.Comm) {
			buf := make([]byte, length)
			if c.Rank() == 0 {
				for i := length - 1; i >= 0; i -= step {
					buf[i] = byte(i/step%255 + 1)
				}
				require.NoError(t, mpi.Send(t.Context(), c, buf, 1, 0))
				return
			}
			require.Equal(t, length, must(mpi.Recv(t.Context(), c, buf, 0, 0))(t).Count)
			for i := length - 1; i >= 0; i -= step {
				require.Equal(t, byte(i/step%255+1), buf[i])
			}
		})
	}
}
