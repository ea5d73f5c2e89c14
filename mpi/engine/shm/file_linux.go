package shm

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// JoinFile returns one rank's view of the nameless file that its host's processes share. It does
// not wait for the others.
func JoinFile(file *os.File, config Config) (*Host, error) {
	m := &fileMedium{file: file, fd: int(file.Fd()), start: wholePages(directorySize(config.Ranks))}
	if err := m.grow(m.start); err != nil {
		return nil, err
	}
	directory, err := m.open(0, m.start)
	if err != nil {
		return nil, err
	}
	m.used = at[atomic.Uint64](directory, 0)
	h := newHost(m, directory, config)
	if err := m.makeBell(&h.cards[h.me]); err != nil {
		h.Close()
		return nil, fmt.Errorf("making the socket that wakes this rank: %w", err)
	}
	// Where Yama confines tracing, this lets in the launcher's descendants and nobody else.
	_ = unix.Prctl(unix.PR_SET_PTRACER, uintptr(os.Getppid()), 0, 0, 0)
	return h, nil
}

// A fileMedium hands out offsets that are never used again. The file is sparse, so only the pages
// that have been touched, in blocks that are still open, take memory.
type fileMedium struct {
	file   *os.File // keeps fd open
	fd     int
	start  int
	used   *atomic.Uint64
	socket int
}

func wholePages(size int) int { return (size + os.Getpagesize() - 1) &^ (os.Getpagesize() - 1) }

// grow never shrinks the file, as ftruncate would when ranks race.
func (m *fileMedium) grow(size int) error {
	for {
		err := unix.Fallocate(m.fd, 0, int64(size-1), 1)
		if err == nil {
			return nil
		}
		if !errors.Is(err, unix.EINTR) {
			return fmt.Errorf("growing the host's shared memory to %d bytes: %w (see ulimit -f, or use --transport tcp)", size, err)
		}
	}
}

func (m *fileMedium) allocate(size int) (Handle, error) {
	size = wholePages(size)
	end := m.start + int(m.used.Add(uint64(size)))
	return Handle(end - size), m.grow(end)
}

func (m *fileMedium) open(h Handle, size int) ([]byte, error) {
	block, err := unix.Mmap(m.fd, int64(h), size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("mapping %d bytes of shared memory: %w (Free the communicators that are done with, and see ulimit -v)", size, err)
	}
	return block, nil
}

func (m *fileMedium) close(block []byte) { _ = unix.Munmap(block) }

// discard clears the first page last, so whoever finds that cleared finds the whole block so.
func (m *fileMedium) discard(h Handle, size int) {
	const punch = unix.FALLOC_FL_PUNCH_HOLE | unix.FALLOC_FL_KEEP_SIZE
	page := int64(os.Getpagesize())
	_ = unix.Fallocate(m.fd, punch, int64(h)+page, int64(wholePages(size))-page)
	_ = unix.Fallocate(m.fd, punch, int64(h), page)
}

func datagramSocket() (int, error) {
	return unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
}

// An automatic abstract address is the family, a zero byte and five digits.
const bellAddressSize = 8

// makeBell binds a socket to an abstract address, which leaves no file behind. One descriptor a
// rank then wakes any number of others, and a stranger could only make a rank look at its rings.
func (m *fileMedium) makeBell(c *card) (err error) {
	if m.socket, err = datagramSocket(); err != nil {
		return err
	}
	if err := unix.Bind(m.socket, &unix.SockaddrUnix{}); err != nil {
		return err
	}
	size := uint32(len(c.bell))
	if _, _, errno := unix.RawSyscall(unix.SYS_GETSOCKNAME, uintptr(m.socket), uintptr(unsafe.Pointer(&c.bell)), uintptr(unsafe.Pointer(&size))); errno != 0 {
		return errno
	}
	return nil
}

func (m *fileMedium) ring(c *card, _ int) {
	if sendStroke(m.socket, c) != unix.EAGAIN {
		return
	}
	// Unread strokes count against the sender's buffer, which a few hundred sleepers fill.
	if spare, err := datagramSocket(); err == nil {
		_ = sendStroke(spare, c)
		_ = unix.Close(spare)
	}
}

func sendStroke(socket int, c *card) unix.Errno {
	_, _, errno := unix.RawSyscall6(unix.SYS_SENDTO, uintptr(socket), uintptr(unsafe.Pointer(&stroke[0])), 1,
		unix.MSG_NOSIGNAL, uintptr(unsafe.Pointer(&c.bell)), bellAddressSize)
	return errno
}

func (m *fileMedium) bell() int { return m.socket }

func (m *fileMedium) leave() { _ = unix.Close(m.socket) }
