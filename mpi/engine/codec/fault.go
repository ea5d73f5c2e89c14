package codec

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

var (
	errUnexported = errors.New("the field is unexported; export it, or give its struct MarshalBinary and UnmarshalBinary methods")
	errCycle      = errors.New("it is part of a cycle; link by index in place of a pointer")
	errTooDeep    = fmt.Errorf("it is nested more than %d deep; use a slice in place of a linked list", maxDepth)
	errShape      = errors.New("the matrix has too little data for its shape")
	errDamaged    = errors.New("the message is damaged, or was not sent by a Value call")
)

// A fault is the reason why part of a value cannot travel, and the way to that part.
type fault struct {
	cause error
	steps []string // innermost first
}

// under records that the part lies under step, such as ".Name" or "[3]".
func (f *fault) under(step string) *fault {
	f.steps = append(f.steps, step)
	return f
}

// in returns the fault as an error about a value of the named type.
func (f *fault) in(typeName string) error {
	const shown = 12 // at each end of a long way
	steps := slices.Clone(f.steps)
	if len(steps) > 2*shown {
		steps = slices.Replace(steps, shown, len(steps)-shown, "…")
	}
	slices.Reverse(steps)
	return fmt.Errorf("(%s)%s cannot travel: %w", typeName, strings.Join(steps, ""), f.cause)
}
