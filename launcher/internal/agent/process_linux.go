package agent

import (
	"os"
	"strconv"
	"strings"
	"syscall"
)

// ChildAttributes are for a process that must not outlive the thread that starts it.
func ChildAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

// stopReading ends the stream after what is already in it, even if a child holds the other end.
func stopReading(socket *os.File) {
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = syscall.Shutdown(int(fd), syscall.SHUT_RD) })
	}
}

// processState reports whether a signal or a debugger holds a process, and a text that changes
// whenever it uses the CPU.
func processState(pid int) (stopped bool, cpuTime string) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The fields that follow the name, which may itself hold spaces and brackets: see proc(5).
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	const state, userTime, systemTime = 0, 11, 12
	if len(fields) <= systemTime {
		return false, ""
	}
	return strings.EqualFold(fields[state], "t"), fields[userTime] + " " + fields[systemTime]
}
