package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tutti-mpi/tutti/bench/internal/cases"
	"github.com/tutti-mpi/tutti/bench/internal/measure"
	"github.com/tutti-mpi/tutti/bench/internal/units"
	"github.com/tutti-mpi/tutti/mpi"
)

// The limits of the command line.
const (
	maxBuffer = 1 << 30
	maxDelay  = time.Second
	maxBudget = time.Minute
)

func checkDelay(delay time.Duration) error {
	if delay < 0 || delay > maxDelay {
		return fmt.Errorf("--delay must be from 0 to %v, not %v", maxDelay, delay)
	}
	return nil
}

func checkBudget(budget time.Duration) error {
	if budget <= 0 || budget > maxBudget {
		return fmt.Errorf("--time must be over 0 and at most %v, not %v", maxBudget, budget)
	}
	return nil
}

// checkOneHost is for emulated links, which need one clock.
func checkOneHost(world *mpi.Comm) error {
	if len(measure.Hosts(world)) > 1 {
		return errors.New("an emulated link needs all ranks on one host: start the job without --host or --hostfile")
	}
	return nil
}

func parseSize(text string) (int, error) {
	size, err := units.ParseBytes(text)
	if err == nil && (size == 0 || size%cases.WordSize != 0 || size > maxBuffer) {
		err = fmt.Errorf("%s is not a multiple of %d bytes from %[2]d to 1GiB", text, cases.WordSize)
	}
	return size, err
}

// parseAll returns a flag's values in ascending order, each once.
func parseAll[T cmp.Ordered](flag string, texts []string, parse func(string) (T, error)) ([]T, error) {
	values := make([]T, len(texts))
	for i, text := range texts {
		var err error
		if values[i], err = parse(text); err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
	}
	return distinct(values), nil
}

func distinct[T cmp.Ordered](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

func orZero[T any](values []T) []T {
	if len(values) == 0 {
		return make([]T, 1)
	}
	return values
}
