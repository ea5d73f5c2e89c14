package collectives_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tutti-mpi/tutti/collectives"
)

// sumInParts gives each stretch of the values its own Accumulator, as ranks would.
func sumInParts(values []float64, stretch int) float64 {
	total := make([]collectives.Accumulator, 1)
	for part := range slices.Chunk(values, stretch) {
		one := make([]collectives.Accumulator, 1)
		one[0].Add(part...)
		collectives.SumExact(total, total, one)
	}
	return total[0].Float64()
}

func TestAccumulatorEdges(t *testing.T) {
	const huge, tiny = math.MaxFloat64, math.SmallestNonzeroFloat64
	inf, nan, minusZero := math.Inf(1), math.NaN(), math.Copysign(0, -1)
	for _, c := range []struct {
		values []float64
		want   float64
	}{
		{nil, 0},
		{[]float64{minusZero, minusZero}, minusZero},
		{[]float64{minusZero, 0}, 0},
		{[]float64{-1, 1}, 0},
		{[]float64{-1, -2}, -3},
		{[]float64{1e100, 1, -1e100}, 1},
		{[]float64{1, 0x1p-53}, 1},
		{[]float64{1, 0x1p-53, tiny}, 1 + 0x1p-52},
		{[]float64{1 + 0x1p-52, 0x1p-53}, 1 + 0x1p-51},
		{[]float64{0x1p-1022, -tiny}, 0x1p-1022 - tiny},
		{[]float64{huge, huge, -huge}, huge},
		{[]float64{huge, 0x1p970, -tiny}, huge},
		{[]float64{-huge, -0x1p970}, -inf},
		{[]float64{inf, -huge, inf}, inf},
		{[]float64{-inf, 1}, -inf},
		{[]float64{inf, -inf}, nan},
		{[]float64{inf, nan}, nan},
	} {
		long := c.values
		if long != nil { // −0 changes no sum, and takes this one down the path for long slices
			long = append(slices.Repeat([]float64{minusZero}, 9000), long...)
		}
		for _, got := range []float64{sumInParts(c.values, 1), sumInParts(c.values, 9), sumInParts(long, 10000)} {
			assert.Equal(t, math.Float64bits(c.want), math.Float64bits(got), "%v gave %v", c.values, got)
		}
	}
}

func TestAccumulatorRoundsCorrectlyHoweverSplit(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for trial := range 300 {
		values := make([]float64, 1+random.IntN(20))
		if trial%20 == 0 {
			values = make([]float64, 12000)
		}
		spread := []int{1, 60, 2000}[trial%3]
		lowest := random.IntN(2099-spread) - 1074
		exact := new(big.Float).SetPrec(2200)
		for i := range values {
			values[i] = math.Ldexp(random.Float64()-0.4, lowest+random.IntN(spread))
			exact.Add(exact, big.NewFloat(values[i]))
		}
		want, _ := exact.Float64()
		for _, stretch := range []int{3, 5000, len(values)} {
			require.Equal(t, want, sumInParts(values, stretch), "trial %d", trial)
		}
	}
}

func TestAccumulatorSurvivesMarshalling(t *testing.T) {
	var saved, restored collectives.Accumulator
	saved.Add(-1e100, -1)
	data, err := saved.MarshalBinary()
	require.NoError(t, err)
	require.NoError(t, restored.UnmarshalBinary(data))
	restored.Add(1e100)
	assert.Equal(t, -1.0, restored.Float64())
	assert.Error(t, restored.UnmarshalBinary(data[1:]))
}

func BenchmarkAccumulator(b *testing.B) {
	for _, n := range []int{1, 1000, 2047, 2048, 100000} {
		values := make([]float64, n)
		for i := range values {
			values[i] = rand.NormFloat64()
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			var sum collectives.Accumulator
			b.SetBytes(int64(8 * n))
			for b.Loop() {
				sum.Add(values...)
			}
		})
	}
}
