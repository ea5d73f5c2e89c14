package pmi

import (
	"fmt"
	"slices"
	"strings"
)

// MappingKey is where a launcher publishes which ranks share a host.
const MappingKey = "PMI_process_mapping"

// A block gives each of a run of hosts the same number of consecutive ranks.
type block struct{ firstHost, hosts, ranksEach int }

// FormatMapping writes each rank's host as "(vector,(first host,hosts,ranks each),...)".
func FormatMapping(hostOf []int) string {
	var blocks []block
	for rank := 0; rank < len(hostOf); {
		host, run := hostOf[rank], 0
		for ; rank < len(hostOf) && hostOf[rank] == host; rank++ {
			run++
		}
		if n := len(blocks) - 1; n >= 0 && blocks[n].ranksEach == run && blocks[n].firstHost+blocks[n].hosts == host {
			blocks[n].hosts++
		} else {
			blocks = append(blocks, block{host, 1, run})
		}
	}
	if len(blocks) > 1 && slices.Equal(expand(blocks[:1], len(hostOf)), hostOf) {
		blocks = blocks[:1]
	}
	var text strings.Builder
	for _, b := range blocks {
		fmt.Fprintf(&text, ",(%d,%d,%d)", b.firstHost, b.hosts, b.ranksEach)
	}
	return "(vector" + text.String() + ")"
}

// ParseMapping returns the host of each of size ranks. Hosts are numbered from 0 in the order of
// their first ranks.
func ParseMapping(text string, size int) ([]int, error) {
	list, isVector := strings.CutPrefix(text, "(vector,(")
	list, isClosed := strings.CutSuffix(list, "))")
	if !isVector || !isClosed {
		return nil, fmt.Errorf("%.60q is not a process mapping", text)
	}
	var blocks []block
	for triple := range strings.SplitSeq(list, "),(") {
		var b block
		_, err := fmt.Sscanf(triple, "%d,%d,%d", &b.firstHost, &b.hosts, &b.ranksEach)
		if err != nil || b.firstHost < 0 || b.hosts < 1 || b.ranksEach < 1 {
			return nil, fmt.Errorf("%.60q is not a block of a process mapping", triple)
		}
		blocks = append(blocks, b)
	}
	hostOf, _ := Renumber(expand(blocks, size))
	return hostOf, nil
}

// expand repeats the blocks until size ranks have a host.
func expand(blocks []block, size int) []int {
	hostOf := make([]int, 0, size)
	for i := 0; len(hostOf) < size; i++ {
		b := blocks[i%len(blocks)]
		for n := 0; n/b.ranksEach < b.hosts && len(hostOf) < size; n++ {
			hostOf = append(hostOf, b.firstHost+n/b.ranksEach)
		}
	}
	return hostOf
}

// Renumber numbers the distinct labels from 0, in the order in which they first appear.
func Renumber[T comparable](labels []T) (numbers []int, distinct []T) {
	numbers = make([]int, len(labels))
	known := map[T]int{}
	for i, label := range labels {
		number, seen := known[label]
		if !seen {
			number = len(distinct)
			known[label], distinct = number, append(distinct, label)
		}
		numbers[i] = number
	}
	return numbers, distinct
}
