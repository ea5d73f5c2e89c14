package bootstrap

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"github.com/tutti-mpi/tutti/mpi/bootstrap/pmi"
)

var errLeft = errors.New("this rank has left its job")

// A link is the socket to the launcher. PMI-1 has no request numbers, so each kind of reply
// answers the oldest request of its kind.
type link struct {
	socket  *os.File
	closing atomic.Bool   // the end of the stream is expected
	ended   chan struct{} // closed when no more replies can come

	writing sync.Mutex // keeps requests in the order of their entries in waiting
	mu      sync.Mutex
	waiting map[string][]chan pmi.Message // by the reply's command
}

func newLink(socket *os.File) *link {
	return &link{socket: socket, ended: make(chan struct{}), waiting: map[string][]chan pmi.Message{}}
}

// send writes a message that has no reply.
func (l *link) send(m pmi.Message) error {
	_, err := l.socket.Write(m.Line())
	if errors.Is(err, os.ErrClosed) {
		return errLeft
	}
	return err
}

// request writes a message, and returns where its reply will arrive.
func (l *link) request(m pmi.Message, replyCommand string) (<-chan pmi.Message, error) {
	reply := make(chan pmi.Message, 1)
	l.writing.Lock()
	defer l.writing.Unlock()
	l.mu.Lock()
	l.waiting[replyCommand] = append(l.waiting[replyCommand], reply)
	l.mu.Unlock()
	return reply, l.send(m)
}

func (l *link) await(ctx context.Context, reply <-chan pmi.Message) (pmi.Message, error) {
	select {
	case m := <-reply:
		return m, refusal(m)
	case <-ctx.Done():
		return pmi.Message{}, context.Cause(ctx)
	case <-l.ended:
		if len(reply) > 0 {
			m := <-reply
			return m, refusal(m)
		}
		return pmi.Message{}, errLeft
	}
}

func (l *link) call(ctx context.Context, m pmi.Message, replyCommand string) (pmi.Message, error) {
	reply, err := l.request(m, replyCommand)
	if err != nil {
		return pmi.Message{}, err
	}
	return l.await(ctx, reply)
}

func refusal(reply pmi.Message) error {
	if reply.Int("rc") != 0 {
		return fmt.Errorf("the launcher answered %s with code %s %s", reply.Command, reply.Text("rc"), reply.Text("msg"))
	}
	return nil
}

// receive hands out replies, and passes other messages to unasked, until the stream ends. It
// returns nil if this side ended it.
func (l *link) receive(unasked func(pmi.Message)) error {
	for messages := pmi.NewReader(l.socket); ; {
		m, err := messages.Read()
		switch {
		case err != nil && l.closing.Load():
			close(l.ended)
			return nil
		case err != nil:
			return err
		case !l.deliver(m):
			unasked(m)
		}
	}
}

func (l *link) deliver(m pmi.Message) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	queue := l.waiting[m.Command]
	if len(queue) == 0 {
		return false
	}
	queue[0] <- m
	l.waiting[m.Command] = queue[1:]
	return true
}

func (l *link) close() {
	l.closing.Store(true)
	_ = l.socket.Close() // nothing is buffered
}
