package topology

import (
	"context"
	"sync"

	"github.com/tutti-mpi/tutti/mpi"
)

// links joins a rank to its neighbours.
type links struct {
	public, private       *mpi.Comm // the user's messages travel on one, this package's on the other
	sources, destinations []int
	// opposed says that neighbours come in pairs, and that what leaves by one side arrives on the other.
	opposed bool

	mutex sync.Mutex // guards spare and each flight's number, and is held while a collective starts
	spare []*flight
}

const neighborTag = 0 // Halos take the tags above it

// newLinks takes over public, and frees it on an error.
func newLinks(ctx context.Context, public *mpi.Comm, sources, destinations []int) (*links, error) {
	private, err := public.Dup(ctx)
	if err != nil {
		public.Free()
		return nil, err
	}
	return &links{public: public, private: private, sources: sources, destinations: destinations}, nil
}

func (l *links) free() {
	if l != nil {
		l.public.Free()
		l.private.Free()
	}
}

func (l *links) revoke() {
	l.public.Revoke()
	l.private.Revoke()
}
