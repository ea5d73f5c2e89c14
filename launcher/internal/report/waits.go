package report

import (
	"fmt"
	"slices"

	"github.com/tutti-mpi/tutti/mpi/bootstrap"
	"github.com/tutti-mpi/tutti/mpi/bootstrap/pmi"
)

// A report of a large job stays readable within these.
const (
	maxLines      = 64
	maxHostNames  = 3
	maxCycleSteps = 16
)

// A Phase is how far a rank has come.
type Phase int

// The phases. Only a Running rank has a WaitReport.
const (
	Running  Phase = iota
	Outside        // it has not joined
	Mute           // it did not answer
	Fenced         // it waits at the start or the end of the job
	Closing        // it waits at the end
	Finished       // it has left
	Exited         // without leaving
)

// A RankState is what is known of one rank.
type RankState struct {
	Host  string
	Phase Phase
	bootstrap.WaitReport
}

// MayMove reports whether a rank could go on without help from another.
func (s RankState) MayMove() bool {
	return s.Phase == Outside || s.Phase == Mute || s.Phase == Running && (s.Busy || len(s.Waits) == 0)
}

// Waits says what each rank waits for, and names a cycle if there is one. Ranks that do the same
// share a line, and those of the cycle come first.
func Waits(states []RankState) string {
	cycle := findCycle(states)
	order := slices.Clone(cycle)
	for rank := range states {
		order = append(order, rank)
	}
	var texts []string
	ranksBy, listed := map[string][]int{}, make([]bool, len(states))
	for _, rank := range order {
		if listed[rank] {
			continue
		}
		listed[rank] = true
		for _, text := range describe(states, rank) {
			if ranksBy[text] = append(ranksBy[text], rank); len(ranksBy[text]) == 1 {
				texts = append(texts, text)
			}
		}
	}
	lines := make([]string, len(texts))
	for i, text := range texts {
		lines[i] = fmt.Sprintf("%s on %s: %s", Ranks(ranksBy[text]), hostsOf(states, ranksBy[text]), text)
	}
	text := "  " + abridge(lines, maxLines, "\n  ")
	if len(cycle) > 0 {
		text += "\n  cycle: " + describeCycle(cycle)
	}
	return text
}

func describe(states []RankState, rank int) (texts []string) {
	state := states[rank]
	if state.Phase != Running {
		return []string{[...]string{
			Outside:  "has not joined the job",
			Mute:     "gives no answer: stopped, or not a Tutti program",
			Fenced:   "waits for all ranks to reach the start or the end of the job",
			Closing:  "has finished, and waits for the others",
			Finished: "has finished",
			Exited:   "has exited",
		}[state.Phase]}
	}
	for _, wait := range state.Waits {
		text := fmt.Sprintf("waits for %s in %s", describePeers(wait), wait.Call)
		if wait.Site != "" {
			text += " at " + wait.Site
		}
		texts = append(texts, text)
	}
	if state.MayMove() {
		texts = append(texts, "computes, sleeps or waits for I/O")
	}
	return texts
}

func describePeers(wait bootstrap.Wait) string {
	switch {
	case len(wait.Peers) == 0:
		return "any rank"
	case wait.AnyPeer && len(wait.Peers) > 1:
		return "any of " + Ranks(wait.Peers)
	}
	return Ranks(wait.Peers)
}

func hostsOf(states []RankState, ranks []int) string {
	hosts := make([]string, len(ranks))
	for i, rank := range ranks {
		hosts[i] = states[rank].Host
	}
	_, hosts = pmi.Renumber(hosts)
	return abridge(hosts, maxHostNames, ", ")
}

func describeCycle(cycle []int) string {
	steps := make([]string, len(cycle))
	for i, rank := range cycle {
		steps[i] = fmt.Sprint("rank ", rank)
	}
	return abridge(steps, maxCycleSteps, " -> ") + " -> " + steps[0]
}

// needs lists the ranks without which a rank cannot go on. A wait for any of several needs none
// of them.
func needs(state RankState) (peers []int) {
	if state.Phase != Running || state.Busy {
		return nil
	}
	for _, wait := range state.Waits {
		if !wait.AnyPeer || len(wait.Peers) == 1 {
			peers = append(peers, wait.Peers...)
		}
	}
	return peers
}

// findCycle returns ranks of which each needs the next, and the last the first.
func findCycle(states []RankState) []int {
	var path []int
	onPath, visited := make([]bool, len(states)), make([]bool, len(states))
	var search func(rank int) []int
	search = func(rank int) []int {
		switch {
		case rank < 0 || rank >= len(states):
			return nil
		case onPath[rank]:
			return path[slices.Index(path, rank):]
		case visited[rank]:
			return nil
		}
		path, onPath[rank], visited[rank] = append(path, rank), true, true
		for _, peer := range needs(states[rank]) {
			if cycle := search(peer); cycle != nil {
				return cycle
			}
		}
		path, onPath[rank] = path[:len(path)-1], false
		return nil
	}
	for rank := range states {
		if cycle := search(rank); cycle != nil {
			return cycle
		}
	}
	return nil
}
