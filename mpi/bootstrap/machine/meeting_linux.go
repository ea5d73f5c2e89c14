package machine

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// The leader listens on an abstract socket, which leaves no file behind. Each guest sends its CPUs
// in one packet, and gets their count and the memory's descriptor in another.
const (
	network    = "unixpacket"
	packetSize = 16 << 10
)

func (m Meeting) hold(ctx context.Context, fence func(context.Context) error) (*os.File, int, error) {
	// Anyone can list abstract sockets, but nobody can foresee this name and take it first.
	digest := sha256.Sum256(fmt.Appendf(nil, "meeting %d %x", m.Host, m.Secret))
	address := &net.UnixAddr{Net: network, Name: fmt.Sprintf("@tutti-%x", digest[:16])}
	if !m.Leads {
		if err := fence(ctx); err != nil {
			return nil, 0, err
		}
		return visit(ctx, address)
	}
	listener, err := net.ListenUnix(network, address)
	if err != nil {
		return nil, 0, err
	}
	defer func() { _ = listener.Close() }()
	if err := fence(ctx); err != nil {
		return nil, 0, err
	}
	return lead(ctx, listener, m.Ranks-1)
}

func lead(ctx context.Context, listener *net.UnixListener, expected int) (*os.File, int, error) {
	defer interruptOn(ctx, listener.SetDeadline)()
	var guests []*net.UnixConn
	defer func() {
		for _, guest := range guests {
			_ = guest.Close()
		}
	}()
	union := map[int]bool{}
	for _, cpu := range AllowedCPUs() {
		union[cpu] = true
	}
	for len(guests) < expected {
		guest, err := listener.AcceptUnix()
		if err != nil {
			return nil, 0, err
		}
		if !sameUser(guest) {
			_ = guest.Close()
			continue
		}
		guests = append(guests, guest)
		if err := readCPUs(ctx, guest, union); err != nil {
			return nil, 0, err
		}
	}
	memory, err := NewMemory()
	if err != nil {
		return nil, 0, err
	}
	cpus := Usable(slices.Collect(maps.Keys(union)))
	for _, guest := range guests {
		if _, _, err := guest.WriteMsgUnix(binary.LittleEndian.AppendUint16(nil, uint16(cpus)), unix.UnixRights(int(memory.Fd())), nil); err != nil {
			return nil, 0, errors.Join(err, memory.Close())
		}
	}
	return memory, cpus, nil
}

func readCPUs(ctx context.Context, guest *net.UnixConn, union map[int]bool) error {
	defer interruptOn(ctx, guest.SetDeadline)()
	packet := make([]byte, packetSize)
	n, err := guest.Read(packet)
	for i := 0; i+2 <= n; i += 2 {
		union[int(binary.LittleEndian.Uint16(packet[i:]))] = true
	}
	return err
}

func visit(ctx context.Context, address *net.UnixAddr) (*os.File, int, error) {
	leader, err := net.DialUnix(network, nil, address)
	for errors.Is(err, unix.EAGAIN) && ctx.Err() == nil { // the leader's backlog is full
		time.Sleep(time.Millisecond)
		leader, err = net.DialUnix(network, nil, address)
	}
	if err != nil {
		return nil, 0, err
	}
	defer func() { _ = leader.Close() }()
	defer interruptOn(ctx, leader.SetDeadline)()
	if !sameUser(leader) {
		return nil, 0, errors.New("the host's first rank belongs to another user")
	}
	var packet []byte
	for _, cpu := range AllowedCPUs() {
		packet = binary.LittleEndian.AppendUint16(packet, uint16(cpu))
	}
	if _, err := leader.Write(packet); err != nil {
		return nil, 0, err
	}
	count, control := make([]byte, 2), make([]byte, unix.CmsgSpace(4))
	_, controlLength, _, _, err := leader.ReadMsgUnix(count, control)
	if err != nil {
		return nil, 0, err
	}
	if messages, _ := unix.ParseSocketControlMessage(control[:controlLength]); len(messages) == 1 {
		if fds, _ := unix.ParseUnixRights(&messages[0]); len(fds) == 1 {
			return os.NewFile(uintptr(fds[0]), "memfd:tutti"), int(binary.LittleEndian.Uint16(count)), nil
		}
	}
	return nil, 0, errors.New("no descriptor came from the host's first rank: check ulimit -n")
}

func sameUser(conn *net.UnixConn) (same bool) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // on failure the answer stays no
			peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
			same = err == nil && int(peer.Uid) == os.Geteuid()
		})
	}
	return same
}

// interruptOn makes a socket's calls fail once ctx ends.
func interruptOn(ctx context.Context, setDeadline func(time.Time) error) (stop func() bool) {
	return context.AfterFunc(ctx, func() { _ = setDeadline(time.Now()) })
}
