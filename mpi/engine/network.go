package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tutti-mpi/tutti/mpi/bootstrap/registry"
	"github.com/tutti-mpi/tutti/mpi/engine/frame"
	"github.com/tutti-mpi/tutti/mpi/engine/tcp"
)

// A Link is a connection to a rank on another host, as package tcp gives it.
type Link interface {
	frame.Conn
	Fd() int
	Close() error
}

// An Emulator stands between the engine and its connections, to make them behave like a slower network.
// Every rank then counts as a host of its own. The engine calls it, and its links, under the rank's lock.
type Emulator interface {
	// Wrap takes over one of a rank's connections. Ranks that are goroutines share the Emulator.
	Wrap(rank int, link Link) EmulatedLink
}

// An EmulatedLink holds data back, which its descriptor does not show.
type EmulatedLink interface {
	Link
	// Due returns how long it is until the link can read or write more, or false if it holds nothing
	// back. From then on it is Buffered.
	Due() (time.Duration, bool)
	// Paused reports whether it has refused a Write for which its descriptor may have room.
	Paused() bool
}

func cardKey(rank int) string { return fmt.Sprint("card", rank) }

// joinNetwork listens and says where, if any rank of the world is out of memory's reach. It takes the lock.
func (e *Engine) joinNetwork(ctx context.Context) error {
	if len(e.neighbours) == e.job.Size {
		return nil
	}
	if err := e.listen(len(e.job.Hosts) > 1 && !e.options.Goroutines); err != nil {
		return err
	}
	if err := e.session.Put(ctx, cardKey(e.job.Rank), e.endpoint.Card()); err != nil {
		return err
	}
	return e.session.Fence(ctx)
}

// listen opens the endpoint: to this host alone, unless wide. It takes the lock.
func (e *Engine) listen(wide bool) error {
	settings := e.job.Settings
	endpoint, err := tcp.Listen(tcp.Config{
		Rank: e.job.Rank, Size: registry.MaxNumbers, Secret: e.job.Secret,
		Plaintext: settings.Plaintext, Loopback: !wide,
		Interface: settings.Interface, PortLow: settings.PortLow, PortHigh: settings.PortHigh,
		Lookup:    e.lookUpCard,
		Connected: e.connected,
		Unreachable: func(rank int, err error) {
			e.mu.Lock()
			defer e.mu.Unlock()
			e.peer(rank).lose(err)
		},
	})
	if err != nil {
		return err
	}
	e.mu.Lock()
	late := e.stage == stopped
	if !late {
		e.endpoint, e.wide = endpoint, wide
	}
	e.mu.Unlock()
	if late {
		return errors.Join(ErrClosed, endpoint.Close())
	}
	return nil
}

// lookUpCard needs no lock.
func (e *Engine) lookUpCard(ctx context.Context, rank int) ([]byte, error) {
	if !e.isStranger(rank) {
		return e.session.Get(ctx, cardKey(rank))
	}
	reply, err := e.session.Ask(ctx, registry.Card{Rank: rank})
	if err == nil && reply.Refusal != "" {
		err = Refusal(reply.Refusal)
	}
	return reply.Card, err
}

// connected takes the lock.
func (e *Engine) connected(rank int, conn *tcp.Conn) {
	e.mu.Lock()
	defer e.mu.Unlock()
	p := e.peer(rank)
	if p.lost || e.stage == stopped {
		_ = conn.Close()
		return
	}
	if p.conn = conn; e.options.Emulator != nil {
		p.conn = e.options.Emulator.Wrap(e.job.Rank, conn)
	}
	p.stream = frame.NewStream(p.conn)
	e.far = append(e.far, p)
	e.sockets = append(e.sockets, unix.PollFd{Fd: int32(conn.Fd()), Events: unix.POLLIN})
	p.link()
	p.flush()
	e.alertWatcher()
}

func (p *peer) setChoked(choked bool) {
	if choked && !p.choked {
		p.e.alertWatcher() // which must now wait for room too
	}
	p.choked = choked
}

// pollFar serves the sockets that are ready, and reports whether anything moved.
func (e *Engine) pollFar() (moved bool) {
	if len(e.far) == 1 {
		moved = e.far[0].serveSocket()
	} else {
		e.listSockets()
		tcp.Look(e.sockets, 0)
		for i, p := range e.far {
			if e.sockets[i].Revents != 0 || p.stream.Buffered() {
				moved = p.serveSocket() || moved
			}
		}
	}
	for i, p := range slices.Backward(e.far) {
		if p.lost {
			_ = p.conn.Close()
			p.conn, p.stream = nil, nil // and with them their buffers
			e.far, e.sockets = slices.Delete(e.far, i, i+1), slices.Delete(e.sockets, i, i+1)
		}
	}
	return moved
}

// listSockets says in e.sockets what each one waits for.
func (e *Engine) listSockets() {
	for i, p := range e.far {
		e.sockets[i].Events, e.sockets[i].Revents = unix.POLLIN, 0
		if p.choked && !p.paused() {
			e.sockets[i].Events |= unix.POLLOUT
		}
	}
}

func (p *peer) paused() bool {
	link, emulated := p.conn.(EmulatedLink)
	return emulated && link.Paused()
}

func (p *peer) serveSocket() bool {
	if p.lost {
		return false
	}
	moved, err := p.stream.Read(p)
	p.check(err)
	if moved {
		p.e.moves++
	}
	return p.hasOutput() && p.flush() || moved
}
