package topology

import (
	"context"
	"errors"
	"fmt"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/mpi/engine"
)

// agree returns an error on every rank if any has a problem with its own arguments,
// or if the ranks differ in the arguments that they must share.
func agree(ctx context.Context, c *mpi.Comm, call, shared string, problem error) error {
	type claim struct{ Call, Problem string }
	mine := claim{Call: call + "(" + shared + ")"}
	if problem != nil {
		mine.Problem = problem.Error()
	}
	claims, err := collectives.AllgatherValue(ctx, c, mine)
	if err != nil {
		return fmt.Errorf("%s: %w", call, err)
	}
	if problem != nil {
		return failed(c, call, invalid(problem))
	}
	for rank, theirs := range claims {
		if theirs.Problem != "" {
			return failed(c, call, fmt.Errorf("%w: on rank %d, %s", mpi.ErrMismatch, rank, theirs.Problem))
		}
	}
	for rank, theirs := range claims {
		if theirs != mine {
			return failed(c, call, fmt.Errorf("%w: this rank called %s and rank %d called %s; all must pass the same",
				mpi.ErrMismatch, mine.Call, rank, theirs.Call))
		}
	}
	return nil
}

// invalid makes a problem with an argument an mpi.ErrArgument, unless it is of another class.
func invalid(problem error) error {
	if errors.Is(problem, mpi.ErrMismatch) || errors.Is(problem, mpi.ErrType) {
		return problem
	}
	return engine.Invalid("%w", problem)
}

// failed adds the call, the rank and its host to an error.
func failed(c *mpi.Comm, call string, cause error) error {
	return (*engine.Comm)(c).Explain(call, cause)
}

func noCommunicator(call string) error {
	return fmt.Errorf("%s: %w: the communicator is nil, as Split and NewCart return it to ranks that are left out", call, mpi.ErrArgument)
}
