package tcp

import (
	"net/netip"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func peerAddress(t *testing.T, c *Conn) string {
	address, err := unix.Getpeername(c.Fd())
	require.NoError(t, err)
	if v4, ok := address.(*unix.SockaddrInet4); ok {
		return netip.AddrFrom4(v4.Addr).String()
	}
	return netip.AddrFrom16(address.(*unix.SockaddrInet6).Addr).String()
}

// dropIPv4 makes the IPv4 packets between the two hosts vanish.
const dropIPv4 = `for i in 1 2; do
	ip -n node$i neigh replace 10.77.0.$((3-i)) lladdr 02:00:00:00:00:99 dev eth0 nud permanent
done`

func TestFindsAnAddressThatWorks(t *testing.T) {
	if !onHosts(t) {
		return
	}
	shell(t, `for i in 1 2; do
		ip -n node$i link add docker0 up type bridge
		ip -n node$i addr add 172.17.0.1/16 dev docker0
		ip -n node$i addr add fd77::$i/64 dev eth0 nodad
	done
	ip -n node2 addr add 192.168.9.2/24 dev docker0`)
	reached := func(iface string) string {
		near, far := startAcross(t, Config{Interface: iface})
		a, b := join(t, near, far)
		transfer(t, a, b, randomBytes(1<<20))
		return peerAddress(t, a)
	}
	require.Contains(t, []string{"10.77.0.2", "fd77::2"}, reached(""))
	require.Equal(t, "10.77.0.2", reached("10.77.0.0/16"))
	require.Equal(t, "fd77::2", reached("fd77::/16"))
	shell(t, dropIPv4)
	require.Equal(t, "fd77::2", reached(""))
	require.Equal(t, "fd77::2", reached("eth0"))

	shell(t, "ip addr del fd77::1/64 dev eth0")
	near, _ := startAcross(t, Config{})
	near.Connect(1)
	err := near.next(t).err
	t.Log(err)
	require.Regexp(t, `10\.77\.0\.2:\d+ \(no answer\).*172\.17\.0\.1:\d+ \(.*--iface`, err)

	_, err = Listen(Config{Interface: "ib0"})
	require.Regexp(t, `--iface "ib0" matches no address.*eth0 10\.77\.0\.1/24`, err)
}

func TestPortsStayInTheirRange(t *testing.T) {
	if !onHosts(t) {
		return
	}
	config := Config{Size: 2, PortLow: 5000, PortHigh: 5001}
	require.Contains(t, string(startRank(t, config, nil).Card()), " 10.77.0.1:5000 ")
	require.Contains(t, string(startRank(t, config, nil).Card()), " 10.77.0.1:5001 ")
	_, err := Listen(config)
	require.ErrorContains(t, err, "every port in 5000-5001 is taken")
}

// fill writes until the peer's window and the socket are full.
func fill(t *testing.T, c *Conn) (written int) {
	data := make([]byte, 1<<20)
	for refusals := 0; refusals < 20; {
		n, err := c.Write(nil, data)
		require.NoError(t, err)
		if written += n; n == 0 {
			refusals++
			time.Sleep(10 * time.Millisecond)
		}
	}
	return written
}

func TestALinkThatDropsPacketsFails(t *testing.T) { testCut(t, dropIPv4) }
func TestALinkThatGoesDownFails(t *testing.T)     { testCut(t, "ip link set eth0 down") }

func testCut(t *testing.T, script string) {
	if !onHosts(t) {
		return
	}
	conns := map[string]*Conn{}
	for _, name := range []string{"idle", "sending", "window full"} {
		conns[name], conns[name+", other end"] = pairAcross(t, false)
	}
	fill(t, conns["window full"])
	delete(conns, "window full, other end") // which has data to read first
	if _, err := unix.GetsockoptInt(conns["idle"].Fd(), unix.IPPROTO_TCP, unix.TCP_RTO_MAX_MS); err != nil {
		delete(conns, "window full") // this kernel probes too seldom
	}
	shell(t, script)
	cutAt := time.Now()
	require.NoError(t, writeAll(conns["sending"], nil, []byte("lost")))
	var readers sync.WaitGroup
	for name, conn := range conns {
		readers.Go(func() {
			assert.ErrorIs(t, readAll(conn, make([]byte, 1)), errCut, name)
			t.Log(name, "failed after", time.Since(cutAt))
		})
	}
	readers.Wait()
}

func TestAPeerThatDoesNotReadIsNotCutOff(t *testing.T) {
	if !onHosts(t) {
		return
	}
	a, b := pairAcross(t, true)
	waiting := fill(t, a)
	time.Sleep(cutAfter + 3*watchInterval)
	require.NoError(t, readAll(b, make([]byte, waiting)))
	transfer(t, a, b, randomBytes(10))
}

func TestASlowLinkIsCompressed(t *testing.T) {
	if !onHosts(t) {
		return
	}
	shell(t, "tc qdisc add dev eth0 root tbf rate 20mbit burst 32kb latency 100ms")
	shareOnWire := func(data []byte) float64 {
		a, b := pairAcross(t, false)
		transfer(t, a, b, data)
		var info unix.TCPInfo
		require.True(t, readTCPInfo(b.Fd(), &info))
		return float64(info.Bytes_received) / float64(len(data))
	}
	require.Less(t, shareOnWire(make([]byte, 8<<20)), 0.5)
	require.InDelta(t, 1.005, shareOnWire(randomBytes(1<<20)), 0.005)
}
