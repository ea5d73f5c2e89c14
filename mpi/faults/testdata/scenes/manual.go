package main

import (
	"context"
	"errors"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
)

// manual runs the manual's example, in which the odd rank dies before its part.
func manual(ctx context.Context, world *mpi.Comm) error {
	_, err := retry(ctx, world, func(c *mpi.Comm) error {
		if world.Rank() == odd {
			die()
		}
		return collectives.Barrier(ctx, c)
	})
	return regroup(ctx, world, err)
}

// retry runs step until it has worked on every rank that is left, and returns those ranks.
func retry(ctx context.Context, c *mpi.Comm, step func(*mpi.Comm) error) (*mpi.Comm, error) {
	for {
		stepErr := step(c)
		if stepErr != nil {
			c.Revoke() // others may be waiting for this rank
		}
		if ok, err := c.Agree(ctx, stepErr == nil); ok || err != nil {
			return c, err
		}
		survivors, err := c.Shrink(ctx)
		if err != nil {
			return c, err
		}
		if survivors.Size() == c.Size() {
			return c, errors.Join(errors.New("a step failed, although no rank has died"), stepErr)
		}
		c = survivors
	}
}
