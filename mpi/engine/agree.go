package engine

import (
	"context"
	"fmt"
	"math/big"
	"slices"

	"github.com/tutti-mpi/tutti/mpi/engine/frame"
)

// An agreement reaches one communicator's decisions, on which all ranks that survive agree whoever
// dies meanwhile. It relies on the launcher, which tells every rank of every death and of no false one.
//
// The chair is the lowest member that is not known to be dead. Each member votes to the chair, and again
// to each new chair. The chair decides once every living member has voted. A member that has a decision
// gives it to each new chair in place of a vote, and the chair adopts it. So a chair decides afresh only
// if no living member has decided. The last decision is kept, even after Free, for members that lag.
type agreement struct {
	e       *Engine
	id      uint64
	members []int // world ranks; nil until this rank first takes part

	decided  int32 // the number of the last decision
	decision ballot
	informed int // the chair that is known to have it

	waiter *Op // for the next decision
	own    ballot
	voted  int              // the chair that has own
	votes  map[vote]*ballot // that have no answer yet
}

type vote struct {
	number int32
	rank   int
}

// A ballot is a vote or a decision.
type ballot struct {
	flags  uint64
	dead   big.Int // a bit for each member
	absent int32   // a world rank that finished without voting, or nobodyAbsent
}

const (
	nobodyAbsent = -1
	noChair      = -1
)

func (e *Engine) agreement(id uint64) *agreement {
	a := e.agreements[id]
	if a == nil {
		a = &agreement{e: e, id: id, votes: map[vote]*ballot{}}
		e.agreements[id] = a
	}
	return a
}

func (a *agreement) send(kind frame.Kind, to int, number int32, b *ballot) {
	a.e.peer(to).tell(kind, frame.Header{Context: a.id, Tag: number, Call: b.flags, Source: b.absent}, b.dead.Bytes())
}

func (a *agreement) alive(rank int) bool { return a.e.peers[rank] == nil || !a.e.peers[rank].failed }

func (a *agreement) hear(from *peer, h *frame.Header, body []byte) {
	b := &ballot{flags: h.Call, absent: h.Source}
	b.dead.SetBytes(body)
	switch {
	case h.Kind() == frame.Vote:
		a.votes[vote{h.Tag, from.rank}] = b
	case a.waiter != nil && h.Tag == a.decided+1:
		a.decide(b, from.rank)
	}
	a.advance()
}

func (a *agreement) decide(b *ballot, source int) {
	a.decided++
	a.decision, a.informed = *b, source
	if a.waiter.state == agreeing && a.waiter.comm.id == a.id {
		a.waiter.finish(nil)
	}
	a.waiter = nil
}

// advance does whatever has become possible.
func (a *agreement) advance() {
	me := a.e.job.Rank
	if a.members != nil {
		chair := a.members[slices.IndexFunc(a.members, a.alive)]
		if a.waiter != nil && chair == me {
			a.count()
		}
		if a.decided > 0 && chair != me && chair != a.informed {
			a.informed = chair
			a.send(frame.Decision, chair, a.decided, &a.decision)
		}
		if a.waiter != nil && chair != me && chair != a.voted {
			a.voted = chair
			a.send(frame.Vote, chair, a.decided+1, &a.own)
		}
	}
	for v := range a.votes {
		switch {
		case v.number == a.decided:
			a.send(frame.Decision, v.rank, v.number, &a.decision)
		case v.number > a.decided && a.e.stage == finished:
			a.send(frame.Decision, v.rank, v.number, &ballot{absent: int32(me)})
		case v.number > a.decided:
			continue
		}
		delete(a.votes, v)
	}
}

// count decides, if every living member has voted.
func (a *agreement) count() {
	me, next := a.e.job.Rank, a.decided+1
	if len(a.votes) == 0 && slices.ContainsFunc(a.members, func(rank int) bool { return rank != me && a.alive(rank) }) {
		return
	}
	sum := &ballot{flags: a.own.flags, absent: nobodyAbsent}
	for member, rank := range a.members {
		switch b := a.votes[vote{next, rank}]; {
		case !a.alive(rank):
			sum.dead.SetBit(&sum.dead, member, 1)
		case b != nil:
			sum.flags &= b.flags
			sum.dead.Or(&sum.dead, &b.dead)
		case rank != me:
			return
		}
	}
	a.decide(sum, me)
}

// ask has a chair that has waited long send its own vote to those who are silent. One that has
// finished answers, and to any other it means nothing.
func (a *agreement) ask() {
	me := a.e.job.Rank
	if a.members[slices.IndexFunc(a.members, a.alive)] != me || a.voted == me {
		return
	}
	a.voted = me
	for _, rank := range a.members {
		if rank != me && a.votes[vote{a.decided + 1, rank}] == nil {
			a.send(frame.Vote, rank, a.decided+1, &a.own)
		}
	}
}

// A Decision is what the surviving members of a communicator have agreed on.
type Decision struct {
	Flags      uint64
	Survivors  []int  // world ranks, in the communicator's order
	FirstGroup int    // how many of them are in an inter-communicator's first group
	ID         uint64 // for a communicator of the survivors
}

// Agree returns the AND of the survivors' flags, and who they are. It works on a revoked
// communicator too, and takes the lock.
func (c *Comm) Agree(ctx context.Context, flags uint64, toShrink bool) (Decision, error) {
	if c == nil {
		return Decision{}, ErrNoComm
	}
	e, verb := c.e, verbAgree
	if toShrink {
		verb = verbShrink
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.calls++
	a := e.agreement(c.id)
	if err := c.usable(); err != nil {
		return Decision{}, c.Explain(verb.String(), err)
	}
	if a.waiter != nil {
		return Decision{}, c.Explain(verb.String(), Invalid("an earlier Agree or Shrink has not ended"))
	}
	a.members, a.voted, a.own = c.members, noChair, ballot{flags: flags, absent: nobodyAbsent}
	for _, member := range c.failures {
		a.own.dead.SetBit(&a.own.dead, member, 1)
	}
	op := e.newOp(c, verb)
	op.state, a.waiter = agreeing, op
	request := op.request()
	a.advance()
	if _, err := request.await(ctx); err != nil {
		a.waiter = &Op{} // the vote stands, and the others may need this rank to see it through
		return Decision{}, err
	}
	if absent := a.decision.absent; absent != nobodyAbsent {
		return Decision{}, c.Explain(verb.String(), fmt.Errorf("%w: %s has left the job", ErrRankFinished, e.describe(int(absent))))
	}
	return c.survivors(a), nil
}

func (c *Comm) survivors(a *agreement) Decision {
	d := Decision{Flags: a.decision.flags, ID: Mix(^c.id, uint64(a.decided))}
	for member, rank := range c.members {
		if a.decision.dead.Bit(member) == 0 {
			d.Survivors = append(d.Survivors, rank)
			if member < c.FirstGroup() {
				d.FirstGroup++
			}
		} else {
			c.e.peer(rank).fail("the other ranks have seen it die") // the launcher's own word is on its way
		}
	}
	return d
}
