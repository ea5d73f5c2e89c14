package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/tutti-mpi/tutti/collectives"
)

// shortlist says how many prints of a gallery reach the optical processors. In a large
// gallery that takes about as long as screening.
func shortlist(gallerySize int) int { return max(100, gallerySize/1000) }

// screen keeps the entries that are among the best of the whole gallery. The ranks merge
// their shortlists, and so arrive at the one that a single rank would make.
func (e *Engine) screen(ctx context.Context, queries []query, keep int) error {
	order := ranking[rating]{compareRatings, keep}
	best := make([][]rating, len(queries))
	ratings := make([]rating, len(e.slice))
	stop := clock(&e.share.Comparing)
	for i, q := range queries {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		for j, survivor := range q.survivors {
			ratings[j] = rating{q.probe.Screen(survivor.template), survivor.serial}
		}
		best[i] = order.best(ratings[:len(q.survivors)])
	}
	stop()
	best, err := collectives.AllreduceValue(ctx, e.comm, best, order.merge)
	if err != nil {
		return err
	}
	for i := range queries {
		queries[i].survivors = nil
		for _, r := range best[i] {
			if at, mine := slices.BinarySearchFunc(e.slice, r.Serial, compareSerial); mine {
				queries[i].survivors = append(queries[i].survivors, e.slice[at])
			}
		}
	}
	return nil
}

func compareSerial(e entry, serial uint32) int { return cmp.Compare(e.serial, serial) }
