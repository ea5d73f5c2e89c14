//go:build linux

package faults

import (
	"bytes"
	"context"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tutti-mpi/tutti/launcher/clustertest"
)

// patience only tells a hang from a slow machine. A job that outlasts it says what its ranks wait for.
const patience = 60 * time.Second

// A place is where a job's ranks run, as gorun's flags.
type place []string

var (
	sharedMemory = place{}
	loopback     = place{"--transport=tcp"}
	testHosts    = place{"--rsh=ssh -o KexAlgorithms=curve25519-sha256", "--host=node1:1,node2:2,node3:2"}
)

// A job is one run of gorun.
type job struct {
	place   place
	flags   string                         // gorun's
	program string                         // a folder under testdata
	args    string                         // the program's
	under   []string                       // a command that runs gorun
	wrapper []string                       // and one that runs each rank
	moved   func(executable string) string // puts gorun and the program elsewhere

	cue   string                     // once the ranks have printed this,
	cues  int                        // so many times,
	onCue func(launcher *os.Process) // the test interferes
}

// An outcome is how a job has ended.
type outcome struct {
	status         int
	stdout, stderr string
}

func (o outcome) lines() []string {
	return slices.Sorted(strings.SplitSeq(strings.TrimSuffix(o.stdout, "\n"), "\n"))
}

func (o outcome) String() string { return "stdout:\n" + o.stdout + "stderr:\n" + o.stderr }

func build(t *testing.T, program string) string {
	return clustertest.Build(t, "mpi/faults/testdata/"+program)
}

// run also checks that the job neither hangs nor leaves a process behind.
func (j job) run(t *testing.T) outcome {
	t.Helper()
	mark := "TUTTI_TEST_JOB=" + rand.Text()
	gorun, program := clustertest.Gorun(t), build(t, j.program)
	if j.moved != nil {
		gorun, program = j.moved(gorun), j.moved(program)
	}
	words := slices.Concat(j.under, []string{gorun, "--timeout", patience.String(), "-x", mark},
		j.place, strings.Fields(j.flags), j.wrapper, []string{program}, strings.Fields(j.args))
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	defer cancel()
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	stdout, stderr := &prompter{job: &j, command: command}, &prompter{job: &j, command: command}
	command.Stdout, command.Stderr, command.WaitDelay = stdout, stderr, patience
	if err := command.Run(); command.ProcessState == nil {
		require.NoError(t, err)
	}
	o := outcome{command.ProcessState.ExitCode(), string(stdout.text), string(stderr.text)}
	require.NoError(t, ctx.Err(), "gorun hangs\n%v", o)
	require.NotContains(t, o.stderr, "its time limit", "the job hangs\n%s", o.stdout)
	requireNoProcess(t, "environ", mark)
	return o
}

// A prompter collects a stream, and acts on the job's cue.
type prompter struct {
	job     *job
	command *exec.Cmd
	text    []byte
	done    bool
}

func (p *prompter) Write(data []byte) (int, error) {
	p.text = append(p.text, data...)
	if j := p.job; j.onCue != nil && !p.done && bytes.Count(p.text, []byte(j.cue)) >= max(j.cues, 1) {
		p.done = true
		j.onCue(p.command.Process)
	}
	return len(data), nil
}

func signalling(signal syscall.Signal) func(*os.Process) {
	return func(launcher *os.Process) { _ = launcher.Signal(signal) } // a job that is over fails its test
}

// requireNoProcess waits until no process has mark in a file of its folder in /proc. Those on a
// host that was cut off need a moment to notice.
func requireNoProcess(t *testing.T, file, mark string) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		processes, _ := filepath.Glob("/proc/[0-9]*")
		for _, process := range processes {
			text, _ := os.ReadFile(filepath.Join(process, file))
			assert.False(t, bytes.Contains(text, []byte(mark)), "%s is left", process)
		}
	}, patience, 10*time.Millisecond)
}

// thorough reports whether the longer cases are wanted.
func thorough() bool { return os.Getenv("TUTTI_TEST_ALL") == "1" && !testing.Short() }

func needThorough(t *testing.T) {
	if !thorough() {
		t.Skip("this test is long, and runs with TUTTI_TEST_ALL=1")
	}
}

// setLink plugs a test host in, or pulls its cable.
func setLink(t *testing.T, host, state string) {
	output, err := exec.Command("ip", "-n", host, "link", "set", "eth0", state).CombinedOutput()
	assert.NoError(t, err, "%s", output)
}
