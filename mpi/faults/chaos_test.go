//go:build linux

package faults

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tutti-mpi/tutti/launcher"
	"github.com/tutti-mpi/tutti/launcher/clustertest"
)

// seeds returns those of TUTTI_CHAOS, which is a count or a range such as 500-599.
func seeds(t *testing.T) (first, last int) {
	text := os.Getenv("TUTTI_CHAOS")
	switch {
	case text == "" && thorough():
		text = "100"
	case text == "":
		text = "25"
	}
	if !strings.Contains(text, "-") {
		text = "1-" + text
	}
	_, err := fmt.Sscanf(text, "%d-%d", &first, &last)
	require.NoError(t, err, "TUTTI_CHAOS is a count, or a range such as 500-599")
	return first, last
}

const (
	chaosBatches = 4
	chaosCalls   = 8 * chaosBatches
)

// A plan is all that a seed decides, apart from the calls themselves.
type plan struct {
	seed, ranks     int
	where           string
	mapping         string
	fault           string
	keepGoing       bool
	victim, another int // another is killed while it recovers, unless it is -1
	call            int // from -1, before joining, to chaosCalls, while leaving
	delay           time.Duration
}

func newPlan(seed int) plan {
	random := rand.New(rand.NewPCG(uint64(seed), 0xc4a05))
	pick := func(choices string) string {
		list := strings.Fields(choices)
		return list[random.IntN(len(list))]
	}
	p := plan{seed: seed, ranks: 3 + random.IntN(3), where: pick("memory memory tcp tcp hosts"), another: -1}
	p.fault = pick(map[string]string{
		"memory": "kill kill kill kill stop cancel",
		"tcp":    "kill kill kill kill stop reset reset cancel",
		"hosts":  "kill kill kill stop reset cut cut cancel",
	}[p.where])
	p.keepGoing, p.victim = p.fault == "cancel" || random.IntN(3) > 0, random.IntN(p.ranks)
	if p.fault == "cut" { // node1 has the launcher
		p.victim = 1 + random.IntN(p.ranks-1)
	}
	if p.keepGoing && random.IntN(2) == 0 {
		p.another = (p.victim + 1 + random.IntN(p.ranks-1)) % p.ranks
	}
	// The start and the end of a job get three shares each.
	p.call = min(max(random.IntN(chaosCalls+6)-3, -1), chaosCalls)
	if p.fault == "cut" {
		p.call = max(p.call, 0)
	}
	p.delay = time.Duration(math.Pow(5000, random.Float64()) * float64(time.Microsecond))
	p.mapping = pick("slot node")
	return p
}

// hostOf follows testHosts.
func (p plan) hostOf(rank int) string {
	return "node" + string(map[string]string{"slot": "12233", "node": "12323"}[p.mapping][rank])
}

func (p plan) run(t *testing.T) {
	j := job{
		place:   map[string]place{"memory": sharedMemory, "tcp": loopback, "hosts": testHosts}[p.where],
		flags:   fmt.Sprintf("-n %d --map-by %s --keep-going=%v", p.ranks, p.mapping, p.keepGoing),
		program: "chaos",
		args: fmt.Sprintf("-seed %d -batches %d -recover=%v -fault %s -victim %d -another %d -call %d -delay %v",
			p.seed, chaosBatches, p.keepGoing, p.fault, p.victim, p.another, p.call, p.delay),
	}
	if p.fault == "stop" || p.fault == "cut" {
		j.flags += " --silence 1s"
	}
	if p.fault == "cut" {
		j.cue, j.onCue = "cut now", func(*os.Process) { setLink(t, p.hostOf(p.victim), "down") }
		defer setLink(t, p.hostOf(p.victim), "up")
	}
	o := j.run(t)
	t.Logf("%s %s keep-going=%v status=%d lost=%d\n%s %s\n%v", p.where, p.fault, p.keepGoing, o.status, len(blamed(o)), j.flags, j.args, o)
	require.NotContains(t, o.stdout, "WRONG")
	p.checkBlame(t, blamed(o))
	if !p.keepGoing && len(blamed(o)) > 0 {
		require.Equal(t, map[string]int{"kill": 137, "stop": 1, "reset": 1, "cut": 1}[p.fault], o.status)
		require.Equal(t, 1, strings.Count(o.stderr, "\n"), "the first cause is named once")
		return
	}
	if len(blamed(o)) < p.ranks {
		require.Zero(t, o.status)
		p.checkSurvivorsAgree(t, o)
	}
}

var obituary = regexp.MustCompile(`(?m)^gorun: (?:host \S+: lost with )?ranks? (\d+)(?:(?:-|, )(\d+))?`)

// blamed returns the ranks that gorun names as dead.
func blamed(o outcome) (ranks []int) {
	for _, match := range obituary.FindAllStringSubmatch(o.stderr, -1) {
		for _, text := range match[1:] {
			if rank, err := strconv.Atoi(text); err == nil {
				ranks = append(ranks, rank)
			}
		}
	}
	return ranks
}

func (p plan) checkBlame(t *testing.T, blamed []int) {
	unplanned := slices.DeleteFunc(slices.Clone(blamed), func(rank int) bool {
		return rank == p.another || p.fault != "cancel" && rank == p.victim || p.fault == "cut" && p.hostOf(rank) == p.hostOf(p.victim)
	})
	switch p.fault {
	case "reset": // either end may be given up, or neither if the link was no longer needed
		require.LessOrEqual(t, len(unplanned), 1)
	case "cancel":
		require.Empty(t, unplanned)
	default:
		require.Empty(t, unplanned)
		require.Contains(t, blamed, p.victim)
	}
}

func (p plan) checkSurvivorsAgree(t *testing.T, o outcome) {
	var histories []string
	for rank := range p.ranks {
		if !slices.Contains(blamed(o), rank) {
			_, rest, finished := strings.Cut(o.stdout, fmt.Sprintf("rank %d agreed", rank))
			require.True(t, finished, "rank %d has not finished", rank)
			history, _, _ := strings.Cut(rest, "\n")
			histories = append(histories, history)
		}
	}
	require.Len(t, slices.Compact(histories), 1)
}

func TestChaosOnOneHost(t *testing.T) {
	for seed, last := seeds(t); seed <= last; seed++ {
		if p := newPlan(seed); p.where != "hosts" {
			t.Run(strconv.Itoa(seed), func(t *testing.T) {
				t.Parallel()
				p.run(t)
			})
		}
	}
}

func TestChaosAcrossHosts(t *testing.T) {
	t.Parallel()
	if !(clustertest.Cluster{Hosts: 3}).Enter(t) {
		return
	}
	for seed, last := seeds(t); seed <= last; seed++ {
		if p := newPlan(seed); p.where == "hosts" {
			t.Run(strconv.Itoa(seed), func(t *testing.T) {
				p.run(t)
				requireNoProcess(t, "cmdline", launcher.AgentFlag)
			})
		}
	}
}
