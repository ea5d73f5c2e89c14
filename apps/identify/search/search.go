package search

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/tutti-mpi/tutti/apps/identify/matcher"
	"github.com/tutti-mpi/tutti/collectives"
)

// Options must be the same on all ranks.
type Options struct {
	Top        int  // candidates to list; 0 lists every print that was scored
	Exhaustive bool // score every print, not just the shortlist
}

// A Candidate is a print of the gallery, and how like the probe it is.
type Candidate struct {
	ID     string
	Score  float32
	Serial uint32 // the earlier enrolled of two equal scores comes first
}

// An Answer is the outcome of the search for one probe.
type Answer struct {
	Probe      Input       // if it has a Problem, nothing was searched
	Candidates []Candidate // best first
	Threshold  float32
}

// Match reports whether the best candidate is the probe's finger.
func (a Answer) Match() bool { return len(a.Candidates) > 0 && a.Candidates[0].Score >= a.Threshold }

// batchSize is how many probes share each exchange between the ranks.
const batchSize = 16

// Search looks for each probe in the gallery, and reports the answers in order.
func (e *Engine) Search(ctx context.Context, probes iter.Seq[Input], options Options, report func(Answer) error) error {
	return e.extractAll(ctx, probes, func(mine []item) error {
		all, err := e.pool(ctx, mine)
		if err != nil {
			return err
		}
		for batch := range slices.Chunk(all, batchSize) {
			best, err := e.searchBatch(ctx, batch, options)
			if err != nil {
				return fmt.Errorf("searching for %s: %w", batch[0].Origin, err)
			}
			for i := range best {
				if err := report(Answer{batch[i].Input, best[i], matcher.Threshold(e.size)}); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// A query is one probe, and the entries of this rank that are still in the running.
type query struct {
	probe     *matcher.Probe
	survivors []entry
}

// searchBatch returns each probe's candidates on Root, and nil elsewhere.
func (e *Engine) searchBatch(ctx context.Context, batch []item, options Options) ([][]Candidate, error) {
	queries := make([]query, len(batch))
	for i, it := range batch {
		if it.Template != nil {
			queries[i] = query{matcher.NewProbe(it.Template), e.slice}
		}
	}
	if keep := max(e.shortlist(e.size), options.Top); keep < e.size && !options.Exhaustive {
		if err := e.screen(ctx, queries, keep); err != nil {
			return nil, err
		}
	}
	order := ranking[Candidate]{compareCandidates, options.Top}
	best := make([][]Candidate, len(queries))
	for i, q := range queries {
		scored, err := e.correlate(ctx, q)
		if err != nil {
			return nil, err
		}
		best[i] = order.best(scored)
	}
	best, err := collectives.ReduceValue(ctx, e.comm, best, order.merge, Root)
	if e.comm.Rank() != Root {
		best = nil
	}
	return best, err
}

// correlate sends the survivors through this rank's optical processor.
func (e *Engine) correlate(ctx context.Context, q query) ([]Candidate, error) {
	defer clock(&e.share.Comparing)()
	if len(q.survivors) == 0 {
		return nil, nil
	}
	scorer, err := q.probe.Load(e.processor)
	if err != nil {
		return nil, err
	}
	scored := make([]Candidate, len(q.survivors))
	for i, survivor := range q.survivors {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		score, err := scorer.Score(survivor.template)
		if err != nil {
			return nil, err
		}
		scored[i] = Candidate{survivor.id, score, survivor.serial}
	}
	e.share.Correlated += len(scored)
	return scored, nil
}
