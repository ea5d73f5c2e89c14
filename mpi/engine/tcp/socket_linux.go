package tcp

import (
	"strings"
	"syscall"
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

func sendParts(fd int, data *parts) (int, syscall.Errno) {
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
	n, _, errno := syscall.RawSyscall(unix.SYS_SENDMSG, uintptr(fd), uintptr(unsafe.Pointer(&message)), unix.MSG_NOSIGNAL)
	return int(n), errno
}

// tune sets what Go has not: net has already set TCP_NODELAY. Linux needs none of it to work, and
// may refuse any.
func tune(fd int, local bool) error {
	if algorithm, _ := unix.GetsockoptString(fd, unix.IPPROTO_TCP, unix.TCP_CONGESTION); local || strings.HasPrefix(algorithm, "bbr") {
		_ = unix.SetsockoptString(fd, unix.IPPROTO_TCP, unix.TCP_CONGESTION, "reno")
	}
	return nil
}
