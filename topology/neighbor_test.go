package topology_test

import (
	"context"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/topology"
)

const untouched = -1

func TestCartNeighborsGetTheFacingBlock(t *testing.T) {
	for _, dims := range [][]int{{1}, {2}, {3}, {1, 1}, {1, 2}, {2, 2}, {3, 2}, {2, 1, 3}, {2, 2, 2}} {
		for _, wraps := range []bool{true, false} {
			onCart(t, dims, slices.Repeat([]bool{wraps}, len(dims)), func(ctx context.Context, cart *topology.Cart) {
				for _, n := range []int{0, 1, 3000} {
					var send, want, wantGathered []int
					for side, peer := range cart.Neighbors() {
						facing, theirs := 10*peer+(side^1), peer
						if peer == mpi.ProcNull {
							facing, theirs = untouched, untouched
						}
						send = append(send, slices.Repeat([]int{10*cart.Rank() + side}, n)...)
						want = append(want, slices.Repeat([]int{facing}, n)...)
						wantGathered = append(wantGathered, slices.Repeat([]int{theirs}, n)...)
					}
					recv := slices.Repeat([]int{untouched}, len(send))
					assert.NoError(t, topology.NeighborAlltoall(ctx, cart, send, recv))
					assert.True(t, slices.Equal(want, recv), "%v, periodic %v", dims, wraps)
					assert.NoError(t, topology.NeighborAllgather(ctx, cart, slices.Repeat([]int{cart.Rank()}, n), recv))
					assert.True(t, slices.Equal(wantGathered, recv), "%v, periodic %v", dims, wraps)
				}
			})
		}
	}
}

func TestGraphWithRepeatedEdgesLoopsAndALoneRank(t *testing.T) {
	edges := []topology.Edge{{From: 0, To: 2}, {From: 0, To: 1}, {From: 0, To: 2}, {From: 2, To: 2}, {From: 1, To: 0}}
	sources := [][]int{{1}, {0}, {0, 0, 2}, nil}
	destinations := [][]int{{2, 1, 2}, {0}, {2}, nil}
	want := [][]int{{10}, {1}, {0, 2, 20}, {}}
	onRanks(t, 4, func(ctx context.Context, world *mpi.Comm) {
		me := world.Rank()
		fromEdges := must(topology.NewGraphFromEdges(ctx, world, pick(world, edges, nil)))
		for _, g := range []*topology.Graph{fromEdges, must(fromEdges.Dup(ctx)), must(topology.NewGraph(ctx, world, sources[me], destinations[me]))} {
			assert.Equal(t, sources[me], g.Sources())
			assert.Equal(t, destinations[me], g.Destinations())
			send, recv := []int{10 * me, 10*me + 1, 10*me + 2}[:len(destinations[me])], make([]int, len(sources[me]))
			assert.NoError(t, topology.NeighborAlltoall(ctx, g, send, recv))
			assert.Equal(t, want[me], recv)
			g.Free()
		}
	})
}

func TestNeighborVForms(t *testing.T) {
	onCart(t, []int{3}, []bool{true}, func(ctx context.Context, ring *topology.Cart) {
		me := ring.Rank()
		before, after := ring.Shift(0, 1)
		run := func(value, n int) []int { return slices.Repeat([]int{value}, n) }

		assert.NoError(t, topology.NeighborAllgather(ctx, ring, []struct{}{{}}, make([]struct{}, 2)))

		recv := make([]int, before+after)
		assert.NoError(t, topology.NeighborAllgatherv(ctx, ring, run(me, me), recv, []int{before, after}, nil))
		assert.Equal(t, append(run(before, before), run(after, after)...), recv)

		recv = run(untouched, 5)
		assert.NoError(t, topology.NeighborAlltoallv(ctx, ring, []int{me, me, 10 + me}, []int{1, 2}, []int{2, 0}, recv, []int{2, 1}, []int{3, 0}))
		assert.Equal(t, []int{10 + after, untouched, untouched, before, before}, recv)
	})
}

func TestBadBuffersFailTheNeighborsTooAndLeaveNothingBehind(t *testing.T) {
	onCart(t, []int{3}, []bool{true}, func(ctx context.Context, ring *topology.Cart) {
		c, ones := ring.Comm, []int{1, 1}
		send, recv := []int{c.Rank(), c.Rank()}, make([]int, 2)
		for want, err := range map[string]error{
			"send: 1 elements":    topology.NeighborAlltoall(ctx, ring, pick(c, send[:1], send), recv),
			"recv has 4":          topology.NeighborAlltoall(ctx, ring, send, pick(c, make([]int, 4), recv)),
			"recv has 2":          topology.NeighborAllgather(ctx, ring, pick(c, send, send[:1]), recv),
			"send and recv":       topology.NeighborAlltoall(ctx, ring, send, pick(c, send, recv)),
			"1 counts":            topology.NeighborAlltoallv(ctx, ring, send, pick(c, ones[:1], ones), nil, recv, ones, nil),
			"1 offsets":           topology.NeighborAlltoallv(ctx, ring, send, ones, pick(c, ones[:1], nil), recv, ones, nil),
			"count -1":            topology.NeighborAllgatherv(ctx, ring, send[:1], recv, pick(c, []int{-1, 3}, ones), nil),
			"offset 2":            topology.NeighborAllgatherv(ctx, ring, send[:1], recv, ones, pick(c, []int{0, 2}, nil)),
			"blocks 0 and 1":      topology.NeighborAllgatherv(ctx, ring, send[:1], recv, ones, pick(c, ones, nil)),
			"add up to 1":         topology.NeighborAllgatherv(ctx, ring, send[:1], recv, pick(c, []int{0, 1}, ones), nil),
			"other than the 0 el": topology.NeighborAlltoall(ctx, ring, pick(c, nil, send), pick(c, nil, recv)),
		} {
			if c.Rank() == 2 {
				assert.ErrorContains(t, err, want)
			} else {
				assert.ErrorIs(t, err, mpi.ErrMismatch, want)
				assert.ErrorContains(t, err, "rank 2")
			}
		}
		assert.NoError(t, topology.NeighborAlltoall(ctx, ring, send, recv))
		assert.Equal(t, ring.Neighbors(), recv)
	})
}

func TestOwnMessagesNeverMeetNeighborTraffic(t *testing.T) {
	onCart(t, []int{2}, []bool{true}, func(ctx context.Context, ring *topology.Cart) {
		got := []int{untouched}
		anything := mpi.Irecv(ring.Comm, got, mpi.AnySource, mpi.AnyTag)
		assert.NoError(t, topology.NeighborAllgather(ctx, ring, []int{1}, make([]int, 2)))
		assert.NoError(t, must(topology.NewHalo[int](ctx, ring, []int{1}, 1)).Exchange(ctx, make([]int, 3)))
		assert.NoError(t, mpi.Send(ctx, ring.Comm, []int{42}, 1-ring.Rank(), 0))
		must(anything.Wait(ctx))
		assert.Equal(t, 42, got[0])
	})
}

func TestImmediateFormsOverlapAndSettleOnce(t *testing.T) {
	onCart(t, []int{2}, []bool{true}, func(ctx context.Context, ring *topology.Cart) {
		me, other := ring.Rank(), 1-ring.Rank()
		assert.NoError(t, topology.Request{}.Wait(ctx))
		settled := topology.IneighborAllgather(ring, []int{0}, make([]int, 2))
		assert.NoError(t, settled.Wait(ctx))

		if me == 1 { // holds back until rank 0 has looked
			must(mpi.Recv[int](ctx, ring.Comm, nil, 0, 0))
		}
		first, second := make([]int, 2), make([]int, 2)
		a := topology.IneighborAlltoall(ring, []int{me, 10 + me}, first)
		b := topology.IneighborAllgather(ring, []int{20 + me}, second)
		assert.NoError(t, settled.Wait(ctx))
		if me == 0 {
			assert.False(t, must(a.Test()))
			assert.NoError(t, mpi.Send[int](ctx, ring.Comm, nil, 1, 0))
		}
		assert.NoError(t, b.Wait(ctx))
		for !must(a.Test()) {
			runtime.Gosched()
		}
		assert.Equal(t, []int{10 + other, other, 20 + other, 20 + other}, append(first, second...))
	})
}

func TestDifferentNeighborCollectivesAreAMismatch(t *testing.T) {
	for name, other := range map[string]func(context.Context, *topology.Cart) error{
		"NeighborAllgather": func(ctx context.Context, ring *topology.Cart) error {
			return topology.NeighborAllgather(ctx, ring, make([]int, 1), make([]int, 2))
		},
		"Barrier": func(ctx context.Context, ring *topology.Cart) error { return collectives.Barrier(ctx, ring.Comm) },
	} {
		onRanks(t, 2, func(ctx context.Context, world *mpi.Comm) {
			ring := must(topology.NewCart(ctx, world, []int{2}, []bool{true}))
			assert.NoError(t, collectives.Barrier(ctx, world))
			var err error
			if ring.Rank() == 0 {
				err = topology.NeighborAlltoall(ctx, ring, make([]int, 2), make([]int, 2))
			} else {
				err = other(ctx, ring)
			}
			assert.ErrorIs(t, err, mpi.ErrMismatch)
			assert.ErrorContains(t, err, "NeighborAlltoall()")
			assert.ErrorContains(t, err, name+"()")
		})
	}
}

func TestNeighborCollectivesPassAnImmediateCollective(t *testing.T) {
	onCart(t, []int{3}, []bool{true}, func(ctx context.Context, ring *topology.Cart) {
		for range 20 {
			barrier := collectives.Ibarrier(ring.Comm)
			assert.NoError(t, topology.NeighborAllgather(ctx, ring, make([]int, 1), make([]int, 2)))
			assert.NoError(t, topology.NeighborAlltoall(ctx, ring, make([]int, 2), make([]int, 2)))
			assert.NoError(t, mpi.WaitAll(ctx, barrier, collectives.Ibarrier(ring.Comm)))
		}
	})
}
