package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func outputComesInWholeLines(t *testing.T, s scene) {
	var want []string
	for _, digit := range []string{"0", "1", "2"} {
		want = append(want, slices.Repeat([]string{strings.Repeat(digit, 15000)}, 100)...)
	}
	got := s.run(t, "join fence lines=100")
	require.Equal(t, 0, got.status, got.stderr)
	assert.True(t, slices.Equal(want, got.sortedLines()), "lines were cut or lost")
}

func lastOutputArrives(t *testing.T, s scene) {
	got := s.run(t, "join 2:lines=50 2:write=farewell 2:panic")
	assert.Equal(t, 2, got.status)
	assert.Len(t, got.stdout, 50*15001+len("farewell"))
	assert.Regexp(t, `(?s)^panic: on purpose\n.*\ngorun: `+s.rank(2)+" exited with status 2\n$", got.stderr)
}

func inputReachesSlowRank(t *testing.T, s scene) {
	input := make([]byte, 10<<20)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(input)
	command := s.command(t, "0:sleep=200ms digest")
	command.Stdin = bytes.NewReader(input)
	assert.Equal(t, []string{
		fmt.Sprintf("0 read %d %x", len(input), sha256.Sum256(input)),
		fmt.Sprintf("1 read 0 %x", sha256.Sum256(nil)),
		fmt.Sprintf("2 read 0 %x", sha256.Sum256(nil)),
	}, runCommand(t, command).sortedLines())
}

func closedOutputEndsJob(t *testing.T, s scene) {
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	command := s.command(t, "join flood")
	command.Stdout = writer
	j := start(t, command)
	require.NoError(t, writer.Close())
	_, err = reader.Read(make([]byte, 1))
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	assert.Equal(t, result{status: 141}, j.wait())
}

func TestUnreadInputDoesNotHoldTheJob(t *testing.T) {
	t.Parallel()
	zeros, err := os.Open("/dev/zero")
	require.NoError(t, err)
	defer func() { _ = zeros.Close() }()
	command := oneHost(t).command(t, "join sleep=50ms")
	command.Stdin = zeros
	assert.Equal(t, result{}, runCommand(t, command))
}

func TestLostOutputIsAFailure(t *testing.T) {
	t.Parallel()
	needLinux(t)
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	require.NoError(t, err)
	defer func() { _ = full.Close() }()
	command := oneHost(t).command(t, "0:write=result")
	command.Stdout = full
	assert.Equal(t, result{1, "", "gorun: writing the ranks' output: write /dev/stdout: no space left on device\n"}, runCommand(t, command))
}

func TestTaggedAndSavedOutput(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	got := oneHost(t).run(t, "-l --output-filename="+folder+" 0:say=zero 2:write=t 2:sleep=20ms 2:say=wo")
	assert.Equal(t, []string{"[0] zero", "[2] two"}, got.sortedLines())
	for name, want := range map[string]string{"rank.0/stdout": "zero\n", "rank.1/stdout": "", "rank.2/stdout": "two\n", "rank.2/stderr": ""} {
		saved, err := os.ReadFile(filepath.Join(folder, name))
		require.NoError(t, err)
		assert.Equal(t, want, string(saved), name)
	}
}
