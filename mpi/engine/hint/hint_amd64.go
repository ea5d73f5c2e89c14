package hint

// Spinning says that the caller polls, so that the core's other thread may have its resources.
func Spinning()

// WillWrite starts to fetch memory for writing, which takes it out of other CPUs' caches.
//
//go:noescape
func WillWrite(first *byte, length int)
