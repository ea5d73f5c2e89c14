package mpi

import "github.com/tutti-mpi/tutti/mpi/engine"

// An Option changes how a job communicates. All ranks must give the same ones.
type Option func(*engine.Options)

// SynchronousSends makes every standard and ready send wait for its receive, as [Ssend] does. A correct
// program still works, and one that depends on buffering deadlocks at once and not at some later size.
func SynchronousSends() Option { return func(o *engine.Options) { o.Synchronous = true } }

// BsendLimit sets how many bytes of buffered sends a rank may hold. The default is 128 MiB.
func BsendLimit(bytes int) Option { return func(o *engine.Options) { o.BsendLimit = bytes } }

// NoSingleCopy moves long messages through shared memory, as where the system denies one process
// access to another's memory. That case is found by itself, so this is only for measuring it.
func NoSingleCopy() Option { return func(o *engine.Options) { o.NoSingleCopy = true } }

func collect(opts []Option) (options engine.Options) {
	for _, opt := range opts {
		opt(&options)
	}
	return options
}
