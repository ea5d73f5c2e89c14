package topology

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/tutti-mpi/tutti/mpi"
)

// links joins a rank to its neighbours.
type links struct {
	public, private       *mpi.Comm // the user's messages travel on one, this package's on the other
	sources, destinations []int
	// opposed says that neighbours come in pairs, and that what leaves by one side arrives on the other.
	opposed bool

	mutex sync.Mutex // held during a neighbour collective
	round round
}

const neighborTag = 0 // Halos take the tags above it

// newLinks takes over public, and frees it on an error.
func newLinks(ctx context.Context, public *mpi.Comm, sources, destinations []int) (*links, error) {
	private, err := public.Dup(ctx)
	if err != nil {
		public.Free()
		return nil, err
	}
	l := &links{public: public, private: private, sources: sources, destinations: destinations}
	l.round = round{links: l, tag: neighborTag}
	return l, nil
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

// A round is the messages of one exchange with the neighbours. All are started before any is
// waited for, so messages between two ranks match in the order in which they were started.
type round struct {
	links   *links
	tag     int
	pending []transfer
	problem error // with this rank's arguments
}

type transfer struct {
	request mpi.Request
	peer    int
	count   int // the elements due, or outgoing
}

const outgoing = -1

func (r *round) add(request mpi.Request, peer, count int) {
	r.pending = append(r.pending, transfer{request, peer, count})
}

// A refusal stands in for the data of a rank whose arguments are bad. No data has its layout.
type refusal struct {
	_ [3]uint8
	_ complex64
	_ bool
}

// refuse takes part in the round without data. The neighbours then get an error in place of
// a hang, and the next round finds no stale message.
func (r *round) refuse(problem error, sources, destinations []int) {
	r.problem = invalid(problem)
	for _, peer := range sources {
		r.add(mpi.Irecv[refusal](r.links.private, nil, peer, r.tag), peer, 0)
	}
	for _, peer := range destinations {
		r.add(mpi.Isend(r.links.private, []refusal{{}}, peer, r.tag), peer, outgoing)
	}
}

// finish waits for every message, and returns the first fault.
func (r *round) finish(ctx context.Context, call string) error {
	first, withdrawn := r.problem, false
	for _, t := range r.pending {
		status, err := t.request.Wait(ctx)
		if err != nil && ctx.Err() != nil && !withdrawn {
			withdrawn = true
			r.links.revoke() // the ranks are out of step, and a neighbour may wait for ever
		}
		if first == nil {
			first = t.check(status, err)
		}
	}
	r.pending, r.problem = r.pending[:0], nil
	if first != nil {
		return failed(r.links.public, call, first)
	}
	return nil
}

func (t transfer) check(status mpi.Status, err error) error {
	switch {
	case t.count == outgoing || t.peer == mpi.ProcNull:
	case errors.Is(err, mpi.ErrType) || errors.Is(err, mpi.ErrTruncated):
		return fmt.Errorf("%w: rank %d had bad arguments, or sent other than the %d elements due: %w", mpi.ErrMismatch, t.peer, t.count, err)
	case err == nil && status.Count != t.count:
		return fmt.Errorf("%w: rank %d sent %d elements where %d were due; lengths are exact", mpi.ErrMismatch, t.peer, status.Count, t.count)
	}
	return err
}
