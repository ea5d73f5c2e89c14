package cases

import (
	"slices"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
)

var values = []Case{
	{Name: "allreduce-op", About: "Allreduce with an Op written in Go", Prepare: allreduceOp},
	{Name: "strided", About: "pingpong of a column of a matrix four wide", Kind: RoundTrip, Prepare: strided},
	{Name: "pingpong-value", About: "pingpong of a struct with a string and a slice", Kind: RoundTrip, Prepare: pingPongValue},
	{Name: "bcast-value", About: "BcastValue of that struct", Prepare: bcastValue},
	{Name: "allreduce-value", About: "AllreduceValue of that struct", Prepare: allreduceValue},
}

func add(dst, a, b []uint64) {
	for i := range dst {
		dst[i] = a[i] + b[i]
	}
}

func allreduceOp(s Setup) (Trial, error) {
	return s.summing(collectives.Allreduce, add, make([]uint64, s.Words), s.Size), nil
}

func strided(s Setup) (Trial, error) {
	const width = 4
	matrix := tabulate(width*s.Words, func(i int) uint64 { return word(s.Rank, i/width) })
	out, in := mpi.Matrix(matrix, s.Words, 1, width), mpi.Matrix(matrix[1:], s.Words, 1, width)
	send := func() error { return mpi.SendView(s.Ctx, s.Comm, out, s.peer(), tag) }
	recv := func() error {
		_, err := mpi.RecvView(s.Ctx, s.Comm, in, s.peer(), tag)
		return err
	}
	return s.roundTrip(send, recv, func() []uint64 { // and spoils the column, for the next look
		return tabulate(s.Words, func(row int) (got uint64) {
			got, matrix[row*width+1] = matrix[row*width+1], 0
			return got
		})
	}), nil
}

type record struct {
	Name  string
	Words []uint64
}

func (s Setup) record() record { return record{"a record", s.data(s.Words)} }

// result returns a Got for the words of a record that calls replace, which must be n.
func (r *record) result(n int) func() []uint64 {
	return func() []uint64 {
		if len(r.Words) != n {
			r.Words = make([]uint64, n)
		}
		return r.Words
	}
}

func pingPongValue(s Setup) (Trial, error) {
	mine, got := s.record(), new(record)
	send := func() error { return mpi.SendValue(s.Ctx, s.Comm, mine, s.peer(), tag) }
	recv := func() (err error) {
		*got, _, err = mpi.RecvValue[record](s.Ctx, s.Comm, s.peer(), tag)
		return err
	}
	return s.roundTrip(send, recv, got.result(s.Words)), nil
}

func bcastValue(s Setup) (Trial, error) {
	mine, got := s.record(), new(record)
	trial := Trial{Words: s.Words, Call: func() (err error) {
		*got, err = collectives.BcastValue(s.Ctx, s.Comm, mine, 0)
		return err
	}}
	if s.Rank != 0 {
		trial.Got, trial.Want = got.result(s.Words), wordsOf(0, 0)
	}
	return trial, nil
}

func allreduceValue(s Setup) (Trial, error) {
	mine, got := s.record(), new(record)
	merge := func(a, b record) record {
		add(a.Words, a.Words, b.Words)
		return a
	}
	return Trial{Got: got.result(s.Words), Want: sumsOf(s.Size, 0), Words: s.Words, Call: func() (err error) {
		*got, err = collectives.AllreduceValue(s.Ctx, s.Comm, record{mine.Name, slices.Clone(mine.Words)}, merge)
		return err
	}}, nil
}
