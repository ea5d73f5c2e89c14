package search

import (
	"context"

	"github.com/tutti-mpi/tutti/apps/identify/matcher"
	"github.com/tutti-mpi/tutti/collectives"
)

// A stage rates the survivors by a cheap measure, and keeps the best of the whole gallery.
type stage struct {
	rate func(*matcher.Probe, *matcher.Template) float32
	keep int
}

// shortlists says how many prints of a gallery are aligned, and how many of those correlated.
func shortlists(gallerySize int) (aligned, correlated int) {
	return 400 + gallerySize/100, 64 + gallerySize/4000
}

// cascade returns the stages that come before the optical processor.
func (e *Engine) cascade(options Options) (stages []stage) {
	aligned, correlated := e.shortlists(e.size)
	for _, s := range []stage{
		{(*matcher.Probe).Screen, max(aligned, options.Top)},
		{(*matcher.Probe).Align, max(correlated, options.Top)},
	} {
		if !options.Exhaustive && s.keep < e.size {
			stages = append(stages, s)
		}
	}
	return stages
}

// narrow runs one stage. The ranks agree on the worst rating that is still kept, so
// the shortlist is the one that a single rank would have made.
func (e *Engine) narrow(ctx context.Context, queries []query, s stage) error {
	order := ranking[rating]{compareRatings, s.keep}
	ratings, best := make([][]rating, len(queries)), make([][]rating, len(queries))
	stop := clock(&e.share.Comparing)
	for i, q := range queries {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		ratings[i] = make([]rating, len(q.survivors))
		for j, survivor := range q.survivors {
			ratings[i][j] = rating{s.rate(q.probe, survivor.template), survivor.serial}
		}
		best[i] = order.best(ratings[i])
	}
	stop()
	best, err := collectives.AllreduceValue(ctx, e.comm, best, order.merge)
	if err != nil {
		return err
	}
	for i, q := range queries {
		queries[i].survivors = nil
		for j, r := range ratings[i] {
			if compareRatings(r, best[i][len(best[i])-1]) <= 0 {
				queries[i].survivors = append(queries[i].survivors, q.survivors[j])
			}
		}
	}
	return nil
}
