package mpi

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tutti-mpi/tutti/mpi/engine"
	"github.com/tutti-mpi/tutti/mpi/engine/frame"
)

// Split returns the communicator of the ranks that give the same colour, ordered by key and then by
// their old rank. A colour is not negative, or is Undefined, for which Split returns nil.
//
// On an inter-communicator it returns an inter-communicator, or nil if no remote rank has the colour.
func (c *Comm) Split(ctx context.Context, color, key int) (*Comm, error) {
	var invalid error
	if color < 0 && color != Undefined {
		invalid = engine.Invalid("the colour %d is negative, and not mpi.Undefined", color)
	}
	return c.derive(ctx, frame.Split, invalid, func(t *engine.Turn) membership {
		return c.split(t, color, key, c.engine().FirstGroup())
	})
}

// SplitByHost returns the communicator of the ranks on the caller's host, in their old order.
func (c *Comm) SplitByHost(ctx context.Context) (*Comm, error) {
	if c == nil {
		return nil, engine.ErrNoComm
	}
	return c.Split(ctx, c.Host(c.Rank()), 0)
}

// Create returns the communicator of a group of c's ranks, or nil to a rank that is not in it. All ranks
// of c call it. They may give different groups, as long as the members of each all give that one.
func (c *Comm) Create(ctx context.Context, group Group) (*Comm, error) {
	if c == nil {
		return nil, engine.ErrNoComm
	}
	invalid := c.refuseInter()
	if outsiders := group.Difference(c.Group()); outsiders.Size() > 0 {
		invalid = engine.Invalid("the group holds world rank %d, which is not in the communicator", outsiders.ranks[0])
	}
	return c.derive(ctx, frame.Create, invalid, func(t *engine.Turn) membership {
		key := slices.Index(group.ranks, c.engine().LocalGroup()[c.Rank()])
		if key < 0 {
			return c.split(t, Undefined, 0, 0)
		}
		var color uint64
		for _, rank := range group.ranks {
			color = engine.Mix(color, uint64(rank))
		}
		m := c.split(t, int(color>>1), key, 0)
		if t.OK() && len(m.members) != group.Size() {
			t.Fail(fmt.Errorf("%w: of the group of world ranks %v, only %v gave that group", ErrMismatch, group.ranks, m.members))
		}
		return m
	})
}

// split keeps the members below firstGroup apart from the rest, unless that is zero.
func (c *Comm) split(t *engine.Turn, color, key, firstGroup int) (m membership) {
	type choice struct{ color, key int }
	choices := exchange(t, choice{color, key})
	if color == Undefined {
		return m
	}
	var chosen []int
	for member, theirs := range choices {
		if theirs.color == color {
			chosen = append(chosen, member)
			if member < firstGroup {
				m.firstGroup++
			}
		}
	}
	if firstGroup > 0 && (m.firstGroup == 0 || m.firstGroup == len(chosen)) {
		return m
	}
	for _, group := range [][]int{chosen[:m.firstGroup], chosen[m.firstGroup:]} {
		slices.SortStableFunc(group, func(a, b int) int { return cmp.Compare(choices[a].key, choices[b].key) })
	}
	for _, member := range chosen {
		m.members = append(m.members, c.engine().Members()[member])
	}
	m.id = engine.Mix(t.ID(), uint64(color))
	return m
}
