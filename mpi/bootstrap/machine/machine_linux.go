package machine

import (
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// AllowedCPUs lists the CPUs that this thread may run on.
func AllowedCPUs() []int {
	var set unix.CPUSet
	if unix.SchedGetaffinity(0, &set) != nil { // a kernel built for more CPUs than the set holds
		for cpu := range runtime.NumCPU() {
			set.Set(cpu)
		}
	}
	cpus := make([]int, 0, set.Count())
	for cpu := 0; len(cpus) < cap(cpus); cpu++ {
		if set.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}

// NewMemory returns an empty file with no name, which goes when its last user does, and takes no
// room in /dev/shm.
func NewMemory() (*os.File, error) {
	fd, err := unix.MemfdCreate("tutti", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("memfd_create: %w", err)
	}
	return os.NewFile(uintptr(fd), "memfd:tutti"), nil
}

// Unread reports whether the other end of a local socket has yet to read what was written.
func Unread(socket *os.File) (unread bool) {
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // a closed socket has nothing unread
			queued, err := unix.IoctlGetInt(int(fd), unix.SIOCOUTQ)
			unread = err == nil && queued > 0
		})
	}
	return unread
}
