//go:build linux

package faults

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// site returns where a comment marks a call in the scenes.
func site(t *testing.T, name string) string {
	source, err := os.ReadFile("testdata/scenes/waits.go")
	require.NoError(t, err)
	before, _, found := strings.Cut(string(source), "// site: "+name+"\n")
	require.True(t, found)
	return fmt.Sprintf("scenes/waits.go:%d\n", 1+strings.Count(before, "\n"))
}

const soonStuck = "--hang-after 300ms"

func aHangExplainsItself(t *testing.T, p place) {
	for scene, want := range map[string][]string{
		"cycle": {
			"waits for rank 2 in Ssend(to 2, tag 5) on world at " + site(t, "send"),
			"waits for rank 0 in Recv(from 0, tag 6) on world at scenes/main.go:",
			"waits for rank 2 in Recv(from 2, tag 7) on world at " + site(t, "wait"),
			"cycle: rank 0 -> rank 2 -> rank 0",
		},
		"stuck-immediate": {"waits for rank 1 in Barrier() on communicator ", "(from Split) at " + site(t, "immediate"), "cycle: rank 0 -> rank 1 -> rank 0"},
		"stuck-agreement": {
			"waits for rank 1 in Agree on world at " + site(t, "agree"),
			"cycle: rank 0 -> rank 1 -> rank 3 -> rank 0",
		},
	} {
		j := p.scene(soonStuck, scene)
		j.cue, j.onCue = "stuck", signalling(syscall.SIGINT)
		o := j.run(t)
		assert.Equal(t, 130, o.status, "the report does not end the job")
		for _, text := range want {
			assert.Contains(t, o.stderr, text)
		}
	}
}

func otherWorkIsNoHang(t *testing.T, p place) {
	for _, scene := range []string{"server", "slow-op"} {
		j := p.scene(soonStuck, scene).interruptedBy(syscall.SIGINT)
		j.onCue = func(launcher *os.Process) {
			time.AfterFunc(time.Second, func() { signalling(syscall.SIGINT)(launcher) })
		}
		assert.Equal(t, "gorun: the job was interrupted by SIGINT\n", j.run(t).stderr, scene)
	}
}

func profilesShowTheProgram(t *testing.T, p place) {
	file := filepath.Join(t.TempDir(), "trace.json")
	o := p.scene("--stats --trace "+file, "straggler").run(t)
	require.Zero(t, o.status)
	assert.Regexp(t, `(?m)^  0 .* 3\.0 MiB +2: 3\.0 MiB$`, o.stderr)
	shares := regexp.MustCompile(`\((\d+)%\)`).FindAllStringSubmatch(o.stderr, -1)
	require.Len(t, shares, 4)
	assert.NotEqual(t, "0", shares[3][1], "waiting for the job's end is waiting")

	var trace struct {
		TraceEvents []struct {
			Name, Ph string
			Pid, ID  int
			Ts       float64
		}
	}
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &trace))
	at := map[string]float64{}
	for _, e := range trace.TraceEvents {
		at[fmt.Sprintf("rank %d %s %s %d", e.Pid-1, e.Name, e.Ph, e.ID)] = e.Ts
	}
	for _, event := range []string{"rank 0 Send X 0", "rank 2 Recv X 0", "rank 3 Close X 0", "rank 0 message s 1", "rank 2 message f 1"} {
		require.Contains(t, at, event)
	}
	assert.LessOrEqual(t, at["rank 0 Send X 0"], at["rank 0 message s 1"])
	assert.Less(t, at["rank 0 message s 1"], at["rank 2 message f 1"])
}
