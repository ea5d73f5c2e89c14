package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// stuckProgram cannot be opened for 45 s, as if its file server were down: the kernel waits for the end of a lease on it.
func stuckProgram(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "stuck")
	require.NoError(t, exec.CommandContext(t.Context(), "cp", probe(t), path).Run())
	file, err := os.Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { _ = file.Close() })
	if _, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_WRLCK); err != nil {
		t.Skip("this file system has no leases:", err)
	}
	return path
}

func TestAStartThatBlocksEndsTheJob(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits out the launcher's patience")
	}
	t.Parallel()
	for _, c := range []struct {
		flag, cause string
		status      int
	}{
		{"--timeout=100ms", "the job was ended at its time limit", 124},
		{"--silence=1s", "lost with ranks 0-1: starting a process has taken 10s", 1},
	} {
		t.Run(c.flag, func(t *testing.T) {
			t.Parallel()
			got := runCommand(t, gorun(t, c.flag, "-n", "2", stuckProgram(t), "say=started"))
			assert.Equal(t, c.status, got.status)
			assert.Contains(t, got.stderr, c.cause)
			assert.Empty(t, got.stdout)
		})
	}
}
