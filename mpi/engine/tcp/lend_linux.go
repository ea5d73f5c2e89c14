package tcp

import (
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A conduit hands a buffer's own pages to a socket, which spares the sender its copy. They go through a pipe,
// which is empty between calls. A process has one, since a user may have only so many pages in pipes.
type conduit struct {
	sync.Mutex
	pipe  [2]int
	null  int  // takes what the socket has refused
	works bool // sandboxes often deny these calls
}

const conduitBytes = 256 << 10

var theConduit = sync.OnceValue(func() *conduit {
	c := new(conduit)
	var err error
	if c.null, err = unix.Open("/dev/null", unix.O_WRONLY|unix.O_CLOEXEC, 0); err != nil || unix.Pipe2(c.pipe[:], unix.O_CLOEXEC|unix.O_NONBLOCK) != nil {
		return c
	}
	_, err = unix.FcntlInt(uintptr(c.pipe[1]), unix.F_SETPIPE_SZ, conduitBytes)
	c.works = err == nil && c.fill(make([]byte, 1)) == 1 && c.discard(1)
	return c
})

func (c *conduit) fill(p []byte) int {
	vector := unix.Iovec{Base: unsafe.SliceData(p)}
	vector.SetLen(len(p))
	n, _, errno := syscall.RawSyscall6(unix.SYS_VMSPLICE, uintptr(c.pipe[1]), uintptr(unsafe.Pointer(&vector)), 1, unix.SPLICE_F_NONBLOCK, 0, 0)
	if errno != 0 {
		return 0
	}
	return int(n)
}

func (c *conduit) drain(fd, length int) (int, syscall.Errno) {
	n, _, errno := syscall.RawSyscall6(unix.SYS_SPLICE, uintptr(c.pipe[0]), 0, uintptr(fd), 0, uintptr(length), unix.SPLICE_F_NONBLOCK)
	if errno != 0 {
		return 0, errno
	}
	return int(n), 0
}

func (c *conduit) discard(length int) bool {
	n, _ := c.drain(c.null, length)
	return n == length
}

// lend is send, but the kernel goes on reading p until the peer has received it. If the pages cannot be
// lent, they are copied.
func lend(fd int, p []byte) (sent int, errno syscall.Errno) {
	c := theConduit()
	if !c.TryLock() {
		return send(fd, p)
	}
	defer c.Unlock()
	for sent < min(len(p), maxTransfer) && hasRoom(fd) {
		filled := 0
		if c.works {
			filled = c.fill(p[sent:])
		}
		var n int
		if filled == 0 {
			n, errno = send(fd, p[sent:])
		} else if n, errno = c.drain(fd, filled); n < filled {
			c.works = c.discard(filled - n)
		}
		if errno != 0 && sent == 0 {
			return 0, errno
		}
		if errno != 0 {
			break
		}
		if sent += n; filled == 0 || n < filled {
			break
		}
	}
	return sent, 0
}

// hasRoom spares a full socket the work of filling and emptying the pipe. A failed one has room, to give its error.
func hasRoom(fd int) bool {
	polled := [1]unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}
	Look(polled[:], 0)
	return polled[0].Revents != 0
}

// sendAhead sends bytes that are to share a packet with the next.
func sendAhead(fd int, data *parts) (int, syscall.Errno) { return sendParts(fd, data, unix.MSG_MORE) }
