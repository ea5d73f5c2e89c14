// Package report words what the launcher has learned from the ranks: who waits for whom, where the
// time went, and the timeline.
package report

import (
	"fmt"
	"slices"
	"strings"
)

// Ranks names a set of ranks briefly: "rank 3", or "ranks 0-3, 8".
func Ranks(ranks []int) string {
	ranks = slices.Compact(slices.Sorted(slices.Values(ranks)))
	if len(ranks) == 1 {
		return fmt.Sprint("rank ", ranks[0])
	}
	var runs []string
	for first := 0; first < len(ranks); {
		last := first
		for last+1 < len(ranks) && ranks[last+1] == ranks[last]+1 {
			last++
		}
		run := fmt.Sprint(ranks[first])
		if last > first {
			run += fmt.Sprint("-", ranks[last])
		}
		runs, first = append(runs, run), last+1
	}
	return "ranks " + strings.Join(runs, ", ")
}

// abridge joins the first items, and counts the rest.
func abridge(items []string, limit int, separator string) string {
	if len(items) > limit+1 {
		items = append(items[:limit:limit], fmt.Sprintf("and %d more", len(items)-limit))
	}
	return strings.Join(items, separator)
}
