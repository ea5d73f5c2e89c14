// Package search finds prints in a gallery that is spread over the ranks of a
// communicator: scatter the gallery, broadcast the probe, compare, reduce to the best.
// Its answers do not depend on the number of ranks.
package search

import (
	"context"
	"iter"
	"time"

	"github.com/tutti-mpi/tutti/apps/identify/matcher"
	"github.com/tutti-mpi/tutti/apps/identify/optical"
	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
)

// Root is the rank that supplies the inputs and gets the answers.
const Root = 0

// An Engine is one rank's part in a search: a slice of the gallery and an optical
// processor. All methods but Size are collective. They read their inputs and call
// their callbacks on Root only.
type Engine struct {
	comm      *mpi.Comm
	processor optical.Processor
	extract   Extractor
	shortlist func(gallerySize int) int

	slice   []entry // by serial
	size    int     // of the whole gallery
	offered int     // inputs so far, usable or not
	share   Share
}

// An entry is one print of the gallery.
type entry struct {
	serial   uint32 // its place in the order of enrolment, which settles ties
	id       string
	template *matcher.Template
}

// An Extractor makes a template from an Input's data. It runs on whichever rank gets the input.
type Extractor func(data []byte) (*matcher.Template, error)

// An Input is one print to enrol or to look for.
type Input struct {
	ID      string // what candidates call it
	Origin  string // what messages call it
	Data    []byte
	Problem string // why it cannot be used, or empty
}

// New returns an engine with an empty gallery. The engine is the only user of c.
func New(c *mpi.Comm, processor optical.Processor, extract Extractor) *Engine {
	return &Engine{comm: c, processor: processor, extract: extract, shortlist: shortlist}
}

// Size returns the number of prints in the whole gallery.
func (e *Engine) Size() int { return e.size }

// Enroll adds the inputs to the gallery, and reports those that it cannot use, in order.
func (e *Engine) Enroll(ctx context.Context, inputs iter.Seq[Input], refused func(Input)) error {
	return e.extractAll(ctx, inputs, func(mine []item) error {
		var failures []item
		for _, it := range mine {
			if it.Template == nil {
				failures = append(failures, it)
			} else {
				e.slice = append(e.slice, entry{uint32(it.Serial), it.ID, it.Template})
			}
		}
		failures, err := e.pool(ctx, failures)
		if err != nil {
			return err
		}
		if e.comm.Rank() == Root {
			for _, it := range failures {
				refused(it.Input)
			}
		}
		size := []int{len(e.slice)}
		err = collectives.Allreduce(ctx, e.comm, size, size, collectives.Sum[int])
		e.size = size[0]
		return err
	})
}

// A Share is the work that one rank has done.
type Share struct {
	Prints, Correlated    int // in its slice; sent through its optical processor
	Extracting, Comparing time.Duration
}

// Shares returns, on Root, every rank's share.
func (e *Engine) Shares(ctx context.Context) ([]Share, error) {
	e.share.Prints = len(e.slice)
	return collectives.GatherValue(ctx, e.comm, e.share, Root)
}

// clock adds the time until its result is called to total.
func clock(total *time.Duration) (stop func()) {
	start := time.Now()
	return func() { *total += time.Since(start) }
}
