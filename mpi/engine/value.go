package engine

import (
	"fmt"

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

// Decode returns the value in a message, and may keep the message. Its error is an ErrType.
func Decode[T any](data []byte) (T, error) {
	v, err := codec.Decode[T](data)
	if err != nil {
		err = fmt.Errorf("%w: %w", ErrType, err)
	}
	return v, err
}
