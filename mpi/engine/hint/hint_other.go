//go:build !amd64

package hint

// Spinning says that the caller polls.
func Spinning() {}

// WillWrite starts to fetch memory for writing.
func WillWrite(*byte, int) {}
