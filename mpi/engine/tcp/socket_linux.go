package tcp

import (
	"maps"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// maxTransfer bounds one call: the scheduler and the collector wait for a raw one.
const maxTransfer = 4 << 20

func receive(fd int, p []byte) (int, syscall.Errno) {
	n, _, errno := syscall.RawSyscall6(unix.SYS_RECVFROM, uintptr(fd),
		uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(min(len(p), maxTransfer)), 0, 0, 0)
	return int(n), errno
}

func send(fd int, p []byte) (int, syscall.Errno) {
	n, _, errno := syscall.RawSyscall6(unix.SYS_SENDTO, uintptr(fd),
		uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(min(len(p), maxTransfer)), unix.MSG_NOSIGNAL, 0, 0)
	return int(n), errno
}

func sendParts(fd int, data *parts, flags uintptr) (int, syscall.Errno) {
	var vectors [len(data)]unix.Iovec
	for i, part := range data {
		vectors[i].Base = unsafe.SliceData(part)
		vectors[i].SetLen(len(part))
		if len(part) > maxTransfer {
			vectors[i].SetLen(maxTransfer)
			break
		}
	}
	message := unix.Msghdr{Iov: &vectors[0]}
	message.SetIovlen(len(vectors))
	n, _, errno := syscall.RawSyscall(unix.SYS_SENDMSG, uintptr(fd), uintptr(unsafe.Pointer(&message)), unix.MSG_NOSIGNAL|flags)
	return int(n), errno
}

// Look is poll(2), unknown to Go's scheduler, so the limit must be short. The collector's signal interrupts it,
// and then nothing is ready.
func Look(sockets []unix.PollFd, limit time.Duration) {
	timeout := unix.NsecToTimespec(int64(limit))
	_, _, _ = syscall.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(unsafe.SliceData(sockets))), uintptr(len(sockets)),
		uintptr(unsafe.Pointer(&timeout)), 0, 0, 0)
}

// localBuffers, which the kernel doubles, take the longest frame whole, so that its sender need not wait for the receiver
// to get a CPU. More would not stay in the cache. Left alone, a receive buffer takes dozens of long messages to grow so far.
var localBuffers = sync.OnceValue(func() map[int]int {
	return granted(map[int]int{unix.SO_SNDBUF: 1 << 20, unix.SO_RCVBUF: 2 << 20})
})

// granted drops the sizes that the system would cut down, since a buffer that has been set no longer grows.
func granted(sizes map[int]int) map[int]int {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = unix.Close(fd) }()
	maps.DeleteFunc(sizes, func(option, size int) bool {
		_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, option, size)
		got, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, option)
		return got < 2*size
	})
	return sizes
}

// tune sets what Go has not: net has already set TCP_NODELAY. Between hosts, the kernel's own
// buffer sizes and the site's congestion control stay.
func tune(fd int, local bool) error {
	if local {
		// These only add speed, so a sandbox may refuse them. Reno does not pace.
		_ = unix.SetsockoptString(fd, unix.IPPROTO_TCP, unix.TCP_CONGESTION, "reno")
		for option, size := range localBuffers() {
			_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, option, size)
		}
	}
	return nil
}

// readTCPInfo is unix.GetsockoptTCPInfo without its allocation. What an old kernel lacks stays zero.
func readTCPInfo(fd int, info *unix.TCPInfo) bool {
	size := uint32(unsafe.Sizeof(*info))
	_, _, errno := syscall.RawSyscall6(unix.SYS_GETSOCKOPT, uintptr(fd), unix.IPPROTO_TCP, unix.TCP_INFO,
		uintptr(unsafe.Pointer(info)), uintptr(unsafe.Pointer(&size)), 0)
	return errno == 0
}
