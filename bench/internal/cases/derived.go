package cases

import (
	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/topology"
)

var derived = []Case{
	{Name: "dup", About: "Dup, a Barrier on the copy, and Free", Sizeless: true, Prepare: dup},
	{Name: "split", About: "Split into even and odd ranks, and Free", Sizeless: true, Prepare: split},
	{Name: "allreduce-halves", About: "Allreduce on the two halves of the ranks at once", Prepare: allreduceHalves},
	{Name: "halo", About: "a Halo of a periodic 2-D grid; the size is that of one edge", Blocks: true, Prepare: halo},
	{Name: "neighbor-alltoall", About: "NeighborAlltoall on a periodic 2-D grid", Prepare: neighborAlltoall},
}

func dup(s Setup) (Trial, error) {
	return Trial{Call: func() error {
		c, err := s.Comm.Dup(s.Ctx)
		if err != nil {
			return err
		}
		defer c.Free()
		return collectives.Barrier(s.Ctx, c)
	}}, nil
}

func split(s Setup) (Trial, error) {
	got := make([]uint64, 1)
	return Trial{Got: into(got), Want: func(int) uint64 { return uint64(s.Rank / 2) }, Call: func() error {
		c, err := s.Comm.Split(s.Ctx, s.Rank%2, 0)
		if err != nil {
			return err
		}
		got[0] = uint64(c.Rank())
		c.Free()
		return nil
	}}, nil
}

func allreduceHalves(s Setup) (Trial, error) {
	half, err := s.Comm.Split(s.Ctx, 2*s.Rank/s.Size, 0)
	if err != nil {
		return Trial{}, err
	}
	trial, err := allreduce(On(s.Ctx, half, s.Words))
	trial.Close = half.Free
	return trial, err
}

func (s Setup) torus() (*topology.Cart, error) {
	dims, err := topology.Dims(s.Size, []int{0, 0})
	if err != nil {
		return nil, err
	}
	return topology.NewCart(s.Ctx, s.Comm, dims, []bool{true, true})
}

// halo has blocks of the size's length and a few cells wide, since a square would soon not fit in
// memory. So its long edges are the strided ones.
func halo(s Setup) (Trial, error) {
	const columns = 6
	cart, err := s.torus()
	if err != nil {
		return Trial{}, err
	}
	h, err := topology.NewHalo[uint64](s.Ctx, cart, []int{s.Words, columns}, 1)
	if err != nil {
		return Trial{}, err
	}
	field := s.data(h.Len())
	left, _ := cart.Shift(1, 1)
	ghosts := make([]uint64, s.Words)
	return Trial{
		Call: func() error { return h.Exchange(s.Ctx, field) },
		Got: func() []uint64 { // and spoils them in the field, for the next look
			for row := range ghosts {
				ghosts[row], field[h.Index(row, -1)] = field[h.Index(row, -1)], 0
			}
			return ghosts
		},
		Want:  func(row int) uint64 { return word(left, h.Index(row, columns-1)) },
		Words: 2 * (s.Words + columns), Close: cart.Free,
	}, nil
}

func neighborAlltoall(s Setup) (Trial, error) {
	cart, err := s.torus()
	if err != nil {
		return Trial{}, err
	}
	neighbors := cart.Neighbors()
	send, recv := s.data(len(neighbors)*s.Words), make([]uint64, len(neighbors)*s.Words)
	want := func(i int) uint64 {
		side := i / s.Words
		return word(neighbors[side], (side^1)*s.Words+i%s.Words)
	}
	return Trial{Got: into(recv), Want: want, Words: len(send), Close: cart.Free,
		Call: func() error { return topology.NeighborAlltoall(s.Ctx, cart, send, recv) }}, nil
}
