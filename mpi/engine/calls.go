package engine

import (
	"context"

	"github.com/tutti-mpi/tutti/mpi/engine/carried"
	"github.com/tutti-mpi/tutti/mpi/engine/frame"
)

// The point-to-point calls. Each takes the lock.

// Do makes a blocking call. A receive that Allocates leaves its buffer in the Message.
func (c *Comm) Do(ctx context.Context, m *Message) (Status, error) {
	if c == nil {
		return Status{}, ErrNoComm
	}
	e, cancelled := c.e, ctx.Err() != nil
	e.mu.Lock()
	if p := c.knownPeer(m); p != nil && !cancelled && e.profile == nil {
		status, done := Status{}, false
		if m.Verb < Recv {
			done = c.sendAtOnce(p, m)
		} else if m.Verb == Recv && validReceiveTag(m.Tag) {
			status, done = c.receiveAtOnce(p, m)
		}
		if done {
			e.mu.Unlock()
			return status, nil
		}
	}
	return c.doAndUnlock(ctx, m)
}

func (c *Comm) doAndUnlock(ctx context.Context, m *Message) (Status, error) {
	e := c.e
	defer e.mu.Unlock()
	if err := c.admit(ctx, m); err != nil {
		return Status{}, err
	}
	if e.profile != nil {
		defer e.profile.span(m.Verb.String(), now(), len(m.Buf))
	}
	if m.Allocates {
		r := c.start(m)
		if m.standby {
			r.op.standBy()
		}
		data, status, err := r.awaitNew(ctx)
		m.Buf = data
		return status, err
	}
	return c.start(m).await(ctx)
}

// Start makes an immediate call.
func (c *Comm) Start(m *Message) Request {
	if c == nil {
		return Refused(ErrNoComm)
	}
	c.e.mu.Lock()
	c.e.watcher.relyOn()
	request := c.startImmediate(m)
	c.e.mu.Unlock()
	return request
}

func (c *Comm) startImmediate(m *Message) Request {
	switch p := c.knownPeer(m); {
	case p == nil || !p.isNear(): // sends to a socket go in batches
	case m.Verb < Recv && c.sendAtOnce(p, m):
		op := c.e.spareOp()
		op.state = done
		return op.request()
	case m.Verb == Recv && validReceiveTag(m.Tag) && p.gone == nil && c.mail[pointToPoint].letters.Empty():
		op := c.newOpWith(p, m)
		op.enqueue(&c.mail[pointToPoint].receives, posted)
		return op.request()
	}
	c.e.calls++
	if err := c.check(m); err != nil {
		return Refused(c.refuse(m, err))
	}
	m.immediate = m.Verb != Bsend // whose request is done before its message has left
	return c.start(m)
}

// Exchange makes a send and a receive at once, and returns the receive's status.
func (c *Comm) Exchange(ctx context.Context, send, receive *Message) (Status, error) {
	if c == nil {
		return Status{}, ErrNoComm
	}
	e, cancelled := c.e, ctx.Err() != nil
	e.mu.Lock()
	defer e.mu.Unlock()
	to, from := c.knownPeer(send), c.knownPeer(receive)
	if to != nil && from != nil && !cancelled && e.profile == nil && validReceiveTag(receive.Tag) && c.sendAtOnce(to, send) {
		if status, ok := c.receiveAtOnce(from, receive); ok {
			return status, nil
		}
		if err := c.admit(ctx, receive); err != nil {
			return Status{}, err
		}
		return c.start(receive).await(ctx)
	}
	return c.exchange(ctx, send, receive)
}

func (c *Comm) exchange(ctx context.Context, send, receive *Message) (Status, error) {
	e := c.e
	if err := c.admit(ctx, send); err != nil {
		return Status{}, err
	}
	if err := c.admit(ctx, receive); err != nil {
		return Status{}, err
	}
	if e.profile != nil {
		defer e.profile.span("Sendrecv", now(), len(send.Buf))
	}
	both := [2]Request{c.start(send), c.start(receive)}
	e.waitAny(ctx, both[:])
	if !both[0].done() {
		e.waitAny(ctx, both[:1])
	}
	if failure := both[0].op.err; failure != nil {
		both[1].op.cancel(failure)
	}
	_, sendErr := both[0].take()
	status, err := both[1].await(ctx)
	if sendErr != nil {
		return status, sendErr
	}
	return status, err
}

// Peek is a probe that does not wait.
func (c *Comm) Peek(m *Message) (found bool, status Status, err error) {
	if c == nil {
		return false, Status{}, ErrNoComm
	}
	c.e.mu.Lock()
	defer c.e.mu.Unlock()
	if err := c.admit(context.Background(), m); err != nil {
		return false, Status{}, err
	}
	c.e.glance()
	r := c.start(m)
	if !r.done() {
		r.op.finish(nil)
		r.op.recycle()
		return false, Status{}, nil
	}
	status, err = r.take()
	return err == nil, status, err
}

func (c *Comm) admit(ctx context.Context, m *Message) error {
	c.e.calls++
	if err := c.check(m); err != nil {
		return c.refuse(m, err)
	}
	if ctx.Err() != nil {
		return c.refuse(m, carried.ContextError(ctx))
	}
	return nil
}

func (c *Comm) start(m *Message) Request {
	op := c.newOp(m)
	request := op.request()
	switch {
	case m.Rank == ProcNull:
		op.header = frame.Header{Source: ProcNull, Tag: AnyTag}
		op.finish(nil)
	case m.Verb == Recv:
		c.receive(op)
	case m.Verb == Probe:
		c.probe(op)
	case m.Verb == Bsend:
		c.sendBuffered(op, m)
	default:
		c.address(&op.header, m)
		op.peer.send(op, c.mustWait(m))
	}
	return request
}
