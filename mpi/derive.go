package mpi

import (
	"context"

	"github.com/tutti-mpi/tutti/mpi/engine"
	"github.com/tutti-mpi/tutti/mpi/engine/frame"
	"github.com/tutti-mpi/tutti/mpi/engine/layout"
)

// A membership describes a new communicator. One with no members leaves this rank out.
type membership struct {
	id         uint64
	members    []int // world ranks
	firstGroup int   // as for engine.Comm.Derive
}

// derive runs the collective call in which agree works out a new communicator.
func (c *Comm) derive(ctx context.Context, kind frame.Collective, invalid error, agree func(*engine.Turn) membership) (*Comm, error) {
	t, err := c.engine().Begin(ctx, &engine.Collective{Kind: kind, Root: frame.None, Count: frame.None, Type: layout.EncodedType, Err: invalid})
	if err != nil {
		return nil, err
	}
	var m membership
	if t.OK() {
		m = agree(t)
	}
	if err := t.End(); err != nil || m.members == nil {
		return nil, err
	}
	return (*Comm)(c.engine().Derive(m.id, kind.String(), m.members, m.firstGroup)), nil
}

// exchange returns every member's value, or nil on an error. Values go up a binomial tree to member 0
// and come back down, which needs no link between most pairs.
func exchange[T any](t *engine.Turn, mine T) []T {
	me, size := t.Rank(), t.Size()
	all := make([]T, size)
	all[me] = mine
	reach := 1 // this member speaks for those from me to me+reach
	for ; reach < size && me&reach == 0; reach *= 2 {
		if child := me + reach; child < size {
			t.Expect(layout.Bytes(all[child:min(child+reach, size)]), child)
		}
	}
	if t.Wait() && me > 0 {
		t.Send(layout.Bytes(all[me:min(me+reach, size)]), me-reach)
		t.Wait()
		t.Recv(layout.Bytes(all), me-reach)
	}
	for reach /= 2; reach > 0; reach /= 2 {
		if me+reach < size {
			t.Send(layout.Bytes(all), me+reach)
		}
	}
	if !t.Wait() {
		return nil
	}
	return all
}
