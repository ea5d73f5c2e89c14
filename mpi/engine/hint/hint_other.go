//go:build !amd64

package hint

// Spinning says that the caller polls.
func Spinning() {}

// WillWrite starts to fetch memory for writing.
func WillWrite(*byte, int) {}

// CPU returns zero, for unknown.
func CPU() uint32 { return 0 }

// CopyPastCache is copy.
func CopyPastCache(to, from []byte) { copy(to, from) }

// WillRead starts to fetch a cache line.
func WillRead(*byte) {}
