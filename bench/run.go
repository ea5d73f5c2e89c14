package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tutti-mpi/tutti/bench/internal/cases"
	"github.com/tutti-mpi/tutti/bench/internal/units"
	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/mpi/engine/emulation"
)

var (
	usualCases = []string{"p2p", "collectives", "analysis"}
	sweepCases = []string{"pingpong", "stream", "barrier", "bcast", "allreduce", "alltoall", "analysis"}
	usualSizes = []int{8, 128, 1 << 10, 8 << 10, 64 << 10, 1 << 20}
)

const usualBudget, sweepBudget = 100 * time.Millisecond, 50 * time.Millisecond

// runFlags are the command line as it was typed.
type runFlags struct {
	cases, sizes, links []string
	ranks               []int
	delays              []time.Duration
	burst               string
	budget              time.Duration
	noSingleCopy        bool
}

func newRunCommand(j *job) *cobra.Command {
	var f runFlags
	command := &cobra.Command{
		Use:   "bench",
		Short: "Bench times Tutti's operations, and checks their results.",
		Example: "  gorun -n 8 ./bench\n  gorun -n 8 ./bench --cases allreduce,bcast --sizes 8,1MiB --ranks 2,4,8\n" +
			"  gorun -n 8 ./bench --link 10mbit,100mbit,500mbit,1gbit,10gbit --html report.html",
		RunE: func(c *cobra.Command, _ []string) error {
			if !c.Flags().Changed("time") {
				if f.budget = usualBudget; len(f.links)+len(f.delays) > 0 {
					f.budget = sweepBudget
				}
			}
			s, err := f.sweep()
			if err != nil {
				return err
			}
			if len(s.shapes) > 0 {
				j.options = append(j.options, s.network.Install)
			}
			if f.noSingleCopy {
				j.options = append(j.options, mpi.NoSingleCopy())
			}
			j.run = func(ctx context.Context, world *mpi.Comm) (document, error) { return s.run(ctx, world, &j.outputs) }
			return nil
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringSliceVarP(&f.cases, "cases", "c", nil, "time these cases or groups: `NAMES` from bench list, or all")
	flags.StringSliceVarP(&f.sizes, "sizes", "s", nil, "use these `SIZES`, such as 8,64KiB (default: 8 B to 1 MiB, as far as the link allows)")
	flags.IntSliceVar(&f.ranks, "ranks", nil, "use these `COUNTS` of the job's ranks (default: all)")
	flags.DurationVar(&f.budget, "time", 0, "measure each row for this `TIME` (default 100ms, or 50ms on emulated links)")
	flags.StringSliceVar(&f.links, "link", nil, "emulate links of these `SPEEDS`, such as 10mbit,1gbit")
	flags.DurationSliceVar(&f.delays, "delay", nil, "emulate links with these one-way `TIMES`, such as 0,500us,5ms")
	flags.StringVar(&f.burst, "burst", "32KiB", "let an idle emulated link send this `SIZE` at once; 0 is a plain wire")
	flags.BoolVar(&f.noSingleCopy, "no-single-copy", false, "move long messages through shared memory, as where the system allows nothing else")
	flags.Lookup("delay").DefValue = "" // or the help shows an empty list
	return command
}

func (f *runFlags) sweep() (s *sweep, err error) {
	s = &sweep{budget: f.budget, ranks: distinct(f.ranks)}
	if err := checkBudget(f.budget); err != nil {
		return nil, err
	}
	if s.shapes, err = f.shapes(); err != nil {
		return nil, err
	}
	if s.sizes, err = parseAll("--sizes", f.sizes, parseSize); err != nil {
		return nil, err
	}
	if len(f.cases) == 0 {
		if f.cases = usualCases; len(s.shapes) > 0 {
			f.cases = sweepCases
		}
	}
	s.cases, err = cases.Select(f.cases)
	return s, err
}

// shapes returns every pairing of a speed and a delay, or none for the real network.
func (f *runFlags) shapes() (shapes []emulation.Shape, err error) {
	burst, err := units.ParseBytes(f.burst)
	if err != nil || burst > maxBuffer {
		return nil, fmt.Errorf("--burst: %q is not a size of up to 1GiB, such as 0 or 32KiB", f.burst)
	}
	rates, err := parseAll("--link", f.links, units.ParseBitRate)
	if err != nil || len(rates)+len(f.delays) == 0 {
		return nil, err
	}
	for _, delay := range orZero(distinct(f.delays)) {
		if err := checkDelay(delay); err != nil {
			return nil, err
		}
		for _, rate := range orZero(rates) {
			shapes = append(shapes, emulation.Shape{Rate: rate, Delay: delay, Burst: burst})
		}
	}
	return shapes, nil
}
