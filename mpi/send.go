package mpi

import (
	"context"

	"github.com/tutti-mpi/tutti/mpi/engine"
	"github.com/tutti-mpi/tutti/mpi/engine/layout"
)

// Send sends buf to a rank. It may return before the message is received, or wait for that: a program
// must not depend on which. Two messages from one goroutine that match one receive arrive in order.
func Send[T any](ctx context.Context, c *Comm, buf []T, to, tag int) error {
	return c.send(ctx, describe(new(engine.Message), engine.Send, buf, to, tag))
}

// Ssend is a Send that returns only once a receive has matched the message.
func Ssend[T any](ctx context.Context, c *Comm, buf []T, to, tag int) error {
	return c.send(ctx, describe(new(engine.Message), engine.Ssend, buf, to, tag))
}

// Bsend is a Send that never waits for the receiver: it keeps a copy. Once a rank's copies would pass
// its [BsendLimit], it fails with [ErrBufferFull].
func Bsend[T any](ctx context.Context, c *Comm, buf []T, to, tag int) error {
	return c.send(ctx, describe(new(engine.Message), engine.Bsend, buf, to, tag))
}

// Rsend is a Send whose receive has been started already. If it has not, the message still arrives.
func Rsend[T any](ctx context.Context, c *Comm, buf []T, to, tag int) error {
	return c.send(ctx, describe(new(engine.Message), engine.Rsend, buf, to, tag))
}

// Isend starts a Send. The buffer must not change until the request is settled.
func Isend[T any](c *Comm, buf []T, to, tag int) Request {
	return c.start(describe(new(engine.Message), engine.Send, buf, to, tag))
}

// Issend starts an Ssend.
func Issend[T any](c *Comm, buf []T, to, tag int) Request {
	return c.start(describe(new(engine.Message), engine.Ssend, buf, to, tag))
}

// Ibsend starts a Bsend.
func Ibsend[T any](c *Comm, buf []T, to, tag int) Request {
	return c.start(describe(new(engine.Message), engine.Bsend, buf, to, tag))
}

// Irsend starts an Rsend.
func Irsend[T any](c *Comm, buf []T, to, tag int) Request {
	return c.start(describe(new(engine.Message), engine.Rsend, buf, to, tag))
}

// describe fills in the caller's Message, since returning one would cost a copy.
func describe[T any](m *engine.Message, verb engine.Verb, buf []T, rank, tag int) *engine.Message {
	m.Verb, m.Buf, m.Type, m.Rank, m.Tag = verb, layout.Bytes(buf), layout.Of[T](), rank, tag
	return m
}

func (c *Comm) start(m *engine.Message) Request { return Request(c.engine().Start(m)) }

func (c *Comm) send(ctx context.Context, m *engine.Message) error {
	_, err := c.engine().Do(ctx, m)
	return err
}
