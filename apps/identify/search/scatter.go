package search

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/tutti-mpi/tutti/apps/identify/matcher"
	"github.com/tutti-mpi/tutti/collectives"
)

// A round of scattering ends at either limit, so that memory holds few images at a time.
const (
	roundInputsPerRank = 16
	roundBytes         = 32 << 20
)

// An item is an input on its way to becoming a template.
type item struct {
	Input
	Serial   int
	Template *matcher.Template // nil if there is a Problem
}

// A piece is what one rank gets in one round.
type piece struct {
	Items []item
	Last  bool
}

// extractAll deals Root's inputs to the ranks like cards, in rounds. After each round,
// every rank calls use with the items that it extracted, even if there are none.
func (e *Engine) extractAll(ctx context.Context, inputs iter.Seq[Input], use func(mine []item) error) error {
	next, stop := iter.Pull(inputs)
	defer stop()
	for {
		var pieces []piece
		if e.comm.Rank() == Root {
			pieces = e.deal(next)
		}
		mine, err := collectives.ScatterValue(ctx, e.comm, pieces, Root)
		if err != nil {
			return fmt.Errorf("scattering images: %w", err)
		}
		for i := range mine.Items {
			e.extractOne(&mine.Items[i])
		}
		if err := use(mine.Items); err != nil || mine.Last {
			return err
		}
	}
}

func (e *Engine) deal(next func() (Input, bool)) []piece {
	pieces := make([]piece, e.comm.Size())
	for count, bytes := 0, 0; count < roundInputsPerRank*len(pieces) && bytes < roundBytes; count++ {
		input, more := next()
		if !more {
			for rank := range pieces {
				pieces[rank].Last = true
			}
			break
		}
		to := &pieces[e.offered%len(pieces)]
		to.Items = append(to.Items, item{Input: input, Serial: e.offered})
		e.offered++
		bytes += len(input.Data)
	}
	return pieces
}

func (e *Engine) extractOne(it *item) {
	defer clock(&e.share.Extracting)()
	if it.Problem == "" {
		var err error
		if it.Template, err = e.extract(it.Data); err != nil {
			it.Template, it.Problem = nil, err.Error()
		}
	}
	it.Data = nil
}

// pool gives every rank the items of all, in the order in which Root dealt them.
func (e *Engine) pool(ctx context.Context, mine []item) ([]item, error) {
	byRank, err := collectives.AllgatherValue(ctx, e.comm, mine)
	if err != nil {
		return nil, fmt.Errorf("sharing what the ranks extracted: %w", err)
	}
	all := slices.Concat(byRank...)
	slices.SortFunc(all, func(a, b item) int { return cmp.Compare(a.Serial, b.Serial) })
	return all, nil
}
