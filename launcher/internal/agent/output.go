package agent

import (
	"bytes"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tutti-mpi/tutti/launcher/internal/control"
)

const (
	chunkSize = 32 << 10
	// window is how many chunks may be on their way. Beyond it the ranks' writes wait, so a slow
	// reader costs no memory and delays no other event.
	window = 64
	// Once the job's processes are gone, a pipe holds at most lastChunks, and they are there to be
	// read. The two limits end the wait for a writer that escaped.
	lastChunks = (1<<20)/chunkSize + 1
	lastWait   = 100 * time.Millisecond
)

// An outputPump sends on what the ranks write.
type outputPump struct {
	report    func(control.Event)
	inFlight  chan struct{}
	abandoned chan struct{}
	draining  atomic.Bool
	pipes     []*os.File
	readers   sync.WaitGroup
}

func newOutputPump(report func(control.Event)) *outputPump {
	return &outputPump{report: report, inFlight: make(chan struct{}, window), abandoned: make(chan struct{})}
}

// carry reads a rank's two streams, and closes the channel when both have ended.
func (p *outputPump) carry(rank int, stdout, stderr *os.File) <-chan struct{} {
	p.pipes = append(p.pipes, stdout, stderr)
	ended := make(chan struct{})
	p.readers.Go(func() {
		var second sync.WaitGroup
		second.Go(func() { p.read(rank, control.Stderr, stderr) })
		p.read(rank, control.Stdout, stdout)
		second.Wait()
		close(ended)
	})
	return ended
}

func (p *outputPump) read(rank int, stream control.Stream, pipe *os.File) {
	defer func() { _ = pipe.Close() }()
	buffer := make([]byte, 512) // most ranks write little or nothing
	wrote := false
	for left := lastChunks * chunkSize; left > 0; {
		draining := p.draining.Load()
		if draining {
			_ = pipe.SetReadDeadline(time.Now().Add(lastWait))
		}
		n, err := pipe.Read(buffer)
		if n > 0 {
			wrote = true
			p.send(control.Output{Rank: rank, Stream: stream, Data: bytes.Clone(buffer[:n])})
		}
		if err != nil && (draining || !errors.Is(err, os.ErrDeadlineExceeded)) {
			break
		}
		if n == len(buffer) && n < chunkSize {
			buffer = make([]byte, chunkSize)
		}
		if draining {
			left -= n
		}
	}
	if wrote {
		p.send(control.Output{Rank: rank, Stream: stream})
	}
}

func (p *outputPump) send(chunk control.Output) {
	select {
	case p.inFlight <- struct{}{}:
		p.report(chunk)
	case <-p.abandoned:
	}
}

func (p *outputPump) taken() {
	select {
	case <-p.inFlight:
	default:
	}
}

// abandon stops waiting for a coordinator that has gone.
func (p *outputPump) abandon() { close(p.abandoned) }

// drain returns when all that the ranks wrote has been sent.
func (p *outputPump) drain() {
	p.draining.Store(true)
	for _, pipe := range p.pipes {
		_ = pipe.SetReadDeadline(time.Now().Add(lastWait)) // most are closed by now
	}
	p.readers.Wait()
}
