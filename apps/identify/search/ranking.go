package search

import (
	"cmp"
	"slices"
)

// A rating is how well one entry did in screening.
type rating struct {
	Value  float32
	Serial uint32
}

// compareRatings puts the better first. No two entries compare equal, which is
// what makes merging the same in any order.
func compareRatings(a, b rating) int {
	if a.Value != b.Value {
		return cmp.Compare(b.Value, a.Value)
	}
	return cmp.Compare(a.Serial, b.Serial)
}

func compareCandidates(a, b Candidate) int {
	return compareRatings(rating{a.Score, a.Serial}, rating{b.Score, b.Serial})
}

// A ranking keeps the first few of a list in some order, or all if keep is 0.
type ranking[T any] struct {
	compare func(a, b T) int
	keep    int
}

// best returns a new, sorted list. It sorts only the values that could still make it.
func (r ranking[T]) best(values []T) []T {
	var kept []T
	full := false
	trim := func() {
		slices.SortFunc(kept, r.compare)
		if full = r.keep > 0 && len(kept) >= r.keep; full {
			kept = kept[:r.keep]
		}
	}
	for _, value := range values {
		if full && r.compare(value, kept[r.keep-1]) > 0 {
			continue
		}
		if kept = append(kept, value); len(kept) == 2*r.keep {
			trim()
		}
	}
	trim()
	return kept
}

// merge joins two ranks' lists, probe by probe.
func (r ranking[T]) merge(a, b [][]T) [][]T {
	merged := make([][]T, len(a))
	for i := range merged {
		merged[i] = r.best(slices.Concat(a[i], b[i]))
	}
	return merged
}
