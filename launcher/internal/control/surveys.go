package control

import (
	"maps"

	"github.com/tutti-mpi/tutti/mpi/bootstrap"
)

// Waits is what the ranks that answered a Survey wait for.
type Waits = map[int]bootstrap.WaitReport

// Surveys are those under way, by ID. An agent awaits its ranks, and the coordinator its hosts.
type Surveys[Member comparable] map[int]*survey[Member]

type survey[Member comparable] struct {
	awaited map[Member]bool
	waits   Waits
	then    func(Waits)
}

// Open starts a survey. It calls then once, when no member is awaited any more or at Close.
func (all Surveys[Member]) Open(id int, awaited map[Member]bool, then func(Waits)) {
	if all[id] = (&survey[Member]{awaited, Waits{}, then}); len(awaited) == 0 {
		all.Close(id)
	}
}

// Answer takes a member off a survey's list. An answer that comes too late is dropped.
func (all Surveys[Member]) Answer(id int, from Member, waits Waits) {
	if s := all[id]; s != nil {
		maps.Copy(s.waits, waits)
		if delete(s.awaited, from); len(s.awaited) == 0 {
			all.Close(id)
		}
	}
}

// Excuse takes a member that has gone off all lists.
func (all Surveys[Member]) Excuse(member Member) {
	for id := range all {
		all.Answer(id, member, nil)
	}
}

// Close ends a survey with the answers so far, unless it has ended.
func (all Surveys[Member]) Close(id int) {
	if s := all[id]; s != nil {
		delete(all, id)
		s.then(s.waits)
	}
}
