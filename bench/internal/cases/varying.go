package cases

import (
	"slices"

	"github.com/tutti-mpi/tutti/collectives"
)

var varying = []Case{
	{Name: "scatterv", About: "Scatterv; blocks are ½ and 1½ times the size in turn", Blocks: true, Prepare: scatterv},
	{Name: "gatherv", About: "Gatherv, likewise", Blocks: true, Prepare: gatherv},
	{Name: "allgatherv", About: "Allgatherv, likewise", Blocks: true, Prepare: allgatherv},
	{Name: "alltoallv", About: "Alltoallv, likewise", Blocks: true, Prepare: alltoallv},
}

// uneven is the packed blocks of a v form. Block r of the blocks of phase p is as long as block p of phase r.
type uneven struct {
	counts, offsets []int
	total           int
}

func (s Setup) uneven(phase int) (u uneven) {
	for rank := range s.Size {
		count := s.Words - s.Words/2 + (rank+phase)%2*(s.Words/2*2)
		u.counts, u.offsets, u.total = append(u.counts, count), append(u.offsets, u.total), u.total+count
	}
	return u
}

// blocksOf gives each rank's words, from the first that is named for it.
func (u uneven) blocksOf(first func(rank int) int) func(int) uint64 {
	return func(i int) uint64 {
		after, _ := slices.BinarySearch(u.offsets, i+1)
		return word(after-1, first(after-1)+i-u.offsets[after-1])
	}
}

func fromTheStart(int) int { return 0 }

// others is the words of all blocks but rank 0's, or of that one if it is alone.
func (u uneven) others() int { return max(u.total-u.counts[0], u.counts[0]) }

func scatterv(s Setup) (Trial, error) {
	u := s.uneven(0)
	var send []uint64
	if s.Rank == 0 {
		send = s.data(u.total)
	}
	recv := make([]uint64, u.counts[s.Rank])
	return Trial{Got: into(recv), Want: wordsOf(0, u.offsets[s.Rank]), Words: u.others(),
		Call: func() error { return collectives.Scatterv(s.Ctx, s.Comm, send, u.counts, u.offsets, recv, 0) }}, nil
}

func gatherv(s Setup) (Trial, error) {
	u := s.uneven(0)
	send, recv := s.data(u.counts[s.Rank]), s.atRoot(u.total)
	return Trial{Got: into(recv), Want: u.blocksOf(fromTheStart), Words: u.others(),
		Call: func() error { return collectives.Gatherv(s.Ctx, s.Comm, send, recv, u.counts, u.offsets, 0) }}, nil
}

func allgatherv(s Setup) (Trial, error) {
	u := s.uneven(0)
	send, recv := s.data(u.counts[s.Rank]), make([]uint64, u.total)
	return Trial{Got: into(recv), Want: u.blocksOf(fromTheStart), Words: u.others(),
		Call: func() error { return collectives.Allgatherv(s.Ctx, s.Comm, send, recv, u.counts, u.offsets) }}, nil
}

func alltoallv(s Setup) (Trial, error) {
	phases := [2]uneven{s.uneven(0), s.uneven(1)}
	u := phases[s.Rank%2]
	send, recv := s.data(u.total), make([]uint64, u.total)
	want := u.blocksOf(func(rank int) int { return phases[rank%2].offsets[s.Rank] })
	return Trial{Got: into(recv), Want: want, Words: u.others(), Call: func() error {
		return collectives.Alltoallv(s.Ctx, s.Comm, send, u.counts, u.offsets, recv, u.counts, u.offsets)
	}}, nil
}
