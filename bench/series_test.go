package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tutti-mpi/tutti/bench/internal/cases"
	"github.com/tutti-mpi/tutti/bench/internal/measure"
	"github.com/tutti-mpi/tutti/bench/internal/result"
)

func TestASlowLinkLosesItsLongSizesAndALongDelayDoesNot(t *testing.T) {
	var slow, far trend
	for _, size := range []int{8, 8 << 10} {
		slow.add(size, time.Duration(size)*time.Microsecond)
		far.add(size, time.Second+time.Duration(size))
	}
	require.False(t, slow.tooSlow(64<<10))
	require.True(t, slow.tooSlow(1<<20))
	require.False(t, far.tooSlow(1<<20))
}

func TestATimingIsOfOneOperationWithoutItsWork(t *testing.T) {
	const ms = time.Millisecond
	got := newTiming(result.Key{}, cases.Trial{Operations: 2, Words: 100, Work: 2 * ms},
		measure.Times{Mean: 8 * ms, Samples: []time.Duration{3 * ms, 4 * ms, 12 * ms}})
	require.Equal(t, result.Timing{Samples: 3, Median: 1000, P99: 5000, Worst: 5000, Mean: 3000, Rate: 250, Bandwidth: 200_000}, got)
}
