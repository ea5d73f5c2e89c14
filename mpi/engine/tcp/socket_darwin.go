package tcp

import (
	"errors"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// maxTransfer keeps a call well under the 2 GiB that macOS refuses.
const maxTransfer = 256 << 20

// macOS has no stable raw system calls: these go through its C library.

func receive(fd int, p []byte) (int, syscall.Errno) {
	return withErrno(unix.Read(fd, p[:min(len(p), maxTransfer)]))
}

func send(fd int, p []byte) (int, syscall.Errno) {
	return withErrno(unix.Write(fd, p[:min(len(p), maxTransfer)]))
}

func sendParts(fd int, data *parts, _ uintptr) (int, syscall.Errno) {
	for i, part := range data {
		if len(part) > maxTransfer {
			data[i] = part[:maxTransfer]
			return withErrno(unix.Writev(fd, data[:i+1]))
		}
	}
	return withErrno(unix.Writev(fd, data[:]))
}

func withErrno(n int, err error) (int, syscall.Errno) {
	errno, _ := errors.AsType[syscall.Errno](err)
	return n, errno
}

// tune sets what Go has not: net has already set TCP_NODELAY.
func tune(fd int, local bool) error {
	if !local {
		if err := unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_RXT_CONNDROPTIME, int(cutAfter/time.Second)); err != nil {
			return err
		}
	}
	return unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_NOSIGPIPE, 1)
}

// A watchdog has nothing to do here: TCP_RXT_CONNDROPTIME counts retransmissions alone, so it
// spares a peer that does not read.
type watchdog struct{}

func newWatchdog(int) *watchdog { return nil }
func (*watchdog) arm()          {}
func (*watchdog) hasCut() bool  { return false }
func (*watchdog) stop()         {}

// macOS reports no delivery rate, so a rank there reads compressed blocks but never makes them.
type blindGauge struct{}

func newGauge(int) gauge                            { return blindGauge{} }
func (blindGauge) measure() (latest, bound float64) { return fastRate, 0 }

func lend(fd int, p []byte) (int, syscall.Errno) { return send(fd, p) }

func sendAhead(fd int, data *parts) (int, syscall.Errno) { return sendParts(fd, data, 0) }

// Look is poll(2). After an interruption, nothing is ready.
func Look(sockets []unix.PollFd, limit time.Duration) {
	_, _ = unix.Poll(sockets, int(limit.Milliseconds()))
}
