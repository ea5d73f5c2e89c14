package engine

import (
	"github.com/tutti-mpi/tutti/mpi/engine/codec"
)

// Encode returns a value as a message. Its error is an ErrType.
func Encode[T any](v T) ([]byte, error) {
	data, err := codec.Encode(v)
	if err != nil {
		return nil, Invalid("%w: %w", ErrType, err)
	}
	return data, nil
}
