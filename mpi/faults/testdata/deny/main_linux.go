// Command deny runs a rank's program with the single copy forbidden, as a container's filter does.
//
//	deny read|write|both RANK|all PROGRAM [ARG...]
package main

import (
	"errors"
	"log"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

func main() {
	runtime.LockOSThread() // a filter holds for the thread that sets it
	calls := map[string][]uint32{
		"read":  {unix.SYS_PROCESS_VM_READV},
		"write": {unix.SYS_PROCESS_VM_WRITEV},
		"both":  {unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV},
	}[os.Args[1]]
	if rank := os.Args[2]; rank == "all" || rank == os.Getenv("PMI_RANK") {
		for _, call := range calls {
			if err := forbid(call); err != nil {
				log.Fatal(err)
			}
		}
	}
	log.Fatal(unix.Exec(os.Args[3], os.Args[3:], os.Environ()))
}

func forbid(call uint32) error {
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the call's number
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: call, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	if _, _, errno := unix.Syscall6(uintptr(call), uintptr(os.Getpid()), 0, 0, 0, 0, 0); errno != unix.EPERM {
		return errors.New("the filter has no effect")
	}
	return nil
}
