package main

import (
	"context"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tutti-mpi/tutti/mpi"
)

// reportOn returns what rank 0 would print, and its verdict as an error.
func reportOn(t *testing.T, ranks int, p problem) (text string, verdict error) {
	t.Helper()
	var out strings.Builder
	require.NoError(t, mpi.RunLocal(t.Context(), ranks, func(ctx context.Context, world *mpi.Comm) error {
		r, err := p.solve(ctx, world)
		if world.Rank() == 0 {
			verdict = r.report(&out)
		}
		return err
	}))
	return out.String(), verdict
}

func TestPublishedResultsOnAnyRankCount(t *testing.T) {
	for name, rankCounts := range map[string][]int{
		"EP S": {2, 13}, "IS S": {1, 2, 3, 8, 13}, "CG S": {1, 3, 8}, "EP W": {3}, "IS W": {5}, "CG W": {2}, "IS A": {2},
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() {
				if !strings.HasSuffix(name, "S") {
					t.Skip("only class S is short")
				}
				rankCounts = rankCounts[len(rankCounts)-1:]
			}
			first := ""
			for _, ranks := range rankCounts {
				text, err := reportOn(t, ranks, problems[name])
				require.NoError(t, err)
				assert.Contains(t, text, "\nverified\n")
				if first == "" {
					first = text
				}
				assert.Equal(t, first, text, "on %d ranks", ranks)
			}
		})
	}
}

func TestWithoutAPublishedValueIsUnverified(t *testing.T) {
	for _, p := range []problem{ep{log2Pairs: 15}, cg{n: 4, nonzeros: 2, shift: 10}} { // less work than ranks
		text, err := reportOn(t, 5, p)
		require.NoError(t, err)
		assert.Regexp(t, `= -?\d+\.\d{13}\nunverified`, text)
	}
}

func TestWrongResultsFail(t *testing.T) {
	shifted := problems["IS S"].(is)
	shifted.probes[2].base++
	for _, p := range []problem{shifted, ep{log2Pairs: 15, sx: 1, sy: 1}} {
		text, err := reportOn(t, 2, p)
		require.ErrorContains(t, err, "should")
		assert.Contains(t, text, "FAILED")
	}
	var r result
	r.compare("zeta", math.NaN(), 1, 1e-10)
	assert.NotEmpty(t, r.faults)
}

func TestWholeOrderSeesAcrossRanks(t *testing.T) {
	for _, c := range []struct {
		keys [3][]int32
		want bool
	}{
		{[3][]int32{{1, 2}, nil, {2, 3}}, true},
		{[3][]int32{{1, 3}, nil, {2, 3}}, false},
		{[3][]int32{{2, 1}, nil, {2, 3}}, false},
		{[3][]int32{{1, 2}, nil, {3}}, false},
	} {
		require.NoError(t, mpi.RunLocal(t.Context(), 3, func(ctx context.Context, world *mpi.Comm) error {
			got, err := wholeOrder(ctx, world, c.keys[world.Rank()], 4)
			assert.Equal(t, c.want, got, c.keys)
			return err
		}))
	}
}

func TestHelpIsPrintedOnce(t *testing.T) {
	var out strings.Builder
	require.NoError(t, mpi.RunLocal(t.Context(), 3, func(ctx context.Context, world *mpi.Comm) error {
		return run(ctx, world, []string{"--help"}, &out)
	}))
	assert.Equal(t, usage+"\n", out.String())
}
