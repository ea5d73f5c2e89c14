// Package mpi is message passing between the ranks of a parallel job.
//
// A program hands its work to [Main], and gorun starts it on any number of ranks and hosts. Ranks
// exchange slices with [Send] and [Recv], and any other value with [SendValue] and [RecvValue].
// Package collectives has the calls that all ranks make together, and package topology has grids.
//
// Arguments come in MPI's order, and the count and the type come from the slice. Its element type
// must hold no pointers. Types match by layout and not by name.
//
// Any goroutine may call. When a blocking call or a Wait returns, its buffers are the caller's again.
// A context that ends withdraws an operation that is not matched yet, which then never happened;
// a matched one runs until it completes or its peer fails. With reused buffers, calls allocate nothing.
package mpi
