package collectives

import "github.com/tutti-mpi/tutti/collectives/internal/vector"

// BitAnd is the Op that keeps the bits that are set on every rank.
func BitAnd[T Integer](dst, a, b []T) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := vector.Combine(vector.And, dst, a, b); i < len(dst); i++ {
		dst[i] = a[i] & b[i]
	}
}

// BitOr is the Op that keeps the bits that are set on any rank.
func BitOr[T Integer](dst, a, b []T) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := vector.Combine(vector.Or, dst, a, b); i < len(dst); i++ {
		dst[i] = a[i] | b[i]
	}
}

// BitXor is the Op that keeps the bits that are set on an odd number of ranks.
func BitXor[T Integer](dst, a, b []T) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := vector.Combine(vector.Xor, dst, a, b); i < len(dst); i++ {
		dst[i] = a[i] ^ b[i]
	}
}

// LogicalAnd is the Op that is true where every rank's value is.
func LogicalAnd[T ~bool](dst, a, b []T) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := vector.Combine(vector.And, dst, a, b); i < len(dst); i++ {
		dst[i] = a[i] && b[i]
	}
}

// LogicalOr is the Op that is true where any rank's value is.
func LogicalOr[T ~bool](dst, a, b []T) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := vector.Combine(vector.Or, dst, a, b); i < len(dst); i++ {
		dst[i] = a[i] || b[i]
	}
}

// LogicalXor is the Op that is true where an odd number of the ranks' values are.
func LogicalXor[T ~bool](dst, a, b []T) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := vector.Combine(vector.Xor, dst, a, b); i < len(dst); i++ {
		dst[i] = a[i] != b[i]
	}
}
