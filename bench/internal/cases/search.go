package cases

import (
	"math/bits"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/topology"
)

var search = Case{
	Name: "search", About: "a fixed job over more and more ranks: Bcast a probe, scan a slice, Reduce the best",
	Kind: Scaling, Sizeless: true, Prepare: prepareSearch,
}

const (
	galleryWords = 1 << 16
	probeWords   = 128
	mateAt       = galleryWords * 5 / 7
)

// prepareSearch looks for the place in a gallery that is fewest bits from a probe, which is a copy of one place.
func prepareSearch(s Setup) (Trial, error) {
	lo, hi := topology.Block(galleryWords, s.Size, s.Rank)
	slice := tabulate(hi-lo+probeWords, wordsOf(0, lo))
	probe, best, found := make([]uint64, probeWords), make([]uint64, 1), s.atRoot(1)
	if s.Rank == 0 {
		probe = tabulate(probeWords, wordsOf(0, mateAt))
	}
	return Trial{Got: into(found), Want: func(int) uint64 { return mateAt }, Call: func() error {
		if err := collectives.Bcast(s.Ctx, s.Comm, probe, 0); err != nil {
			return err
		}
		best[0] = ^uint64(0)
		for place := lo; place < hi; place++ {
			best[0] = min(best[0], distance(probe, slice[place-lo:])<<32|uint64(place))
		}
		return collectives.Reduce(s.Ctx, s.Comm, best, found, collectives.Min, 0)
	}}, nil
}

func distance(a, b []uint64) uint64 {
	differing := 0
	for i, x := range b[:len(a)] {
		differing += bits.OnesCount64(a[i] ^ x)
	}
	return uint64(differing)
}
