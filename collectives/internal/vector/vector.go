// Package vector holds the SIMD kernels of the built-in Ops. Each gives the same bits as the
// Go loop in its Op, which also finishes what the kernel leaves.
package vector

//go:generate go run -C gen . -out ../avx2_amd64.s -stubs ../avx2_amd64.go -pkg vector

// An Operator is one of the element-wise operations.
type Operator uint8

// The operators. And, Or and Xor serve integers and booleans alike.
const (
	Sum Operator = iota
	Prod
	Min
	Max
	And
	Or
	Xor
)

// shortest is the fewest elements that repay the call of a kernel.
const shortest = 16

// Combine sets dst[i] = a[i] op b[i] for the first n elements, and returns n: most of them if
// this processor has a kernel for op on T, and else none. The three slices have one length.
func Combine[T any](op Operator, dst, a, b []T) (n int) {
	if len(dst) < shortest {
		return 0
	}
	return combine(op, dst, a, b)
}
