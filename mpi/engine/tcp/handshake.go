package tcp

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"golang.org/x/sys/unix"
)

// patience is how long a peer whose kernel answers may take over a handshake.
const patience = 2 * time.Minute

// A handshake turns a TCP connection into a Conn:
//
//	dialler  → hello
//	listener → ready, or exhausted
//	dialler  → ready, if it is the higher rank
//	lower    → chosen, or declined
//	TLS, with the lower rank as client, unless the job is plaintext
//
// Each signal after the hello carries a new nonce and a proof over all that came before, so none
// can be replayed. The lower rank chooses one connection for the pair, and does so before TLS, so
// that ranks which dial each other at once pay for one TLS handshake.
type handshake struct {
	*Endpoint
	conn       *net.TCPConn
	fd         int // the same socket outside the netpoller, or -1
	unwatch    func() bool
	peerRank   int
	dialled    bool
	local      bool
	transcript []byte
}

type signal byte

const (
	ready signal = iota + 1
	exhausted
	chosen
	declined

	signalSize = 1 + len(nonce{}) + proofSize
)

var errPeerExhausted = errors.New("that rank has too many open files")

// newHandshake takes over conn, and hangs up when ctx ends.
func (e *Endpoint) newHandshake(ctx context.Context, conn *net.TCPConn) *handshake {
	return &handshake{Endpoint: e, conn: conn, fd: -1, unwatch: context.AfterFunc(ctx, func() { _ = conn.Close() })}
}

func (h *handshake) close() {
	h.unwatch()
	_ = h.conn.Close()
	if h.fd >= 0 {
		_ = unix.Close(h.fd)
	}
}

// call is the dialler's opening.
func (h *handshake) call(rank int) error {
	here, there := addressOf(h.conn.LocalAddr()).Addr(), addressOf(h.conn.RemoteAddr()).Addr()
	h.peerRank, h.dialled, h.local = rank, true, here == there || there.IsLoopback()
	if err := h.prepare(); err != nil {
		return err
	}
	greeting := hello{from: uint32(h.config.Rank), to: uint32(rank), plaintext: h.config.Plaintext, local: h.local, nonce: newNonce()}
	h.transcript = greeting.encode(&h.config.Secret)
	if _, err := h.conn.Write(h.transcript); err != nil {
		return err
	}
	answer, err := h.receive()
	if answer == exhausted {
		return errPeerExhausted
	}
	return err
}

// readHello is all that a stranger can make the listener do.
func (h *handshake) readHello() error {
	var wire [helloSize]byte
	if n, err := io.ReadFull(h.conn, wire[:]); err != nil {
		// On a crowded host the deadline can pass before this goroutine has had a look.
		var late int
		if h.control(func(fd int) { late, _ = receive(fd, wire[n:]) }) != nil || n+late != helloSize {
			return err
		}
	}
	greeting, err := parseHello(wire, &h.config.Secret)
	if err != nil {
		return err
	}
	h.peerRank, h.local, h.transcript = int(greeting.from), greeting.local, wire[:]
	h.mu.Lock()
	defer h.mu.Unlock()
	if int(greeting.to) != h.config.Rank || !h.isPeer(h.peerRank) || greeting.plaintext != h.config.Plaintext || h.greeted[greeting.nonce] {
		return errStranger
	}
	h.greeted[greeting.nonce] = true
	return nil
}

// welcome is the listener's answer to a good hello.
func (h *handshake) welcome() error {
	err := h.prepare()
	if outOfDescriptors(err) {
		return errors.Join(err, h.send(exhausted))
	}
	if err != nil {
		return err
	}
	return h.send(ready)
}

// prepare takes the descriptor that the Conn will own. Go never lets a socket out of its
// netpoller, so this is a duplicate; it is made early, while failing is still harmless.
func (h *handshake) prepare() error {
	var err error
	if closed := h.control(func(fd int) { h.fd, err = unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0) }); closed != nil {
		return closed
	}
	if err != nil {
		h.fd = -1
		return err
	}
	if !h.local {
		err = h.conn.SetKeepAliveConfig(keepAlive)
	}
	return errors.Join(err, tune(h.fd, h.local), h.conn.SetDeadline(time.Now().Add(patience)))
}

func (h *handshake) control(use func(fd int)) error {
	raw, err := h.conn.SyscallConn()
	if err != nil {
		return err
	}
	return raw.Control(func(fd uintptr) { use(int(fd)) })
}

// conclude runs the rest of the handshake, and settles the peer if this connection is chosen.
func (h *handshake) conclude() error {
	p := h.peer(h.peerRank)
	won, err := h.choose(p)
	if !won {
		return err
	}
	var conn *Conn
	if err == nil {
		conn, err = h.open()
	}
	if err != nil {
		p.settle(fmt.Errorf("the handshake with %s broke off: %w", h.conn.RemoteAddr(), err))
		return err
	}
	p.settle(errConnected)
	h.config.Connected(h.peerRank, conn)
	return nil
}

func (h *handshake) isLower() bool { return h.config.Rank < h.peerRank }

// choose reports whether this connection has claimed p.
func (h *handshake) choose(p *peer) (won bool, err error) {
	if !h.isLower() {
		if h.dialled {
			if err := h.send(ready); err != nil {
				return false, err
			}
		}
		verdict, err := h.receive()
		return verdict == chosen && h.claim(p), err
	}
	if !h.dialled {
		if _, err := h.receive(); err != nil {
			return false, err
		}
	}
	if !h.claim(p) {
		return false, h.send(declined)
	}
	return true, h.send(chosen)
}

func (h *handshake) open() (*Conn, error) {
	var keys *trafficKeys
	if !h.config.Plaintext {
		var err error
		if keys, err = h.secure(); err != nil {
			return nil, err
		}
	}
	_ = h.conn.Close() // h.fd keeps the socket open
	conn := newConn(h.fd, h.local, keys)
	h.fd = -1
	return conn, nil
}

func (h *handshake) send(s signal) error {
	fresh := newNonce()
	message := append([]byte{byte(s)}, fresh[:]...)
	_, err := h.conn.Write(append(message, h.extend(message)...))
	return err
}

func (h *handshake) receive() (signal, error) {
	var wire [signalSize]byte
	if _, err := io.ReadFull(h.conn, wire[:]); err != nil {
		return 0, err
	}
	message, proof := wire[:signalSize-proofSize], wire[signalSize-proofSize:]
	if !hmac.Equal(proof, h.extend(message)) {
		return 0, errStranger
	}
	return signal(message[0]), nil
}

// extend adds a message to the transcript, and returns the proof that goes with it.
func (h *handshake) extend(message []byte) []byte {
	h.transcript = append(h.transcript, message...)
	return prove(&h.config.Secret, "signal", h.transcript)
}

func newNonce() (n nonce) {
	rand.Read(n[:])
	return n
}
