package engine

import (
	"github.com/tutti-mpi/tutti/mpi/engine/frame"
	"github.com/tutti-mpi/tutti/mpi/engine/layout"
)

// A short message within a host takes less time to cross than the general way takes to handle it, and after a
// socket's system call every function on the way runs cold. These are shortcuts. Each does nothing unless all is plain, and leaves every fault to the general way.

// knownPeer returns the peer of a call that is in order, if it has talked with this rank.
func (c *Comm) knownPeer(m *Message) *peer {
	e := c.e
	if uint(m.Rank) >= uint(c.remote.size) || m.Err != nil || m.Type.Err != nil || e.stage != running || c.freed || c.revoked != nil {
		return nil
	}
	if p := e.peers[c.members[c.remote.first+m.Rank]]; p != nil && !p.lost {
		e.calls++
		return p
	}
	return nil
}

// sendAtOnce is the whole of a send, which thus needs no Op.
func (c *Comm) sendAtOnce(p *peer, m *Message) bool {
	if uint(m.Tag) > MaxTag || c.mustWait(m) {
		return false
	}
	var h frame.Header
	c.address(&h, m)
	if !p.sendAtOnce(&h, m.Buf) {
		return false
	}
	m.staging.Release()
	return true
}

func (p *peer) sendAtOnce(h *frame.Header, body []byte) bool {
	if !p.takesEager(len(body)) || !p.outbox.Empty() || p.lost {
		return false
	}
	h.Set(frame.Eager, len(body))
	if p.out != nil && !p.out.Write(h, body) || p.out == nil && !p.streamAtOnce(h, body) {
		return false
	}
	p.credit -= len(body) + letterCost
	if p.e.profile != nil {
		p.e.profile.sent(p.rank, h, len(body))
	}
	return true
}

// streamAtOnce gives a short frame to the socket. What that does not take yet waits in the stream.
func (p *peer) streamAtOnce(h *frame.Header, body []byte) bool {
	if p.stream == nil || p.choked || !p.stream.Gather(h, body, true) {
		return false
	}
	flushed, err := p.stream.Flush()
	p.setChoked(!flushed)
	p.check(err)
	return err == nil
}

// plain reports whether a frame is a whole point-to-point message of this very type.
func plain(h *frame.Header, typ *layout.Type) bool {
	return h.Kind() == frame.Eager && h.Call == 0 && h.Layout == typ.Code
}

const (
	lockedLooks = 128 // at a ring, some microseconds, which a receive takes while it holds the lock
	briefYields = 32  // for a frame from one link, before a receive starts to mind the other links as well
)

// nextFrame returns the peer's next frame, or nil. If nothing else is under way, it waits a moment for one, and may
// let go of the lock.
func (c *Comm) nextFrame(p *peer, box int) (*frame.Header, []byte) {
	e := c.e
	for yields := 0; e.ops.urgent() == 0 && c.mail[box].letters.Empty(); yields++ {
		switch {
		case p.lost || c.revoked != nil || e.stage != running:
			return nil, nil
		case p.stream != nil:
			if h, body, idle := p.stream.Next(); !idle {
				e.passes++
				e.alertWatcher() // more may have been read
				return h, body
			}
		case p.in != nil && p.in.Await(min(e.pace.spins, lockedLooks)):
			return p.in.Next()
		case p.in == nil || !e.pace.crowded:
			return nil, nil
		}
		if yields == briefYields {
			break
		}
		e.mu.Unlock()
		yielded := e.pace.yieldBriefly()
		e.mu.Lock()
		if !yielded {
			break
		}
	}
	return nil, nil
}

// consume moves past an eager frame that nextFrame has returned.
func (p *peer) consume(length int) {
	if p.in != nil {
		p.in.Consume()
	} else {
		p.stream.Consume()
	}
	p.repay(length)
}

// receiveAtOnce is the whole of a receive, which thus needs no Op.
func (c *Comm) receiveAtOnce(p *peer, m *Message) (Status, bool) {
	if m.staging != nil {
		return Status{}, false
	}
	h, body := c.nextFrame(p, pointToPoint)
	if h == nil || h.Context != c.id || !plain(h, m.Type) || len(body) > len(m.Buf) && !m.Allocates || m.Tag != AnyTag && m.Tag != int(h.Tag) {
		return Status{}, false
	}
	if m.Allocates {
		m.Buf = newBuffer(len(body))
	}
	status := Status{m.Rank, int(h.Tag), m.Type.Count(copy(m.Buf, body))}
	p.consume(len(body))
	return status, true
}

// receiveAtOnce is the same for a collective's piece.
func (t *Turn) receiveAtOnce(buf []byte, from int) bool {
	c := t.c
	if t.err != nil || len(c.failures) > 0 || c.e.profile != nil {
		return false
	}
	p := c.e.peer(c.members[from])
	h, body := c.nextFrame(p, collectiveTraffic)
	if h == nil || h.Context != c.id || h.Kind() != frame.Eager || h.Collective() != t.call || len(body) != len(buf) {
		return false
	}
	p.consume(copy(buf, body))
	return true
}

// Take implements shm.Sink.
func (p *peer) Take(h *frame.Header, body []byte) (pause bool, err error) {
	if c := p.e.lastComm; c != nil && c.id == h.Context && p.e.profile == nil {
		receives := &c.mail[pointToPoint].receives
		if op := receives.First(); op != nil && plain(h, op.typ) && len(body) <= len(op.buf) && !op.allocates && op.entry.Key.Accepts(keyOf(h)) {
			op.header.Source, op.header.Tag, op.offer.Length = h.Source, h.Tag, copy(op.buf, body)
			op.finish(nil)
			p.repay(len(body))
			return receives.Empty(), nil
		}
	}
	to, err := p.Begin(h)
	if err != nil {
		return true, err
	}
	copy(to, body)
	return p.End(h), nil
}
