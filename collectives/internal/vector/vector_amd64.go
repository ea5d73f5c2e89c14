package vector

import (
	"reflect"
	"unsafe"

	"golang.org/x/sys/cpu"
)

const (
	registerBytes = 32
	chunkBytes    = 256 << 10 // assembly is not preempted, so no call may last long
)

func combine[T any](op Operator, dst, a, b []T) int {
	if !cpu.X86.HasAVX2 {
		return 0
	}
	kind, size := reflect.TypeFor[T]().Kind(), int(unsafe.Sizeof(dst[0]))
	whole := len(dst) &^ (registerBytes/size - 1)
	for i := 0; i < whole; i += chunkBytes / size {
		bytes := min((whole-i)*size, chunkBytes)
		if !kernel(op, kind, address(&dst[i]), address(&a[i]), address(&b[i]), bytes) {
			return 0
		}
	}
	return whole
}

func address[T any](element *T) *byte { return (*byte)(unsafe.Pointer(element)) }

// kernel is never inlined, so that the goroutine can be preempted between chunks.
//
//go:noinline
func kernel(op Operator, kind reflect.Kind, dst, a, b *byte, bytes int) bool {
	switch op {
	case Sum:
		return sumAVX2(uint(kind), dst, a, b, bytes)
	case Prod:
		return prodAVX2(uint(kind), dst, a, b, bytes)
	case Min:
		return minAVX2(uint(kind), dst, a, b, bytes)
	case Max:
		return maxAVX2(uint(kind), dst, a, b, bytes)
	case And:
		return andAVX2(uint(kind), dst, a, b, bytes)
	case Or:
		return orAVX2(uint(kind), dst, a, b, bytes)
	default:
		return xorAVX2(uint(kind), dst, a, b, bytes)
	}
}
