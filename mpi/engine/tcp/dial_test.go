package tcp

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"regexp"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestUnreachableNamesTheCause(t *testing.T) {
	for name, c := range map[string]struct {
		card func(t *testing.T, config Config) []byte
		want string
	}{
		"damaged card": {func(*testing.T, Config) []byte { return []byte("?") }, "damaged address"},
		"other version": {func(t *testing.T, config Config) []byte {
			return bytes.Replace(startRank(t, config, nil).Card(), []byte(protocol), []byte("tutti/0"), 1)
		}, `protocol "tutti/0" and this rank "` + protocol},
		"other mode": {func(t *testing.T, config Config) []byte {
			config.Plaintext = true
			return startRank(t, config, nil).Card()
		}, "--plaintext"},
		"other job": {func(t *testing.T, config Config) []byte {
			config.Secret[0]++
			return startRank(t, config, nil).Card()
		}, `tried 127\.0\.0\.1:\d+ \(hung up without proving`},
		"other server": {func(t *testing.T, _ Config) []byte {
			echo := serve(t, func(conn net.Conn) { _, _ = io.Copy(conn, conn) })
			return card{addresses: []netip.AddrPort{echo}}.encode()
		}, "not as that rank"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text := c.card(t, loopbackConfig(1, 2, false))
			r := startRank(t, loopbackConfig(0, 2, false), func(int) []byte { return text })
			r.Connect(1)
			require.Regexp(t, "rank 0 on .* cannot connect to rank 1.*"+c.want, r.next(t).err)
		})
	}
}

func TestASlowPeerIsNotUnreachable(t *testing.T) {
	t.Parallel()
	ranks := startJob(t, 2, false)
	relay(t, ranks[1], 2*dialTimeout+headStart)
	join(t, ranks[0], ranks[1])
}

func TestWrongAddressesArePassedOver(t *testing.T) {
	ranks := startJob(t, 3, false)
	silent := serve(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	ranks[1].card.addresses = []netip.AddrPort{silent, ranks[2].card.addresses[0], ranks[1].card.addresses[0]}
	a, b := join(t, ranks[0], ranks[1])
	transfer(t, a, b, randomBytes(10))
}

func TestCloseEndsADialWithoutACallback(t *testing.T) {
	called := make(chan bool)
	silent := serve(t, func(conn net.Conn) {
		called <- true
		_, _ = io.Copy(io.Discard, conn)
	})
	r := startRank(t, loopbackConfig(0, 3, false), func(int) []byte { return card{addresses: []netip.AddrPort{silent}}.encode() })
	r.Connect(1)
	<-called
	require.NoError(t, r.Close())
	r.Connect(2)
}

func TestOrderOfAddresses(t *testing.T) {
	own := []netip.Prefix{netip.MustParsePrefix("172.17.0.1/16"), netip.MustParsePrefix("10.0.0.1/24")}
	c := must(parseCard([]byte(protocol + " tls 172.17.0.1:1,192.168.0.2:1,10.0.0.2:1,[fd00::2]:1 b")))
	orderAddresses(c.addresses, own, netip.MustParseAddr("fd00::2"))
	require.Equal(t, "[[fd00::2]:1 10.0.0.2:1 192.168.0.2:1 172.17.0.1:1]", fmt.Sprint(c.addresses))
}

// useUpDescriptors leaves the process this many free. It first lets the listeners fall asleep: one that is
// starting holds a descriptor for a moment, or finds none and gives up its spare.
func useUpDescriptors(t *testing.T, free int) {
	awake := regexp.MustCompile(`goroutine \d+ \[(runnable|running|syscall)`)
	for dump := make([]byte, 1<<20); len(awake.FindAll(dump[:runtime.Stack(dump, true)], -1)) > 1; {
		time.Sleep(time.Millisecond)
	}
	var limit unix.Rlimit
	require.NoError(t, unix.Getrlimit(unix.RLIMIT_NOFILE, &limit))
	require.NoError(t, unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 200, Max: limit.Max}))
	t.Cleanup(func() { require.NoError(t, unix.Setrlimit(unix.RLIMIT_NOFILE, &limit)) })
	var files []*os.File
	for file, err := os.Open(os.DevNull); err == nil; file, err = os.Open(os.DevNull) {
		files = append(files, file)
		t.Cleanup(func() { _ = file.Close() })
	}
	for _, file := range files[:free] {
		require.NoError(t, file.Close())
	}
}

func TestOutOfDescriptorsSaysWhatToRaise(t *testing.T) {
	if !isRerun() {
		rerun(t)
		return
	}
	t.Run("dialler", func(t *testing.T) {
		ranks := startJob(t, 2, false)
		useUpDescriptors(t, 0)
		_, err := Listen(ranks[0].config)
		require.ErrorContains(t, err, "ulimit -Hn")
		ranks[0].Connect(1)
		require.ErrorContains(t, ranks[0].next(t).err, "ulimit -Hn")
	})
	t.Run("listener", func(t *testing.T) {
		ranks := startJob(t, 2, false)
		useUpDescriptors(t, 2) // which the dialler takes
		ranks[0].Connect(1)
		require.Regexp(t, "too many open files.*ulimit -Hn", ranks[0].next(t).err)
	})
}
