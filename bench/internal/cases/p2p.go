package cases

import (
	"github.com/tutti-mpi/tutti/mpi"
)

var pointToPoint = []Case{
	{Name: "pingpong", About: "Send and Recv between two ranks; half the round trip", Kind: RoundTrip, Prepare: pingPong},
	{Name: "stream", About: "up to 64 Isends in flight, one way; each message", Kind: RoundTrip, Prepare: stream, messages: inFlight},
	{Name: "ring", About: "Sendrecv to the next rank, on all ranks at once", Prepare: ring},
}

var fit = Case{Name: "fit", About: "each link's latency and bandwidth", Kind: LinkFit, Prepare: train}

const tag = 0

// peer returns the other rank of a pair.
func (s Setup) peer() int { return 1 - s.Rank }

func (s Setup) send(buf []uint64) func() error {
	return func() error { return mpi.Send(s.Ctx, s.Comm, buf, s.peer(), tag) }
}

func (s Setup) recv(buf []uint64) func() error {
	return func() error {
		_, err := mpi.Recv(s.Ctx, s.Comm, buf, s.peer(), tag)
		return err
	}
}

func sequence(first, second func() error) func() error {
	return func() error {
		if err := first(); err != nil {
			return err
		}
		return second()
	}
}

// volley returns a call in which rank 0 sends and then receives, and rank 1 answers.
func (s Setup) volley(send, recv func() error) func() error {
	if s.Rank == 0 {
		return sequence(send, recv)
	}
	return sequence(recv, send)
}

// acknowledged returns a call in which rank 0 sends, and rank 1 receives and then says so.
func (s Setup) acknowledged(send, recv func() error) func() error {
	if s.Rank == 0 {
		return sequence(send, s.recv(nil))
	}
	return sequence(recv, s.send(nil))
}

// roundTrip is the Trial of a volley that leaves the peer's words in got.
func (s Setup) roundTrip(send, recv func() error, got func() []uint64) Trial {
	return Trial{Call: s.volley(send, recv), Got: got, Want: wordsOf(s.peer(), 0), Operations: 2, Words: s.Words}
}

func pingPong(s Setup) (Trial, error) {
	recv := make([]uint64, s.Words)
	return s.roundTrip(s.send(s.data(s.Words)), s.recv(recv), into(recv)), nil
}

func inFlight(size int) int { return min(max(256<<10/size, 2), 64) }

func stream(s Setup) (Trial, error) { return s.window(inFlight(s.Words*WordSize), s.Words), nil }

// train sends the words as messages short enough to leave without asking the receiver, so that its
// time holds one round trip whatever its length.
func train(s Setup) (Trial, error) {
	each := min(s.Words, 64<<10/WordSize)
	trial := s.window(s.Words/each, each)
	trial.Operations, trial.Words = 1, s.Words
	return trial, nil
}

// window is a Trial that has so many messages in flight from rank 0, each with a buffer of its own.
func (s Setup) window(messages, words int) Trial {
	buf, requests := s.data(messages*words), make([]mpi.Request, messages)
	all := func(start func(*mpi.Comm, []uint64, int, int) mpi.Request) func() error {
		return func() error {
			for i := range requests {
				requests[i] = start(s.Comm, buf[i*words:][:words], s.peer(), tag)
			}
			return mpi.WaitAll(s.Ctx, requests...)
		}
	}
	return s.oneWay(Trial{Call: s.acknowledged(all(mpi.Isend), all(mpi.Irecv)), Operations: messages, Words: words}, buf)
}

// oneWay completes a Trial that copies rank 0's words into rank 1's buf.
func (s Setup) oneWay(trial Trial, buf []uint64) Trial {
	if s.Rank == 1 {
		trial.Got, trial.Want = into(buf), wordsOf(0, 0)
	}
	return trial
}

func ring(s Setup) (Trial, error) {
	send, recv := s.data(s.Words), make([]uint64, s.Words)
	next, previous := (s.Rank+1)%s.Size, (s.Rank+s.Size-1)%s.Size
	return Trial{Got: into(recv), Want: wordsOf(previous, 0), Words: s.Words, Call: func() error {
		_, err := mpi.Sendrecv(s.Ctx, s.Comm, send, next, tag, recv, previous, tag)
		return err
	}}, nil
}
