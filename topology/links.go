package topology

import (
	"sync"

	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/mpi/engine"
	"github.com/tutti-mpi/tutti/mpi/engine/frame"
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

// A neighbour collective's tag is its kind, so that one never takes another's blocks.
const firstHaloTag = int(frame.Collectives)

func newLinks(public *mpi.Comm, sources, destinations []int) *links {
	private := (*mpi.Comm)((*engine.Comm)(public).Twin("the neighbour exchanges"))
	return &links{public: public, private: private, sources: sources, destinations: destinations}
}

func (l *links) free() {
	if l != nil {
		l.public.Free()
	}
}
