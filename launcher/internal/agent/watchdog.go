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
while read -r group live; do
	[ "$live" = 0 ] || groups="$groups $group"
	: $((live_$group = live))
done
for group in $groups; do
	[ $((live_$group)) = 0 ] || kill -s KILL -- "-$group"
done
for round in 1 2 3 4 5 6 7 8; do
	files=$(grep -lsxzF -e "$1" /proc/[0-9]*/environ)
	[ -n "$files" ] || exit 0
	for file in $files; do
		file=${file%/environ}
		kill -s KILL "${file#/proc/}"
	done
done`

const (
	sweepLimit = 2 * time.Second
	// briefJob is too short for process ids to come round in full.
	briefJob = 250 * time.Millisecond
)

// A watchdog is a process that cleans up after the job, whatever becomes of the agent. It is a
// shell, because an agent inside a test has no binary of its own to run.
type watchdog struct {
	marker  string // an entry for the ranks' environment
	input   *os.File
	pid     int
	started time.Time
}

// startWatchdog returns one that does nothing on a system with no shell.
func startWatchdog() *watchdog {
	w := &watchdog{marker: "TUTTI_JOB_" + rand.Text() + "=1", started: time.Now()}
	reader, writer, err := os.Pipe()
	if err != nil {
		return w
	}
	defer func() { _ = reader.Close() }()
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err == nil {
		defer func() { _ = null.Close() }()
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

func (w *watchdog) track(group int)  { fmt.Fprintln(w.input, group, 1) }
func (w *watchdog) forget(group int) { fmt.Fprintln(w.input, group, 0) }

// sweep has the watchdog clean up now.
func (w *watchdog) sweep() {
	if w == nil || w.input == nil {
		return
	}
	defer func() { _ = w.input.Close() }() // even if a dead file server holds up the look at another process
	Within(sweepLimit, func() {
		if time.Since(w.started) < briefJob && !anyMarkedSince(w.pid, w.marker) { // spare it the search of all processes
			_ = syscall.Kill(w.pid, syscall.SIGKILL)
		}
		_ = w.input.Close()
		_, _ = waitFor(w.pid)
	})
}
