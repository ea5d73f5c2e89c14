package mpitest

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tutti-mpi/tutti/launcher"
	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/mpi/bootstrap"
)

// jobVariable tells a copy of the test binary which job it is a rank of.
const jobVariable = "TUTTI_MPITEST_JOB"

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
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	var pattern []string
	for level := range strings.SplitSeq(t.Name(), "/") {
		pattern = append(pattern, "^"+regexp.QuoteMeta(level)+"$")
	}
	return launcher.Run(t.Context(), launcher.Config{
		Programs: []launcher.Program{{
			Args:  []string{binary, "-test.run=" + strings.Join(pattern, "/"), fmt.Sprint("-test.short=", testing.Short())},
			Ranks: j.Ranks,
			Env:   []string{jobVariable + "=" + name, "GORACE=atexit_sleep_ms=0 " + os.Getenv("GORACE")},
		}},
		Settings: bootstrap.Settings{TCPOnly: j.TCP},
		Stdout:   t.Output(), Stderr: t.Output(),
		Timeout: j.Timeout + lastWords,
	})
}

// beRank does not return.
func (j Job) beRank(t *testing.T, body Body) {
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error {
		return j.runRank(ctx, t, world, body, func(args ...any) { fmt.Println(args...) })
	}, j.Options...)
	_ = os.Stdout.Close() // the test's cleanups should run, but the verdict is the parent's to print
	t.SkipNow()
}
