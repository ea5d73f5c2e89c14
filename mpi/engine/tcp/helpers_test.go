package tcp

import (
	"context"
	"errors"
	"flag"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"golang.org/x/sys/unix"
)

// tooLong only keeps a broken test from hanging.
const tooLong = 60 * time.Second

func TestMain(m *testing.M) {
	// The parallel tests sleep, so they need no core each.
	for name, value := range map[string]string{"test.parallel": "16", "rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	goleak.VerifyTestMain(m)
}

// An outcome is one call of Connected or Unreachable.
type outcome struct {
	peer int
	conn *Conn
	err  error
}

type testRank struct {
	*Endpoint
	outcomes chan outcome
}

// startRank fills in the callbacks, and closes everything when the test ends.
func startRank(t testing.TB, config Config, cardOf func(rank int) []byte) *testRank {
	t.Helper()
	r := &testRank{outcomes: make(chan outcome, 2*config.Size)}
	config.Lookup = func(_ context.Context, rank int) ([]byte, error) { return cardOf(rank), nil }
	config.Connected = func(peer int, conn *Conn) { r.outcomes <- outcome{peer: peer, conn: conn} }
	config.Unreachable = func(peer int, err error) { r.outcomes <- outcome{peer: peer, err: err} }
	var err error
	r.Endpoint, err = Listen(config)
	require.NoError(t, err)
	t.Cleanup(func() {
		require.NoError(t, r.Close())
		require.Empty(t, r.outcomes, "a callback that the test did not expect")
	})
	return r
}

func loopbackConfig(rank, size int, plaintext bool) Config {
	return Config{Rank: rank, Size: size, Secret: [32]byte{1, 2, 3}, Plaintext: plaintext, Loopback: true}
}

func startJob(t testing.TB, size int, plaintext bool) []*testRank {
	ranks := make([]*testRank, size)
	for i := range ranks {
		ranks[i] = startRank(t, loopbackConfig(i, size, plaintext), func(rank int) []byte { return ranks[rank].Card() })
	}
	return ranks
}

func (r *testRank) next(t testing.TB) outcome {
	t.Helper()
	select {
	case o := <-r.outcomes:
		if o.conn != nil {
			t.Cleanup(func() { require.NoError(t, o.conn.Close()) })
		}
		return o
	case <-time.After(tooLong):
		require.FailNow(t, "neither Connected nor Unreachable was called")
		return outcome{}
	}
}

func join(t testing.TB, dialler, listener *testRank) (a, b *Conn) {
	t.Helper()
	dialler.Connect(listener.config.Rank)
	o := dialler.next(t)
	require.NoError(t, o.err)
	return o.conn, listener.next(t).conn
}

func connectedPair(t testing.TB, plaintext bool) (a, b *Conn) {
	ranks := startJob(t, 2, plaintext)
	return join(t, ranks[0], ranks[1])
}

// rerun runs the calling test in a process of its own, in parallel with others.
func rerun(t *testing.T, launcher ...string) string {
	t.Parallel()
	launcher = append(launcher, os.Args[0], "-test.v", "-test.timeout=3m", "-test.run=^"+t.Name()+"$")
	command := exec.Command(launcher[0], launcher[1:]...)
	command.Env = append(os.Environ(), "TCP_TEST_ALONE=1", "GORACE=atexit_sleep_ms=0")
	output, err := command.CombinedOutput()
	t.Logf("%s", output)
	require.NoError(t, err)
	require.Contains(t, string(output), "--- PASS: "+t.Name()+" ")
	return string(output)
}

func isRerun() bool { return os.Getenv("TCP_TEST_ALONE") != "" }

func underRace() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func modeName(plaintext bool) string { return card{plaintext: plaintext}.mode() }

func inBothModes(t *testing.T, test func(t *testing.T, plaintext bool)) {
	for _, plaintext := range []bool{false, true} {
		t.Run(modeName(plaintext), func(t *testing.T) { test(t, plaintext) })
	}
}

func await(c *Conn, events int16) error {
	for {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(c.Fd()), Events: events}}, int(tooLong.Milliseconds()))
		if n == 0 {
			return errors.New("poll never woke")
		}
		if !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// writeAll and readAll sleep in poll whenever the contract allows it, so a missed wake-up fails.
func writeAll(c *Conn, head, body []byte) error {
	for {
		n, err := c.Write(head, body)
		fromHead := min(n, len(head))
		head, body = head[fromHead:], body[n-fromHead:]
		if done, _ := c.Flush(); err != nil || done && len(head)+len(body) == 0 {
			return err
		}
		if err := await(c, unix.POLLOUT); err != nil {
			return err
		}
	}
}

func readAll(c *Conn, p []byte) error {
	for len(p) > 0 {
		if !c.Buffered() {
			if err := await(c, unix.POLLIN); err != nil {
				return err
			}
		}
		n, err := c.Read(p)
		if err != nil {
			return err
		}
		p = p[n:]
	}
	return nil
}

func transfer(t testing.TB, from, to *Conn, data []byte) {
	t.Helper()
	written := make(chan error)
	go func() { written <- writeAll(from, data[:min(len(data), 24)], data[min(len(data), 24):]) }()
	got := make([]byte, len(data))
	require.NoError(t, errors.Join(readAll(to, got), <-written))
	require.True(t, string(got) == string(data), "the bytes changed on their way")
}

func randomBytes(size int) []byte {
	data := make([]byte, size)
	_, _ = io.ReadFull(rand.NewChaCha8([32]byte{}), data)
	return data
}
