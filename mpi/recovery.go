package mpi

import "context"

// Revoke ends the communicator's use on all its ranks: what is not matched yet, and every later call
// but Agree, Shrink and Free, gets [ErrRevoked]. One rank calls it, to pull the others out of their waits.
// On a nil Comm it does nothing.
func (c *Comm) Revoke() {
	if c != nil {
		c.engine().Revoke()
	}
}

// Shrink returns a communicator of the ranks that are alive, in their old order. All of them call it, and
// get the same one, even if c is revoked or more ranks die meanwhile. One that dies late may still be in it.
func (c *Comm) Shrink(ctx context.Context) (*Comm, error) {
	decision, err := c.engine().Agree(ctx, 0, true)
	if err != nil {
		return nil, err
	}
	if decision.FirstGroup == len(decision.Survivors) { // only one group of an inter-communicator is left
		decision.FirstGroup = 0
	}
	return (*Comm)(c.engine().Derive(decision.ID, "Shrink", decision.Survivors, decision.FirstGroup)), nil
}

// Agree reports whether every rank that is alive gives true. All of them call it, and get the same answer,
// even if c is revoked or ranks die meanwhile. [Comm.Failed] then lists every rank that had no say.
func (c *Comm) Agree(ctx context.Context, ok bool) (bool, error) {
	var flags uint64
	if ok {
		flags = 1
	}
	decision, err := c.engine().Agree(ctx, flags, false)
	return decision.Flags == 1, err
}

// Failed returns, in order, the ranks that the caller knows to have died.
func (c *Comm) Failed() []int { return c.engine().Failed(false) }

// AckFailed is Failed, and says that the caller expects nothing more from those ranks. Until it does,
// their deaths fail every receive from AnySource that would have to wait.
func (c *Comm) AckFailed() []int { return c.engine().Failed(true) }
