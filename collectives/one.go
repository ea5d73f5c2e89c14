package collectives

import (
	"context"
	"unsafe"

	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/mpi/engine/layout"
	"github.com/tutti-mpi/tutti/mpi/engine/pool"
)

// BcastOne returns the root's v.
func BcastOne[T any](ctx context.Context, c *mpi.Comm, v T, root int) (T, error) {
	return withOne(v, func(send, recv []T) error {
		copy(recv, send)
		return Bcast(ctx, c, recv, root)
	})
}

// ReduceOne returns to the root the combination of every rank's v, and to the others the zero value.
func ReduceOne[T any](ctx context.Context, c *mpi.Comm, v T, op Op[T], root int) (T, error) {
	return withOne(v, func(send, recv []T) error { return Reduce(ctx, c, send, recv, op, root) })
}

// AllreduceOne returns the combination of every rank's v.
func AllreduceOne[T any](ctx context.Context, c *mpi.Comm, v T, op Op[T]) (T, error) {
	return withOne(v, func(send, recv []T) error { return Allreduce(ctx, c, send, recv, op) })
}

// ScanOne returns the combination of the v of the ranks up to the caller's.
func ScanOne[T any](ctx context.Context, c *mpi.Comm, v T, op Op[T]) (T, error) {
	return withOne(v, func(send, recv []T) error { return Scan(ctx, c, send, recv, op) })
}

// ExscanOne returns the combination of the v of the ranks below the caller's, and to rank 0 the zero value.
// With Sum, that is where each rank's items begin.
func ExscanOne[T any](ctx context.Context, c *mpi.Comm, v T, op Op[T]) (T, error) {
	return withOne(v, func(send, recv []T) error { return Exscan(ctx, c, send, recv, op) })
}

// withOne lends a collective two buffers of one element, since local ones would move to the heap.
func withOne[T any](v T, collective func(send, recv []T) error) (result T, err error) {
	if layout.Of[T]().Err != nil { // the collective says why
		return result, collective(nil, nil)
	}
	scratch := pool.Get(max(2*int(unsafe.Sizeof(v)), 1))
	defer scratch.Release()
	both := unsafe.Slice((*T)(unsafe.Pointer(&scratch.Bytes[0])), 2)
	both[0], both[1] = v, result
	if err := collective(both[:1], both[1:]); err != nil {
		return result, err
	}
	return both[1], nil
}
