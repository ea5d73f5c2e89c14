package tcp

import (
	"os"
	"os/exec"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

const withHosts = "../../../../shared/clusters/with-hosts"

func insideHosts() bool { return os.Getenv("TCP_TEST_HOSTS") != "" }

// onHosts reports whether this is node1 (10.77.0.1) of two test hosts. If it is not, it runs the
// calling test again where it is.
func onHosts(t *testing.T) bool {
	if insideHosts() {
		return true
	}
	if _, err := os.Stat(withHosts); err != nil || os.Geteuid() != 0 {
		require.NotEqual(t, "1", os.Getenv("TUTTI_TEST_ALL"), "test hosts need root and %s", withHosts)
		t.Skipf("test hosts need root and %s", withHosts)
	}
	rerun(t, "env", "TCP_TEST_HOSTS=1", withHosts, "2")
	return false
}

func shell(t testing.TB, script string) {
	t.Helper()
	require.True(t, insideHosts(), "only test hosts may be reconfigured")
	output, err := exec.Command("sh", "-ec", script).CombinedOutput()
	require.NoError(t, err, "%s", output)
}

// startAcross starts rank 0 here and rank 1 with its listener on node2. Only rank 0 may dial.
func startAcross(t testing.TB, config Config) (near, far *testRank) {
	config.Size = 2
	near = startRank(t, config, func(int) []byte { return far.Card() })
	runtime.LockOSThread()
	enterNetwork(t, "node2")
	config.Rank = 1
	far = startRank(t, config, nil)
	enterNetwork(t, "node1")
	runtime.UnlockOSThread()
	return near, far
}

func enterNetwork(t testing.TB, host string) {
	network, err := os.Open("/run/netns/" + host)
	require.NoError(t, err)
	require.NoError(t, unix.Setns(int(network.Fd()), unix.CLONE_NEWNET))
	require.NoError(t, network.Close())
}

func pairAcross(t testing.TB, plaintext bool) (a, b *Conn) {
	near, far := startAcross(t, Config{Plaintext: plaintext})
	return join(t, near, far)
}

// BenchmarkHosts runs as: TCP_TEST_HOSTS=1 with-hosts 2 go test -run - -bench Hosts
func BenchmarkHosts(b *testing.B) {
	if !insideHosts() {
		b.Skip("needs to be started on test hosts")
	}
	benchmarkSizes(b, pairAcross)
}

// BenchmarkCompression shows compression, when the hosts are made with RATE.
func BenchmarkCompression(b *testing.B) {
	if !insideHosts() {
		b.Skip("needs to be started on test hosts")
	}
	const size = 1 << 20
	for name, data := range map[string][]byte{"text": textBytes(size), "random": randomBytes(size)} {
		b.Run(name, func(b *testing.B) {
			near, far := pairAcross(b, false)
			b.SetBytes(size)
			for b.Loop() {
				transfer(b, near, far, data)
			}
		})
	}
}
