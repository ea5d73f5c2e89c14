package agent

import (
	"crypto/rand"
	"fmt"
	"os"
	"syscall"
	"time"
)

// watchdogScript waits for its input to end, which it does when the agent exits or is killed. It
// then kills the process groups that it was told of, and on Linux also each process that has left
// its group but still has the job's marker, $1, in its environment.
const watchdogScript = `trap '' HUP INT TERM
groups=' '
while read -r change group; do
	case $change in
	+) groups="$groups-$group " ;;
	-) groups="${groups%% -$group *} ${groups#* -$group }" ;;
	esac
done
kill -s KILL -- $groups
for round in 1 2 3 4 5 6 7 8; do
	files=$(grep -lsxzF -e "$1" /proc/[0-9]*/environ)
	[ -n "$files" ] || exit 0
	for file in $files; do
		file=${file%/environ}
		kill -s KILL "${file#/proc/}"
	done
done`

const sweepLimit = 2 * time.Second

// A watchdog is a process that cleans up after the job, whatever becomes of the agent. It is a
// shell, because an agent inside a test has no binary of its own to run.
type watchdog struct {
	marker string // an entry for the ranks' environment
	input  *os.File
	pid    int
}

// startWatchdog returns one that does nothing on a system with no shell.
func startWatchdog() *watchdog {
	w := &watchdog{marker: "TUTTI_JOB_" + rand.Text() + "=1"}
	reader, writer, err := os.Pipe()
	if err != nil {
		return w
	}
	defer reader.Close()
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err == nil {
		defer null.Close()
		w.pid, err = syscall.ForkExec("/bin/sh", []string{"sh", "-c", watchdogScript, "tutti-watchdog", w.marker}, &syscall.ProcAttr{
			Env:   []string{"LC_ALL=C", "PATH=/usr/bin:/bin:" + os.Getenv("PATH")},
			Files: []uintptr{reader.Fd(), null.Fd(), null.Fd()},
			Sys:   &syscall.SysProcAttr{Setsid: true},
		})
	}
	if err != nil {
		_ = writer.Close()
		return w
	}
	w.input = writer
	return w
}

func (w *watchdog) track(group int)  { fmt.Fprintln(w.input, "+", group) }
func (w *watchdog) forget(group int) { fmt.Fprintln(w.input, "-", group) }

// sweep has the watchdog clean up now.
func (w *watchdog) sweep() {
	if w == nil || w.input == nil {
		return
	}
	_ = w.input.Close()
	swept := make(chan struct{})
	go func() { _, _ = waitFor(w.pid); close(swept) }()
	select {
	case <-swept:
	case <-time.After(sweepLimit):
	}
}
