package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/tutti-mpi/tutti/mpi/bootstrap"
)

const maxPeersShown = 7

// A RankProfile is a profile, with whose it is.
type RankProfile struct {
	Rank       int
	Host       string
	ClockAhead int64 // nanoseconds by which its host's clock is ahead of the launcher's
	bootstrap.Profile
}

// compute is never negative, though the waits of several goroutines can add up to more than Wall.
func (p RankProfile) compute() time.Duration { return max(0, p.Wall-p.Waiting) }

// Stats is a table of each rank's time and traffic. It names the straggler: the rank that computed
// longest, and so kept the others waiting.
func Stats(profiles []RankProfile) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "  rank\thost\tcompute\twaiting\tsent\tbytes by peer")
	given := bytesGiven(profiles)
	for _, p := range profiles {
		var sent int64
		for _, bytes := range given[p.Rank] {
			sent += bytes
		}
		fmt.Fprintf(table, "  %d\t%s\t%s\t%s (%.0f%%)\t%s\t%s\n", p.Rank, p.Host, brief(p.compute()), brief(p.Waiting),
			100*min(1, float64(p.Waiting)/float64(max(p.Wall, 1))), size(sent), byPeer(given[p.Rank]))
	}
	_ = table.Flush() // into memory

	sorted := slices.SortedStableFunc(slices.Values(profiles), func(a, b RankProfile) int { return cmp.Compare(b.compute(), a.compute()) })
	fmt.Fprintf(&text, "  straggler: rank %d on %s computed for %s; the median is %s",
		sorted[0].Rank, sorted[0].Host, brief(sorted[0].compute()), brief(sorted[len(sorted)/2].compute()))
	return text.String()
}

// bytesGiven adds to what each rank sent to each peer what that peer fetched from it.
func bytesGiven(profiles []RankProfile) map[int]map[int]int64 {
	given := map[int]map[int]int64{}
	add := func(from, to int, bytes int64) {
		if given[from] == nil {
			given[from] = map[int]int64{}
		}
		if bytes > 0 {
			given[from][to] += bytes
		}
	}
	for _, p := range profiles {
		for to, bytes := range p.BytesTo {
			add(p.Rank, to, bytes)
		}
		for from, bytes := range p.BytesFrom {
			add(from, p.Rank, bytes)
		}
	}
	return given
}

// byPeer lists the peers that got the most first.
func byPeer(bytesTo map[int]int64) string {
	peers := slices.SortedFunc(maps.Keys(bytesTo), func(a, b int) int {
		return cmp.Or(cmp.Compare(bytesTo[b], bytesTo[a]), cmp.Compare(a, b))
	})
	items := make([]string, len(peers))
	for i, peer := range peers {
		items[i] = fmt.Sprintf("%d: %s", peer, size(bytesTo[peer]))
	}
	return cmp.Or(abridge(items, maxPeersShown, ", "), "none")
}

// brief keeps three digits.
func brief(d time.Duration) string {
	unit := time.Nanosecond
	for d >= 1000*unit && unit < time.Second {
		unit *= 10
	}
	return d.Round(unit).String()
}

func size(bytes int64) string {
	if bytes < 1<<10 {
		return fmt.Sprint(bytes, " B")
	}
	value, prefixes := float64(bytes)/(1<<10), "KMGTPE"
	for ; value >= 1<<10; value /= 1 << 10 {
		prefixes = prefixes[1:]
	}
	return fmt.Sprintf("%.1f %ciB", value, prefixes[0])
}
