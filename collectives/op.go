package collectives

import (
	"reflect"
	"unsafe"

	"github.com/tutti-mpi/tutti/collectives/internal/vector"
)

// An Op sets dst[i] = a[i] ∘ b[i]; dst may be a or b. It must be associative, and need not
// commute: a always holds the lower ranks' part. It is called on any stretch of the buffer.
type Op[T any] func(dst, a, b []T)

// Integer is any integer type.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Real is any type of number that has an order.
type Real interface {
	Integer | ~float32 | ~float64
}

// Number is any integer, floating-point or complex type.
type Number interface {
	Real | ~complex64 | ~complex128
}

// Sum is the Op that adds. Integers wrap around. The last bits of a floating-point sum
// depend on the number of ranks; those of [AllreduceExact] do not.
func Sum[T Number](dst, a, b []T) {
	if unsafe.Sizeof(dst[0]) != unsafe.Alignof(dst[0]) { // a constant, false for real numbers
		switch reflect.TypeFor[T]().Kind() {
		case reflect.Complex64:
			Sum(parts[float32](dst), parts[float32](a), parts[float32](b))
			return
		case reflect.Complex128:
			Sum(parts[float64](dst), parts[float64](a), parts[float64](b))
			return
		}
	}
	a, b = a[:len(dst)], b[:len(dst)]
	for i := vector.Combine(vector.Sum, dst, a, b); i < len(dst); i++ {
		dst[i] = a[i] + unlessNaN(a[i], b[i])
	}
}

// Prod is the Op that multiplies. Integers wrap around.
func Prod[T Number](dst, a, b []T) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := vector.Combine(vector.Prod, dst, a, b); i < len(dst); i++ {
		dst[i] = a[i] * unlessNaN(a[i], b[i])
	}
}

// Min is the Op that keeps the smaller number. A NaN wins, and −0 is smaller than +0.
func Min[T Real](dst, a, b []T) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := vector.Combine(vector.Min, dst, a, b); i < len(dst); i++ {
		least := min(a[i], b[i])
		if isNaN(least) {
			least = a[i] + unlessNaN(a[i], b[i])
		}
		dst[i] = least
	}
}

// Max is the Op that keeps the larger number. A NaN wins, and +0 is larger than −0.
func Max[T Real](dst, a, b []T) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := vector.Combine(vector.Max, dst, a, b); i < len(dst); i++ {
		most := max(a[i], b[i])
		if isNaN(most) {
			most = a[i] + unlessNaN(a[i], b[i])
		}
		dst[i] = most
	}
}

func isNaN[T Number](x T) bool {
	return x != x //nolint:gocritic // the test for NaN that serves every type
}

// unlessNaN returns y, or x if that is NaN. Of two NaNs the processor keeps the first, and
// the compiler may swap operands; this makes x's payload win, as it does in the kernels.
func unlessNaN[T Number](x, y T) T {
	if isNaN(x) {
		return x
	}
	return y
}

// parts returns complex numbers as their real and imaginary parts.
func parts[Part, T any](z []T) []Part {
	return unsafe.Slice((*Part)(unsafe.Pointer(unsafe.SliceData(z))), 2*len(z))
}
