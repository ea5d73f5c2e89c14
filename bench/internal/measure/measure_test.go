package measure

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tutti-mpi/tutti/bench/internal/cases"
	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/mpi/engine"
	"github.com/tutti-mpi/tutti/mpi/mpitest"
)

func TestQuantile(t *testing.T) {
	var times Times
	for sample := range time.Duration(200) {
		times.Samples = append(times.Samples, sample+1)
	}
	require.Equal(t, []time.Duration{100, 198, 200}, []time.Duration{times.Quantile(0.5), times.Quantile(0.99), times.Quantile(1)})
}

func TestFitLineIgnoresABurst(t *testing.T) {
	const latency, bandwidth, burst = 0.25, 1e6, 32e3
	sizes := []float64{8, 8e3, 64e3, 128e3, 256e3}
	var seconds []float64
	for _, size := range sizes {
		seconds = append(seconds, 2*latency+max(size-burst, 0)/bandwidth)
	}
	line := fitLine(sizes, seconds)
	require.Equal(t, 250*time.Millisecond, line.Latency)
	require.InEpsilon(t, bandwidth, line.Bandwidth, 1e-9)
}

// Ranks that disagreed on a reading would go on to make different calls.
func TestRanksOnSeveralHostsAgreeOnTheirReadings(t *testing.T) {
	chosen, err := cases.Select([]string{"bcast"})
	require.NoError(t, err)
	mpitest.Goroutines(t, 4, func(t *mpitest.T, world *mpi.Comm) {
		require.Equal(t, []int{0, 1, 3}, Hosts(world))
		_, times, err := Case(cases.On(t.Context(), world, 4), chosen[0], time.Millisecond)
		require.NoError(t, err)
		require.GreaterOrEqual(t, len(times.Samples), fewestSamples)
		atRoot, err := collectives.BcastValue(t.Context(), world, times, 0)
		require.NoError(t, err)
		require.Equal(t, atRoot, times)
	}, func(o *engine.Options) { o.HostOf = []int{0, 1, 1, 2} })
}

func TestACallThatStopsWorkingIsFound(t *testing.T) {
	once := cases.Case{Prepare: func(cases.Setup) (cases.Trial, error) {
		got, looks := make([]uint64, 1), 0
		return cases.Trial{
			Call: func() error {
				if looks < 2 { // until the first check has passed
					got[0] = 7
				}
				return nil
			},
			Got:  func() []uint64 { looks++; return got },
			Want: func(int) uint64 { return 7 },
		}, nil
	}}
	err := mpi.RunLocal(t.Context(), 1, func(ctx context.Context, world *mpi.Comm) error {
		_, _, err := Case(cases.On(ctx, world, 1), once, time.Millisecond)
		return err
	})
	require.ErrorContains(t, err, "wrong result")
}
