package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tutti-mpi/tutti/bench/internal/cases"
)

func newListCommand() *cobra.Command {
	return &cobra.Command{Use: "list", Short: "List the cases and their groups", Args: cobra.NoArgs, Run: func(c *cobra.Command, _ []string) {
		for _, group := range cases.Groups {
			fmt.Fprintln(c.OutOrStdout(), group.Name)
			for _, one := range group.Cases {
				fmt.Fprintf(c.OutOrStdout(), "  %-20s %s\n", one.Name, one.About)
			}
		}
	}}
}
