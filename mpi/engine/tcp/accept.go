package tcp

import (
	"net"
	"os"
	"sync"
	"time"
)

const (
	lobbySeats   = 64
	lobbyTimeout = 10 * time.Second      // a rank sends its hello as soon as it is connected
	lobbyGrace   = 50 * time.Millisecond // how long a full lobby may hold up the next caller
	acceptPause  = 5 * time.Millisecond
)

func (e *Endpoint) accept(listener *net.TCPListener) {
	for e.ctx.Err() == nil {
		conn, err := listener.AcceptTCP()
		if err != nil {
			if outOfDescriptors(err) {
				e.spare.release()
				pause(e.ctx, lobbyGrace)
				e.lobby.clear()
			}
			pause(e.ctx, acceptPause)
			continue
		}
		e.lobby.enter(conn)
		e.goroutines.Go(func() { e.answer(conn) })
	}
}

// answer serves one caller. Failures are the caller's to report; a stranger is told nothing.
func (e *Endpoint) answer(conn *net.TCPConn) {
	defer e.spare.reserve()
	h := e.newHandshake(e.ctx, conn)
	defer h.close()
	err := h.readHello()
	e.lobby.leave(conn)
	if err == nil && h.welcome() == nil {
		_ = h.conclude()
	}
}

// A lobby bounds the callers that have not yet shown a good hello, and with them the descriptors
// and memory that strangers can hold. A rank that is thrown out with them dials again.
type lobby struct {
	seats   chan struct{}
	mu      sync.Mutex
	waiting map[*net.TCPConn]bool
}

func newLobby() *lobby {
	return &lobby{seats: make(chan struct{}, lobbySeats), waiting: map[*net.TCPConn]bool{}}
}

func (l *lobby) enter(conn *net.TCPConn) {
	select {
	case l.seats <- struct{}{}:
	case <-time.After(lobbyGrace):
		l.clear()
		l.seats <- struct{}{}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting[conn] = true
	_ = conn.SetReadDeadline(time.Now().Add(lobbyTimeout))
}

func (l *lobby) leave(conn *net.TCPConn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.waiting, conn)
	<-l.seats
}

// clear ends the wait of all who are in the lobby. A hello that has already arrived still counts.
func (l *lobby) clear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for conn := range l.waiting {
		_ = conn.SetReadDeadline(time.Now())
	}
}

// A spareDescriptor is given up when the process has no other, so that it can still accept a
// caller and say so.
type spareDescriptor struct {
	mu   sync.Mutex
	file *os.File
}

func (s *spareDescriptor) reserve() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		s.file, _ = os.Open(os.DevNull)
	}
}

func (s *spareDescriptor) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file != nil {
		_ = s.file.Close()
		s.file = nil
	}
}
