package mpi

import (
	"context"

	"github.com/tutti-mpi/tutti/mpi/engine"
	"github.com/tutti-mpi/tutti/mpi/engine/layout"
)

var errOverlap = engine.Invalid("the send and receive buffers overlap: to use one buffer for both, call SendrecvReplace")

// Sendrecv sends and receives at once, so that ranks can pass data round a ring without deadlock.
func Sendrecv[T any](ctx context.Context, c *Comm, send []T, to, sendTag int, recv []T, from, recvTag int) (Status, error) {
	out, in := describe(new(engine.Message), engine.Send, send, to, sendTag), describe(new(engine.Message), engine.Recv, recv, from, recvTag)
	if layout.Overlap(out.Buf, in.Buf) && to != ProcNull && from != ProcNull {
		out.Err = errOverlap
	}
	return statusOf(c.engine().Exchange(ctx, out, in))
}

// SendrecvReplace sends buf, and receives another message in its place.
func SendrecvReplace[T any](ctx context.Context, c *Comm, buf []T, to, sendTag, from, recvTag int) (Status, error) {
	out, in := describe(new(engine.Message), engine.Send, buf, to, sendTag), describe(new(engine.Message), engine.Recv, buf, from, recvTag)
	out.Detach()
	return statusOf(c.engine().Exchange(ctx, out, in))
}
