//go:build !amd64

package vector

func combine[T any](_ Operator, _, _, _ []T) int { return 0 }
