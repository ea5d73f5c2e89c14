package mpi

import (
	"context"

	"github.com/tutti-mpi/tutti/mpi/engine"
	"github.com/tutti-mpi/tutti/mpi/engine/layout"
)

// A View is some of a slice's elements, such as a column or a block of a matrix. It travels in row-major
// order, and matches a slice or any other view with as many elements.
type View[T any] struct {
	view layout.View
	err  error
}

// Strided returns the view of the elements buf[i₀·strides[0] + i₁·strides[1] + …], where each index is
// below its shape. It has at most four dimensions. A view that overlaps itself or reaches past buf's end
// is an error of the call that uses it.
func Strided[T any](buf []T, shape, strides []int) View[T] {
	view, err := layout.NewView(layout.Bytes(buf), len(buf), shape, strides)
	if err != nil {
		err = engine.Invalid("%w", err)
	}
	return View[T]{view, err}
}

// Matrix returns the view of a row-major matrix whose rows begin stride elements apart. For a gonum
// matrix or a Slice of one, pass the Data, Rows, Cols and Stride of its RawMatrix.
func Matrix[T any](data []T, rows, cols, stride int) View[T] {
	return Strided(data, []int{rows, cols}, []int{stride, 1})
}

func (v *View[T]) message(verb engine.Verb, rank, tag int) engine.Message {
	m := engine.Message{Verb: verb, Type: layout.Of[T](), Rank: rank, Tag: tag, Err: v.err}
	if rank != ProcNull {
		m.SetView(&v.view)
	}
	return m
}

// SendView is Send for a view.
func SendView[T any](ctx context.Context, c *Comm, view View[T], to, tag int) error {
	m := view.message(engine.Send, to, tag)
	return c.send(ctx, &m)
}

// RecvView is Recv for a view.
func RecvView[T any](ctx context.Context, c *Comm, view View[T], from, tag int) (Status, error) {
	m := view.message(engine.Recv, from, tag)
	return statusOf(c.engine().Do(ctx, &m))
}

// IsendView is Isend for a view.
func IsendView[T any](c *Comm, view View[T], to, tag int) Request {
	m := view.message(engine.Send, to, tag)
	return Request(c.engine().Start(&m))
}

// IrecvView is Irecv for a view.
func IrecvView[T any](c *Comm, view View[T], from, tag int) Request {
	m := view.message(engine.Recv, from, tag)
	return Request(c.engine().Start(&m))
}
