package mpitest

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tutti-mpi/tutti/launcher"
	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/mpi/bootstrap"
	"github.com/tutti-mpi/tutti/mpi/engine"
)

// What a copy of the test binary is told.
const (
	jobVariable     = "TUTTI_MPITEST_JOB"     // which job it is a rank of
	outcomeVariable = "TUTTI_MPITEST_OUTCOME" // the folder in which to leave a file, named as below
)

// An exit status of 0 tells neither from a copy that never came to the job.
const (
	ranFile     = "ran"
	skippedFile = "skipped"
)

// firstFolder is where a copy starts, so that it repeats a test's Chdir from the same place.
var firstFolder, _ = os.Getwd()

func wantedJob() string { return os.Getenv(jobVariable) }

var jobsSoFar = struct {
	sync.Mutex
	of map[*testing.T]int
}{of: map[*testing.T]int{}}

// jobName names the test's next job in a way that a copy of the test repeats.
func jobName(t *testing.T) string {
	jobsSoFar.Lock()
	defer jobsSoFar.Unlock()
	jobsSoFar.of[t]++
	return fmt.Sprintf("%s %d", t.Name(), jobsSoFar.of[t])
}

// lastWords is how long ranks have, once their context has ended, to say where they were.
const lastWords = 5 * time.Second

func (j Job) launch(t *testing.T, name string) error {
	if j.Ranks < 1 {
		return engine.Invalid("a job needs at least 1 rank, not %d", j.Ranks)
	}
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	var pattern []string
	for level := range strings.SplitSeq(t.Name(), "/") {
		pattern = append(pattern, "^"+regexp.QuoteMeta(level)+"$")
	}
	args := []string{binary, "-test.run=" + strings.Join(pattern, "/"), fmt.Sprint("-test.short=", testing.Short())}
	outcome := t.TempDir()
	err = launcher.Run(t.Context(), launcher.Config{
		Programs: []launcher.Program{{
			Args:  append(args, ownArguments(os.Args[1:])...),
			Ranks: j.Ranks,
			Dir:   firstFolder,
			Env:   []string{jobVariable + "=" + name, outcomeVariable + "=" + outcome, "GORACE=atexit_sleep_ms=0 " + os.Getenv("GORACE")},
		}},
		Settings: bootstrap.Settings{TCPOnly: j.TCP},
		Stdout:   t.Output(), Stderr: t.Output(),
		Timeout: j.Timeout + lastWords,
	})
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(outcome, skippedFile)); err == nil {
		t.Skip("a rank has skipped the test")
	}
	if _, err := os.Stat(filepath.Join(outcome, ranFile)); err != nil {
		return errors.New("no rank ran the body: each runs the test again up to this call, so the test's name and what it does first must be repeatable")
	}
	return nil
}

// ownArguments leaves out the flags of package testing, and keeps those that the tests define.
func ownArguments(args []string) (own []string) {
	for i := 0; i < len(args); i++ {
		name, _, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		known := flag.Lookup(name)
		if known == nil || !strings.HasPrefix(name, "test.") || name == args[i] {
			own = append(own, args[i])
		} else if _, isBool := known.Value.(interface{ IsBoolFlag() bool }); !isBool && !hasValue {
			i++
		}
	}
	return own
}

// beRank does not return.
func (j Job) beRank(t *testing.T, body Body) {
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		if err := j.runRank(ctx, t, world, body, func(args ...any) { fmt.Println(args...) }); err != nil {
			return err
		}
		outcome := ranFile
		if t.Skipped() {
			outcome = skippedFile
		}
		return os.WriteFile(filepath.Join(os.Getenv(outcomeVariable), outcome), nil, 0o600)
	}, j.Options...)
	_ = os.Stdout.Close() // the test's cleanups should run, but the verdict is the parent's to print
	t.SkipNow()
}
