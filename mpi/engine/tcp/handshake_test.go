package tcp

import (
	"bytes"
	"io"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func dialRaw(t *testing.T, r *testRank) net.Conn {
	conn, err := net.Dial("tcp", r.card.addresses[0].String())
	require.NoError(t, err)
	require.NoError(t, conn.SetDeadline(time.Now().Add(tooLong)))
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// serve runs a loopback server for the length of the test.
func serve(t *testing.T, handle func(net.Conn)) netip.AddrPort {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer func() { _ = conn.Close() }()
				handle(conn)
			}()
		}
	}()
	t.Cleanup(func() { _ = listener.Close() })
	return addressOf(listener.Addr())
}

// A tap records what a dialler sends through a relay.
type tap struct {
	sync.Mutex
	sent []byte
}

func (t *tap) Write(p []byte) (int, error) {
	t.Lock()
	defer t.Unlock()
	t.sent = append(t.sent, p...)
	return len(p), nil
}

func (t *tap) bytes() []byte {
	t.Lock()
	defer t.Unlock()
	return bytes.Clone(t.sent)
}

// relay puts a tap in front of r, which passes nothing on for a while.
func relay(t *testing.T, r *testRank, delay time.Duration) *tap {
	recorded, target := new(tap), r.card.addresses[0].String()
	r.card.addresses[0] = serve(t, func(caller net.Conn) {
		time.Sleep(delay)
		callee, err := net.Dial("tcp", target)
		if err != nil {
			return
		}
		defer func() { _ = callee.Close() }()
		go func() { _, _ = io.Copy(caller, callee) }()
		_, _ = io.Copy(callee, io.TeeReader(caller, recorded))
	})
	return recorded
}

func TestTheWireHoldsNoSecretAndCannotBeReplayed(t *testing.T) {
	inBothModes(t, func(t *testing.T, plaintext bool) {
		for dialler := range 2 {
			ranks := startJob(t, 2, plaintext)
			recorded := relay(t, ranks[1-dialler], 0)
			a, b := join(t, ranks[dialler], ranks[1-dialler])
			message := []byte("a message that is long enough to recognise")
			transfer(t, a, b, message)
			wire := recorded.bytes()
			require.Equal(t, plaintext, bytes.Contains(wire, message))
			require.False(t, bytes.Contains(wire, ranks[0].config.Secret[:]))

			// A twin has never seen the hello, so only its own nonce protects it.
			twin := startRank(t, ranks[1-dialler].config, nil)
			for _, wantAnswer := range []int{signalSize, 0} {
				conn := dialRaw(t, twin)
				_, err := conn.Write(wire[:helloSize+signalSize])
				require.NoError(t, err)
				answer, _ := io.ReadAll(conn)
				require.Len(t, answer, wantAnswer)
			}
		}
	})
}

func TestStrangersGetNothingAndDisturbNothing(t *testing.T) {
	ranks := startJob(t, 3, false)
	secret := &ranks[0].config.Secret
	for name, garbage := range map[string][]byte{
		"noise":        randomBytes(helloSize),
		"other job":    hello{from: 0, to: 1}.encode(&[32]byte{9}),
		"other callee": hello{from: 0, to: 2}.encode(secret),
		"no such rank": hello{from: 3, to: 1}.encode(secret),
		"downgrade":    hello{from: 0, to: 1, plaintext: true}.encode(secret),
	} {
		conn := dialRaw(t, ranks[1])
		_, err := conn.Write(garbage)
		require.NoError(t, err)
		answer, err := io.ReadAll(conn)
		require.NoError(t, err)
		require.Empty(t, answer, name)
	}

	silent := make([]net.Conn, lobbySeats+40)
	for i := range silent {
		silent[i] = dialRaw(t, ranks[1])
	}
	a, b := join(t, ranks[0], ranks[1])
	transfer(t, a, b, randomBytes(100))
	require.LessOrEqual(t, len(ranks[1].lobby.seats), lobbySeats)
	_, err := silent[0].Read(make([]byte, 1))
	require.ErrorIs(t, err, io.EOF)
}

func TestAHelloThatHasArrivedSurvivesAFullLobby(t *testing.T) {
	ranks := startJob(t, 2, false)
	var calls atomic.Int32
	ranks[0].card.addresses[0] = serve(t, func(caller net.Conn) {
		calls.Add(1)
		conn := caller.(*net.TCPConn)
		_ = must(conn.SyscallConn()).Read(func(fd uintptr) bool { return isReadable(int(fd)) })
		ranks[0].lobby.enter(conn)
		ranks[0].lobby.clear()
		ranks[0].answer(conn)
	})
	a, b := join(t, ranks[1], ranks[0])
	transfer(t, a, b, randomBytes(100))
	require.EqualValues(t, 1, calls.Load())
}

func TestTLSAcceptsOnlyTheExpectedRank(t *testing.T) {
	ranks := startJob(t, 3, false)
	foreign := loopbackConfig(1, 3, false)
	foreign.Secret[0]++
	for _, impostor := range []*testRank{ranks[2], startRank(t, foreign, nil)} {
		for _, isClient := range []bool{true, false} {
			conns, fd := netPair(t)
			require.NoError(t, newConn(fd, true, nil).Close())
			config := must(impostor.tlsConfig(0))
			config.VerifyConnection = nil
			go func() { _, _ = negotiate(conns[1], config, !isClient) }()
			_, err := negotiate(conns[0], must(ranks[0].tlsConfig(1)), isClient)
			require.ErrorIs(t, err, errStranger)
		}
	}
}

func FuzzHello(f *testing.F) {
	secret, good := &[32]byte{7}, hello{from: 3, to: 4, local: true, nonce: nonce{5}}
	f.Add(good.encode(secret))
	f.Fuzz(func(t *testing.T, data []byte) {
		var wire [helloSize]byte
		copy(wire[:], data)
		got, err := parseHello(wire, secret)
		require.Equal(t, bytes.Equal(wire[:], good.encode(secret)), err == nil)
		require.True(t, err != nil || got == good)
	})
}

func FuzzCard(f *testing.F) {
	f.Add([]byte("tutti/1 tls 10.0.0.7:40123,[fd00::7]:40123 node 7"))
	f.Add([]byte("tutti/2"))
	f.Fuzz(func(t *testing.T, text []byte) {
		if c, err := parseCard(text); err == nil {
			require.NotEmpty(t, c.addresses)
			require.Equal(t, c, must(parseCard(c.encode())))
		}
	})
}
