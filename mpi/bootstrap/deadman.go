package bootstrap

import (
	"fmt"
	"os"
	"syscall"
)

// deadmanScript has the PMI socket as its output. Its input ends without a line if the rank dies.
const deadmanScript = `read -r goodbye || { printf '%s\n' "$1" >&2; echo cmd=abort exitcode=1; }`

// A deadman is a process that aborts the job if its rank dies without a word. Slurm by default
// would let the other ranks wait for it until the time limit. A nil *deadman does nothing.
type deadman struct {
	input *os.File
	pid   int
}

// startDeadman returns nil outside Slurm, and where there is no shell.
func startDeadman(socket *os.File, rank int) (d *deadman) {
	raw, err := socket.SyscallConn()
	if err != nil || os.Getenv("SLURM_STEP_NUM_TASKS") == "" {
		return nil
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil
	}
	notice := fmt.Sprintf("tutti: rank %d on %s ended without leaving the job, which is therefore aborted", rank, hostName())
	_ = raw.Control(func(fd uintptr) {
		files := []uintptr{reader.Fd(), fd, uintptr(syscall.Stderr)}
		if pid, err := syscall.ForkExec("/bin/sh", []string{"sh", "-c", deadmanScript, "tutti-deadman", notice}, &syscall.ProcAttr{Files: files}); err == nil {
			d = &deadman{writer, pid}
		}
	})
	if _ = reader.Close(); d == nil {
		_ = writer.Close()
	}
	return d
}

func (d *deadman) dismiss() {
	if d == nil {
		return
	}
	if _, err := d.input.WriteString("\n"); err == nil && d.input.Close() == nil {
		_, _ = syscall.Wait4(d.pid, nil, 0, nil)
	}
}
