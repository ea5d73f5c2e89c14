package mpi

import (
	"context"

	"github.com/tutti-mpi/tutti/mpi/engine"
	"github.com/tutti-mpi/tutti/mpi/engine/layout"
)

// A Status describes a message that has been received or probed. A send's is zero.
type Status struct {
	Source, Tag int
	Count       int // elements; for the Value calls, bytes
}

func statusOf(s engine.Status, err error) (Status, error) { return Status(s), err }

// Recv receives the oldest message from a rank with a tag into buf, which may be longer than the
// message. The rank may be AnySource, and the tag AnyTag.
func Recv[T any](ctx context.Context, c *Comm, buf []T, from, tag int) (Status, error) {
	return statusOf(c.engine().Do(ctx, describe(new(engine.Message), engine.Recv, buf, from, tag)))
}

// Irecv starts a Recv. The buffer must be left alone until the request is settled.
func Irecv[T any](c *Comm, buf []T, from, tag int) Request {
	return c.start(describe(new(engine.Message), engine.Recv, buf, from, tag))
}

// RecvNew receives a message of any length into a new slice. Unlike a Probe and a Recv, it cannot lose
// the message to another goroutine in between.
func RecvNew[T any](ctx context.Context, c *Comm, from, tag int) ([]T, Status, error) {
	m := engine.Message{Verb: engine.Recv, Type: layout.Of[T](), Rank: from, Tag: tag, Allocates: true}
	status, err := statusOf(c.engine().Do(ctx, &m))
	if err != nil {
		return nil, status, err
	}
	return layout.Elements[T](m.Buf), status, nil
}

// Probe waits for the message that a Recv into a []T would take, and describes it without receiving it.
// T only gives the Count its unit: for a message of another type, the Count is Undefined.
func Probe[T any](ctx context.Context, c *Comm, from, tag int) (Status, error) {
	return statusOf(c.engine().Do(ctx, describe[T](new(engine.Message), engine.Probe, nil, from, tag)))
}

// Iprobe is a Probe that does not wait.
func Iprobe[T any](c *Comm, from, tag int) (found bool, status Status, err error) {
	found, s, err := c.engine().Peek(describe[T](new(engine.Message), engine.Probe, nil, from, tag))
	return found, Status(s), err
}
