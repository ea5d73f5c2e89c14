package measure

import (
	"context"
	"math"
	"time"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/mpi/engine/emulation"
)

// firstOnHost returns, for each rank, the lowest rank of its real host: emulated hosts keep their names.
func firstOnHost(c *mpi.Comm) []int {
	firsts, known := make([]int, c.Size()), map[string]int{}
	for rank := range firsts {
		if _, ok := known[c.HostName(rank)]; !ok {
			known[c.HostName(rank)] = rank
		}
		firsts[rank] = known[c.HostName(rank)]
	}
	return firsts
}

// Hosts returns the lowest rank of each real host.
func Hosts(c *mpi.Comm) (firsts []int) {
	for rank, first := range firstOnHost(c) {
		if rank == first {
			firsts = append(firsts, rank)
		}
	}
	return firsts
}

// clockOffset returns what this rank adds to its clock to read that of rank 0.
func clockOffset(ctx context.Context, c *mpi.Comm) (time.Duration, error) {
	hosts := Hosts(c)
	if len(hosts) == 1 {
		return 0, nil
	}
	offsets := make([]time.Duration, c.Size())
	for _, rank := range hosts[1:] {
		var err error
		switch c.Rank() {
		case 0:
			offsets[rank], err = askTime(ctx, c, rank)
		case rank:
			err = tellTime(ctx, c)
		}
		if err != nil {
			return 0, err
		}
	}
	err := collectives.Bcast(ctx, c, offsets, 0)
	return offsets[firstOnHost(c)[c.Rank()]], err
}

const (
	clockTag      = mpi.MaxTag
	clockReadings = 12
)

// askTime takes the other clock to have been read in the middle of the quickest round trip.
func askTime(ctx context.Context, c *mpi.Comm, rank int) (offset time.Duration, err error) {
	quickest, theirs := time.Duration(math.MaxInt64), make([]time.Duration, 1)
	for range clockReadings {
		asked := emulation.Now()
		if _, err := mpi.Sendrecv(ctx, c, nil, rank, clockTag, theirs, rank, clockTag); err != nil {
			return 0, err
		}
		if took := emulation.Now() - asked; took < quickest {
			quickest, offset = took, asked+took/2-theirs[0]
		}
	}
	return offset, nil
}

func tellTime(ctx context.Context, c *mpi.Comm) error {
	for range clockReadings {
		if _, err := mpi.Recv[time.Duration](ctx, c, nil, 0, clockTag); err != nil {
			return err
		}
		if err := mpi.Send(ctx, c, []time.Duration{emulation.Now()}, 0, clockTag); err != nil {
			return err
		}
	}
	return nil
}
