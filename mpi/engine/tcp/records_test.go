package tcp

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func testKeys(t require.TestingT) *trafficKeys {
	keys := new(trafficKeys)
	require.NoError(t, keys.out.set(tls.TLS_AES_128_GCM_SHA256, make([]byte, 32)))
	keys.in = keys.out
	return keys
}

// netPair returns the two ends of a socket pair, and a descriptor of the first.
func netPair(t testing.TB) (ends [2]net.Conn, fd int) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	require.NoError(t, err)
	fd, err = unix.Dup(fds[0])
	require.NoError(t, err)
	for i := range ends {
		file := os.NewFile(uintptr(fds[i]), "")
		ends[i], err = net.FileConn(file)
		require.NoError(t, errors.Join(err, file.Close()))
		t.Cleanup(func() { _ = ends[i].Close() })
	}
	return ends, fd
}

func TestRecordsAreThoseOfCryptoTLS(t *testing.T) {
	ranks := startJob(t, 2, false)
	for _, isClient := range []bool{true, false} {
		ends, fd := netPair(t)
		ours, theirs := must(ranks[0].tlsConfig(1)), must(ranks[1].tlsConfig(0))
		oracle := tls.Client(ends[1], theirs)
		if isClient {
			oracle = tls.Server(ends[1], theirs)
		}
		data := randomBytes(1 << 20)
		echoed := make(chan error)
		go func() {
			_, hailErr := oracle.Write([]byte("hail")) // straight after the handshake
			got := make([]byte, len(data))
			_, readErr := io.ReadFull(oracle, got)
			_, writeErr := oracle.Write(got)
			echoed <- errors.Join(hailErr, readErr, writeErr)
		}()
		keys, err := negotiate(ends[0], ours, isClient)
		require.NoError(t, err)
		t.Log(tls.CipherSuiteName(keys.out.suite))
		conn := newConn(fd, true, keys)
		require.NoError(t, writeAll(conn, data[:7], data[7:1000]))
		conn.top.(*records).perKey = 3
		require.NoError(t, writeAll(conn, nil, data[1000:]))
		require.NotEqual(t, keys.out.secret, conn.top.(*records).keys.out.secret)
		got := make([]byte, 4+len(data))
		require.NoError(t, errors.Join(readAll(conn, got), <-echoed, conn.Close()))
		require.True(t, "hail"+string(data) == string(got))
	}
}

func TestRecordsWithoutAESHardware(t *testing.T) {
	if isRerun() {
		TestRecordsAreThoseOfCryptoTLS(t)
		return
	}
	require.Regexp(t, "CHACHA20|unknown cpu feature", rerun(t, "env", "GODEBUG=cpu.aes=off")) // macOS has no such switch
}

func TestKeysAreUpdatedInStep(t *testing.T) {
	a, b := connectedPair(t, false)
	a.top.(*records).perKey = 2
	transfer(t, a, b, randomBytes(1<<20))
	require.Less(t, b.top.(*records).keys.in.sequence, uint64(20))
}

// readSealed gives wire to a record layer, and returns what it makes of it.
func readSealed(t testing.TB, wire []byte) ([]byte, error) {
	ends, fd := netPair(t)
	conn := newConn(fd, true, testKeys(t))
	defer func() { _ = conn.Close() }()
	_, err := ends[1].Write(wire)
	require.NoError(t, errors.Join(err, ends[1].Close()))
	var content []byte
	for p := make([]byte, 64); err == nil; {
		var n int
		n, err = conn.Read(p)
		content = append(content, p[:n]...)
	}
	return content, err
}

func sealed(t testing.TB, contents ...string) (wire [][]byte) {
	keys := testKeys(t)
	for _, content := range contents {
		record := make([]byte, len(content)+recordOverhead)
		keys.out.seal(record, copy(record[recordHeaderSize:], content), typeData)
		wire = append(wire, record)
	}
	return wire
}

func TestChangedRecordsAreRefused(t *testing.T) {
	wire := sealed(t, "one", "two")
	expect := func(content string, want error, records ...[]byte) {
		got, err := readSealed(t, bytes.Join(records, nil))
		require.Equal(t, content, string(got))
		require.ErrorIs(t, err, want)
	}
	expect("onetwo", io.EOF, wire...)
	expect("one", errDamaged, wire[0], wire[0])
	expect("", errDamaged, wire[1])
	expect("one", io.ErrUnexpectedEOF, wire[0], wire[1][:9])
	for i := range wire[0] {
		wire[0][i] ^= 0x80
		got, err := readSealed(t, wire[0])
		require.Empty(t, got)
		require.NotErrorIs(t, err, io.EOF)
		wire[0][i] ^= 0x80
	}
}

func FuzzRecords(f *testing.F) {
	f.Add(bytes.Join(sealed(f, "one", "two"), nil))
	f.Fuzz(func(t *testing.T, wire []byte) {
		content, _ := readSealed(t, wire[:min(len(wire), 4<<10)])
		require.Contains(t, []string{"", "one", "onetwo"}, string(content))
	})
}
