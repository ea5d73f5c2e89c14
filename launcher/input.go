package launcher

import (
	"bytes"
	"errors"
	"io"
	"syscall"

	"github.com/tutti-mpi/tutti/launcher/internal/control"
)

// Standard input is read at most inputWindow chunks ahead of rank 0.
const (
	inputChunk  = 64 << 10
	inputWindow = 8
)

func (j *job) forwardInput() {
	orders, buffer := j.ranks[0].host.orders, make([]byte, inputChunk)
	for {
		select {
		case j.inputCredit <- struct{}{}:
		case <-j.over:
			return
		}
		n, err := j.config.Stdin.Read(buffer)
		if n > 0 {
			orders.Put(control.Input{Data: bytes.Clone(buffer[:n])})
		} else {
			j.inputTaken()
		}
		switch {
		case errors.Is(err, io.EOF) || errors.Is(err, syscall.EBADF): // nohup leaves it open for writing only
			orders.Put(control.Input{})
			return
		case err != nil: // rank 0 must not take what it got so far for the whole
			j.tasks.Put(func() { j.end(jobFailure(1, "reading standard input for rank 0: "+err.Error())) })
			return
		}
	}
}

func (j *job) inputTaken() {
	select {
	case <-j.inputCredit:
	default:
	}
}
