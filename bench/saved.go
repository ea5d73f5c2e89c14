package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tutti-mpi/tutti/bench/internal/result"
	"github.com/tutti-mpi/tutti/mpi"
)

func newCompareCommand(j *job) *cobra.Command {
	return savedCommand(j, "compare BEFORE.json AFTER.json", "Compare two saved runs", 2, func(runs []*result.Run) (document, error) {
		comparison, err := result.Compare(runs[0], runs[1])
		if err != nil {
			return nil, err
		}
		return comparison, nil
	})
}

func newReportCommand(j *job) *cobra.Command {
	return savedCommand(j, "report RUN.json", "Show a saved run again", 1, func(runs []*result.Run) (document, error) { return runs[0], nil })
}

// savedCommand returns a command that makes its document from so many saved runs, on rank 0.
func savedCommand(j *job, use, short string, files int, build func([]*result.Run) (document, error)) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, RunE: func(_ *cobra.Command, paths []string) error {
		if len(paths) != files {
			return fmt.Errorf("usage: bench %s", use)
		}
		j.outputs.inputs = paths
		j.run = func(_ context.Context, world *mpi.Comm) (_ document, err error) {
			if world.Rank() != 0 {
				return nil, nil
			}
			runs := make([]*result.Run, files)
			for i, path := range paths {
				if runs[i], err = result.Load(path); err != nil {
					return nil, err
				}
			}
			return build(runs)
		}
		return nil
	}}
}
