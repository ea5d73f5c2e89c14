package cases

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/collectives/replica"
)

var groupOperations = []Case{
	{Name: "eureka", About: "the last rank's signal, until every rank's context has ended", Sizeless: true, Prepare: eureka},
	{Name: "elect", About: "Elect", Sizeless: true, Prepare: elect},
	{Name: "bcast-confirmed", About: "BcastConfirmed from rank 0", Prepare: bcastBy(collectives.BcastConfirmed)},
	{Name: "command", About: "rank 0's Command with a deadline, which each other rank answers with a word", Prepare: command},
	{Name: "command-busy", About: "that Command every 5 ms, to one rank that computes", Kind: RoundTrip, Sizeless: true, Prepare: commandBusy},
	{Name: "replica", About: "the last rank's Update of a replicated value", Prepare: replicaUpdate},
	{Name: "pingpong-listening", About: "pingpong beside a Eureka that hears nothing", Kind: RoundTrip, Prepare: pingPongListening},
}

func eureka(s Setup) (Trial, error) {
	e, err := collectives.NewEureka(s.Ctx, s.Comm)
	if err != nil {
		return Trial{}, err
	}
	return Trial{Close: e.Close, Call: func() error {
		round := e.Begin(s.Ctx)
		if s.Rank == s.Size-1 {
			round.Signal()
		}
		<-round.Context().Done()
		if cause := context.Cause(round.Context()); !errors.Is(cause, collectives.ErrFound) {
			return cause
		}
		return nil
	}}, nil
}

func elect(s Setup) (Trial, error) {
	got := make([]uint64, 1)
	return Trial{Got: into(got), Want: func(int) uint64 { return uint64(s.Size - 1) }, Call: func() error {
		winner, err := collectives.Elect(s.Ctx, s.Comm, true, s.Rank)
		got[0] = uint64(winner)
		return err
	}}, nil
}

func command(s Setup) (Trial, error) {
	k, err := collectives.NewCommand(s.Ctx, s.Comm, func(_ context.Context, _ int, words []uint64) (uint64, error) {
		return words[len(words)-1] + uint64(s.Rank), nil
	})
	if err != nil {
		return Trial{}, err
	}
	trial := Trial{Words: s.fromOthers(), Call: func() error { return nil }, Close: func() { _ = k.Close(s.Ctx) }}
	if s.Rank != 0 {
		return trial, nil
	}
	words, got := s.data(s.Words), make([]uint64, s.Size-1)
	trial.Got, trial.Want = into(got), func(i int) uint64 { return words[s.Words-1] + uint64(i+1) }
	trial.Call = func() error {
		ctx, cancel := context.WithTimeout(s.Ctx, time.Minute)
		defer cancel()
		replies, err := k.Call(ctx, words)
		for i, reply := range replies {
			got[i] = reply.Value
		}
		return err
	}
	return trial, nil
}

func commandBusy(s Setup) (Trial, error) {
	const gap = 5 * time.Millisecond // in which the listener falls asleep
	s.Words = 1
	trial, err := command(s)
	if err != nil {
		return trial, err
	}
	if call := trial.Call; s.Rank == 0 {
		trial.Work, trial.Call = gap, func() error {
			compute(gap)
			return call()
		}
		return trial, nil
	}
	var stop atomic.Bool
	var computing sync.WaitGroup
	computing.Go(func() {
		for !stop.Load() {
		}
	})
	closeCommand := trial.Close
	trial.Close = func() {
		closeCommand()
		stop.Store(true)
		computing.Wait()
	}
	return trial, nil
}

func replicaUpdate(s Setup) (Trial, error) {
	value, err := replica.New(s.Ctx, s.Comm, make([]uint64, s.Words), func(state *[]uint64, words []uint64) { *state = words })
	if err != nil {
		return Trial{}, err
	}
	trial := Trial{Words: s.fromOthers(), Call: func() error { return nil }, Close: func() { _ = value.Close(s.Ctx) }}
	if s.Rank != s.Size-1 {
		return trial, nil
	}
	words := s.data(s.Words)
	trial.Call, trial.Want = func() error { return value.Update(s.Ctx, words) }, wordsOf(s.Rank, 0)
	trial.Got = func() (words []uint64) { // itself, to be spoilt: no other rank updates it
		value.Read(func(state []uint64) { words = state })
		return words
	}
	return trial, nil
}

func pingPongListening(s Setup) (Trial, error) {
	e, err := collectives.NewEureka(s.Ctx, s.Comm)
	if err != nil {
		return Trial{}, err
	}
	trial, err := pingPong(s)
	trial.Close = e.Close
	return trial, err
}
