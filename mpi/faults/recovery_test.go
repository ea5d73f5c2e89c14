//go:build linux

package faults

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tutti-mpi/tutti/launcher/clustertest"
)

func survivorsRegroup(t *testing.T, p place) {
	withoutOne := slices.Repeat([]string{"survivors [0 2 3] failed [1]"}, 3)
	for scene, want := range map[string][]string{
		"manual":      withoutOne,
		"dependants":  withoutOne,
		"acknowledge": withoutOne,
		"sender-dies": withoutOne,
		"taker-dies":  withoutOne,
		// One count for each way of reducing in shared memory.
		"op-dies 1": withoutOne, "op-dies 2000": withoutOne, "op-dies 500000": withoutOne,
		"chairs-die": slices.Repeat([]string{"survivors [2 3] failed [0 1]"}, 2),
	} {
		o := p.scene("--keep-going", scene).run(t)
		assert.Zero(t, o.status, "%s\n%v", scene, o)
		assert.Equal(t, want, o.lines(), "%s\n%v", scene, o)
		assert.Equal(t, 4-len(want), strings.Count(o.stderr, "\n"), "%s\n%v", scene, o)
	}
}

func TestTheManualShowsTheExampleThatIsTested(t *testing.T) {
	source, err := os.ReadFile("testdata/scenes/manual.go")
	require.NoError(t, err)
	manual, err := os.ReadFile("../../docs/failures.md")
	require.NoError(t, err)
	_, example, found := strings.Cut(string(source), "// retry runs")
	require.True(t, found)
	require.Contains(t, string(manual), example)
}

// The launcher hears from both hosts throughout, so only the ranks can find this fault.
func TestALinkThatFallsSilentBetweenTwoHosts(t *testing.T) {
	needThorough(t)
	t.Parallel()
	if !(clustertest.Cluster{Hosts: 3}).Enter(t) {
		return
	}
	j := testHosts.scene("--hang-after 0", "long-exchange")
	j.cue, j.onCue = "ready", func(*os.Process) {
		assert.NoError(t, exec.Command("ip", "-n", "node2", "route", "add", "blackhole", "10.77.0.3").Run())
	}
	o := j.run(t)
	assert.Equal(t, 1, o.status)
	assert.Regexp(t, `^gorun: rank [13] on node[23] cannot be reached by rank [13] on node[23]: .*\n$`, o.stderr)
}
