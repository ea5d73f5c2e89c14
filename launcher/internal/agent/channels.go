package agent

import (
	"os"
	"syscall"
)

// A channel is a pipe or a socket pair.
type channel struct{ agent, rank *os.File }

// channels joins a rank to its agent, in the order of the rank's descriptors.
type channels [4]channel

const (
	stdinChannel = iota
	stdoutChannel
	stderrChannel
	pmiChannel
)

// connect returns what it has opened even when it fails.
func connect(withInput bool) (c channels, err error) {
	if withInput {
		if c[stdinChannel].rank, c[stdinChannel].agent, err = os.Pipe(); err != nil {
			return c, err
		}
	}
	for _, i := range []int{stdoutChannel, stderrChannel} {
		if c[i].agent, c[i].rank, err = os.Pipe(); err != nil {
			return c, err
		}
	}
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return c, err
	}
	syscall.CloseOnExec(pair[0])
	syscall.CloseOnExec(pair[1])
	err = syscall.SetNonblock(pair[0], true)
	c[pmiChannel] = channel{os.NewFile(uintptr(pair[0]), "pmi"), os.NewFile(uintptr(pair[1]), "pmi")}
	return c, err
}

func (c channels) closeRankSide() {
	for _, channel := range c {
		_ = channel.rank.Close() // nil for one that was not opened
	}
}

func (c channels) closeAgentSide() {
	for _, channel := range c {
		_ = channel.agent.Close()
	}
}
