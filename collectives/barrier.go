package collectives

import (
	"context"

	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/mpi/engine/frame"
	"github.com/tutti-mpi/tutti/mpi/engine/layout"
)

// Barrier returns once every rank has called it; on an inter-communicator, every rank of both groups.
func Barrier(ctx context.Context, c *mpi.Comm) error { return new(call).barrier(c).do(ctx) }

// Ibarrier starts a Barrier.
func Ibarrier(c *mpi.Comm) mpi.Request { return new(call).barrier(c).start() }

var noElements = &layout.Type{}

// A barrier runs as an Allreduce of nothing.
func (k *call) barrier(c *mpi.Comm) *call {
	k.open(frame.Barrier, c, noElements)
	k.op = reducer{size: 1}
	return k
}
