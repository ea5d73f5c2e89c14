package hint

import (
	"runtime"
	"unsafe"
)

// Spinning says that the caller polls, so that the core's other thread may have its resources.
func Spinning()

// WillWrite starts to fetch memory for writing, which takes it out of other CPUs' caches.
//
//go:noescape
func WillWrite(first *byte, length int)

// CPU returns a number that tells the CPU that runs the caller from the others, or zero if that is unknown.
func CPU() uint32 {
	if runtime.GOOS != "linux" {
		return 0
	}
	return processorID() + 1
}

func processorID() uint32

// CopyPastCache is copy between distinct slices, for bytes that will not be read before they leave the
// cache anyway. It spares reading the memory that it overwrites.
func CopyPastCache(to, from []byte) {
	const line = 64
	length := min(len(to), len(from))
	head := min(int(-uintptr(unsafe.Pointer(unsafe.SliceData(to)))%line), length)
	lines := (length - head) / line
	copy(to[:head], from)
	if lines > 0 {
		streamLines(&to[head], &from[head], lines)
	}
	copy(to[head+lines*line:], from[head+lines*line:])
}

//go:noescape
func streamLines(to, from *byte, lines int)

// WillRead starts to fetch a cache line.
//
//go:noescape
func WillRead(line *byte)
