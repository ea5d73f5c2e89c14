package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tutti-mpi/tutti/launcher/clustertest"
)

// These tests run programs on package mpi, where the others run the probe.

func runStory(t *testing.T, s scene, story string, flags ...string) result {
	return runCommand(t, gorun(t, slices.Concat(s.flags, flags, []string{clustertest.Build(t, "launcher/gorun/testdata/stories"), story})...))
}

func storiesOfMPIPrograms(t *testing.T, s scene) {
	assert.Equal(t, result{137, "", "gorun: " + s.rank(1) + killedText + "\n"}, runStory(t, s, "death"))

	assert.Equal(t, result{0, "2 survive\n", "gorun: " + s.rank(1) + killedText + "; the job keeps going\n"}, runStory(t, s, "recovery", "--keep-going"))

	j := start(t, gorun(t, append(slices.Clone(s.flags), "--hang-after=200ms", clustertest.Build(t, "launcher/gorun/testdata/stories"), "deadlock")...))
	j.await(&j.stderr, "cycle: rank 0 -> rank 1 -> rank 0\n", 1)
	assert.Regexp(t, s.rank(1)+`: waits for rank 0 in Recv\(from 0, tag 7\).* at .*main.go:\d+\n  `+s.rank(2)+": has finished", j.stderr.String())
	require.NoError(t, j.Process.Signal(os.Interrupt))
	assert.Equal(t, 130, j.wait().status)

	trace := filepath.Join(t.TempDir(), "trace.json")
	got := runStory(t, s, "straggler", "--stats", "--trace", trace)
	assert.Contains(t, got.stderr, "straggler: "+s.rank(2))
	text, err := os.ReadFile(trace)
	require.NoError(t, err)
	assert.Contains(t, string(text), `"ph":"f"`)
}
