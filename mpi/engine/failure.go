package engine

import (
	"fmt"
	"slices"
)

// finish takes a peer's goodbye. What it sent before has arrived, and it matches nothing more.
func (p *peer) finish() {
	if p.gone != nil {
		return
	}
	p.gone = fmt.Errorf("%w: %s has left the job", ErrRankFinished, p.e.describe(p.rank))
	p.e.pollBoards()
	for op := range p.e.ops.all() {
		switch {
		case op.peer != p:
		case op.state == parting:
			op.finish(nil)
		case op.state == offered:
			op.finish(p.gone)
		case op.state == queued && op.offer.ID != op.id(): // not an offer, and the peer still reads
		default:
			op.cancel(p.gone)
		}
	}
}

// lose notes a broken link. Whether the peer counts as dead is for the launcher to say, so that all
// ranks see the same deaths, and so that the first cause is named and not its echoes.
func (p *peer) lose(cause error) {
	if p.lost {
		return
	}
	p.lost = true
	e := p.e
	e.alertWatcher()
	if e.stage == finished && p.gone != nil || e.stage == stopped {
		return // both have said goodbye, and it has hung up
	}
	text := fmt.Sprintf("%s lost its link to it: %v", e.describe(e.job.Rank), cause)
	e.errands.Go(func() {
		if e.parted.Load() || !e.session.Accuse(p.rank, text) {
			observer{e}.RankFailed(p.rank, text)
		}
	})
}

// fail ends everything that depends on a dead peer.
func (p *peer) fail(cause string) {
	e := p.e
	if p.failed || e.stage == stopped {
		return
	}
	p.readLastWords()
	p.gone = fmt.Errorf("%w: %s: %s", ErrRankFailed, e.describe(p.rank), cause)
	p.failed, p.lost, p.midway, p.arrival = true, true, nil, arrival{}
	e.alertWatcher()
	e.pollBoards()
	for _, c := range e.comms {
		c.noteFailure(p)
	}
	for op := range e.ops.all() {
		switch c := op.comm; {
		case op.state == unstarted:
		case op.peer == p:
			op.finish(p.gone)
		case c == nil || len(c.failures) == 0 || c.members[c.failures[len(c.failures)-1]] != p.rank:
		case op.collective() || op.peer == nil:
			op.cancel(p.gone) // its own peer may be waiting for the dead one
		}
	}
	for _, a := range e.agreements {
		a.advance()
	}
}

// readLastWords takes what the peer sent before it died.
func (p *peer) readLastWords() {
	for p.e.host.Dialled() {
		p.e.acceptRing()
	}
	for !p.lost && p.in != nil && p.in.Ready() {
		p.check(p.in.Read(p))
	}
	for more := p.stream != nil; more && !p.lost; {
		more, _ = p.stream.Read(p)
	}
}

func (c *Comm) noteFailure(p *peer) {
	for box := range c.mail {
		letters := &c.mail[box].letters
		for l := range letters.All() {
			if l.from == p && l.data == nil { // the bytes died with it
				letters.Remove(&l.entry)
			}
		}
	}
	if member := slices.Index(c.members, p.rank); member >= 0 {
		c.failures = append(c.failures, member)
		if c.revoked != nil && c.revoker == p.rank { // it may not have told everyone
			c.revoker = c.e.job.Rank
			c.announceRevocation()
		}
	}
}

func (c *Comm) deathOf(failure int) error { return c.e.peers[c.members[c.failures[failure]]].gone }

func (c *Comm) unacknowledged() error {
	return fmt.Errorf("%w (to receive from the others, call AckFailed)", c.deathOf(c.acknowledged))
}

// Failed returns the ranks that are known to have died, as point-to-point calls number them. With
// acknowledge, their deaths no longer fail receives from any source. It takes the lock.
func (c *Comm) Failed(acknowledge bool) (ranks []int) {
	c.e.mu.Lock()
	defer c.e.mu.Unlock()
	if acknowledge {
		c.acknowledged = len(c.failures)
	}
	for _, member := range c.failures {
		if rank := member - c.remote.first; rank >= 0 && rank < c.remote.size {
			ranks = append(ranks, rank)
		}
	}
	slices.Sort(ranks)
	return ranks
}
