package collectives_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tutti-mpi/tutti/collectives"
)

func opApply[T any](op collectives.Op[T], a, b T) T {
	dst := make([]T, 1)
	op(dst, []T{a}, []T{b})
	return dst[0]
}

func opBytes[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(s[0])))
}

func TestOpsCompute(t *testing.T) {
	type meters float32
	assert.Equal(t, meters(5), opApply(collectives.Sum, meters(2), 3))
	assert.Equal(t, int8(-128), opApply(collectives.Sum, int8(127), 1))
	assert.Equal(t, 4+6i, opApply(collectives.Sum, 1+2i, 3+4i))
	assert.Equal(t, complex64(4+6i), opApply(collectives.Sum, complex64(1+2i), 3+4i))
	assert.Equal(t, -5+10i, opApply(collectives.Prod, 1+2i, 3+4i))
	assert.Equal(t, -6, opApply(collectives.Prod, -2, 3))
	assert.Equal(t, -2, opApply(collectives.Min, -2, 3))
	assert.Equal(t, uint64(1<<63), opApply(collectives.Max, uint64(1<<63), 3))
	assert.Equal(t, 0b1000, opApply(collectives.BitAnd, 0b1100, 0b1010))
	assert.Equal(t, 0b1110, opApply(collectives.BitOr, 0b1100, 0b1010))
	assert.Equal(t, 0b0110, opApply(collectives.BitXor, 0b1100, 0b1010))
	assert.False(t, opApply(collectives.LogicalAnd, true, false))
	assert.True(t, opApply(collectives.LogicalOr, true, false))
	assert.False(t, opApply(collectives.LogicalXor, true, true))
	assert.Equal(t, 6.0, imag(opApply(collectives.Sum, complex(math.NaN(), 2), 3+4i)))
}

func TestMinAndMaxOrderZerosAndKeepNaN(t *testing.T) {
	minusZero := math.Copysign(0, -1)
	for _, pair := range [][2]float64{{0, minusZero}, {minusZero, 0}} {
		assert.True(t, math.Signbit(opApply(collectives.Min, pair[0], pair[1])))
		assert.False(t, math.Signbit(opApply(collectives.Max, pair[0], pair[1])))
	}
	for _, pair := range [][2]float64{{math.NaN(), math.Inf(-1)}, {math.Inf(1), math.NaN()}} {
		assert.True(t, math.IsNaN(opApply(collectives.Min, pair[0], pair[1])))
		assert.True(t, math.IsNaN(opApply(collectives.Max, pair[0], pair[1])))
	}
}

func TestLocOpsBreakTiesByIndex(t *testing.T) {
	nan := math.NaN()
	for _, c := range []struct {
		at3, at7     float64
		minAt, maxAt int
	}{{1, 2, 3, 7}, {2, 1, 7, 3}, {1, 1, 3, 3}, {1, nan, 7, 7}, {nan, 1, 3, 3}, {nan, nan, 3, 3}} {
		a, b := collectives.Loc[float64]{Value: c.at3, Index: 3}, collectives.Loc[float64]{Value: c.at7, Index: 7}
		for range 2 {
			assert.Equal(t, c.minAt, opApply(collectives.MinLoc, a, b).Index, c)
			assert.Equal(t, c.maxAt, opApply(collectives.MaxLoc, a, b).Index, c)
			a, b = b, a
		}
	}
}

// opOperands returns random bit patterns, rich in zeros, infinities, NaNs and equal values.
func opOperands[T any](random *rand.Rand, n int) []T {
	values := make([]T, n)
	if flags, ok := any(values).([]bool); ok {
		for i := range flags {
			flags[i] = random.IntN(2) == 0
		}
		return values
	}
	for word := range slices.Chunk(opBytes(values), int(unsafe.Alignof(values[0]))) {
		sparse := random.IntN(2) == 0
		for i := range word {
			if !sparse {
				word[i] = byte(random.Uint32())
			}
		}
		if top := len(word) - 1; top > 0 && random.IntN(2) == 0 {
			word[top] = 0x7f
			word[top-1] |= map[int]byte{3: 0x80, 7: 0xf0}[top]
		}
		word[len(word)-1] ^= byte(random.IntN(2)) << 7
	}
	return values
}

// opMatchesTwin holds a call on a long slice, which runs the kernel, to calls on one element, which do not.
func opMatchesTwin[T any](t *testing.T, ops ...collectives.Op[T]) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	const guard = 33
	pastChunk := 256<<10/int(unsafe.Sizeof(*new(T))) + 77
	pool := opOperands[T](random, 3*(pastChunk+2*guard))
	for which, op := range ops {
		for _, n := range []int{0, 1, 15, 16, 17, 31, 32, 33, 127, 128, 129, 1000, pastChunk} {
			for _, into := range []int{0, 1, 2} { // a buffer of its own, a, b
				got := slices.Clone(pool[:3*(n+2*guard)])
				want := slices.Clone(got)
				part := func(all []T, k int) []T { return all[k*(n+2*guard)+guard:][:n] }
				op(part(got, into), part(got, 1), part(got, 2))
				dst, a, b := part(want, into), part(want, 1), part(want, 2)
				for i := range n {
					op(dst[i:i+1], a[i:i+1], b[i:i+1])
				}
				require.True(t, string(opBytes(want)) == string(opBytes(got)), "op %d on %d of %T into %d", which, n, got[0], into)
				if n == pastChunk {
					break
				}
			}
		}
		assert.Zero(t, testing.AllocsPerRun(2, func() { op(pool[:99], pool[:99], pool[:99]) }))
	}
}

func opRealsMatch[T collectives.Real](t *testing.T, more ...collectives.Op[T]) {
	t.Helper()
	opMatchesTwin(t, append(more, collectives.Sum[T], collectives.Prod[T], collectives.Min[T], collectives.Max[T])...)
}

func opIntegersMatch[T collectives.Integer](t *testing.T) {
	t.Helper()
	opRealsMatch[T](t, collectives.BitAnd, collectives.BitOr, collectives.BitXor)
}

func TestKernelsMatchTheirGoTwins(t *testing.T) {
	type named float64
	opRealsMatch[float32](t)
	opRealsMatch[float64](t)
	opRealsMatch[named](t)
	for _, check := range []func(*testing.T){
		opIntegersMatch[int], opIntegersMatch[int8], opIntegersMatch[int16], opIntegersMatch[int32], opIntegersMatch[int64],
		opIntegersMatch[uint], opIntegersMatch[uint8], opIntegersMatch[uint16], opIntegersMatch[uint32], opIntegersMatch[uint64],
		opIntegersMatch[uintptr],
	} {
		check(t)
	}
	opMatchesTwin[complex64](t, collectives.Sum, collectives.Prod)
	opMatchesTwin[complex128](t, collectives.Sum, collectives.Prod)
	opMatchesTwin[bool](t, collectives.LogicalAnd, collectives.LogicalOr, collectives.LogicalXor)
}

func opBenchmark[T any](b *testing.B, name string, op collectives.Op[T]) {
	for _, n := range []int{1, 15, 16, 128, 8192, 131072} {
		b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
			dst, x, y := make([]T, n), make([]T, n), make([]T, n)
			b.SetBytes(int64(len(opBytes(dst))))
			for b.Loop() {
				op(dst, x, y)
			}
		})
	}
}

func BenchmarkOp(b *testing.B) {
	opBenchmark[float64](b, "sum-float64", collectives.Sum)
	opBenchmark[float64](b, "max-float64", collectives.Max)
	opBenchmark[int32](b, "sum-int32", collectives.Sum)
}
