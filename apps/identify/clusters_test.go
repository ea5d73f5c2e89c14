package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tutti-mpi/tutti/launcher/clustertest"
)

func TestTheAnswerIsTheSameAcrossHosts(t *testing.T) {
	if testing.Short() {
		t.Skip("the ranks run without the race detector anyway")
	}
	clustertest.UnderEveryLauncher(t, func(t *testing.T, launch clustertest.Launch, _ string) {
		gallery, probe := t.TempDir(), filepath.Join(t.TempDir(), "probe.png")
		for _, name := range []string{"known/ada.png", "known/bob.png", "stranger.png"} {
			save(t, filepath.Join(gallery, filepath.Base(name)), impressions()[name])
		}
		save(t, probe, impressions()["probe.png"])
		args := []string{"search", "--gallery", gallery, "--json", probe}
		want := identify(t, 1, args...).stdout
		require.Contains(t, want, `"match":true`)
		require.Equal(t, want, launch("apps/identify", args...))
	})
}
