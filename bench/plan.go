package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tutti-mpi/tutti/bench/internal/plan"
	"github.com/tutti-mpi/tutti/bench/internal/units"
	"github.com/tutti-mpi/tutti/mpi"
	"github.com/tutti-mpi/tutti/mpi/engine/emulation"
)

// The limits of a plan.
const (
	maxImage   = 100e6
	maxGallery = 1e12
	maxChecks  = 30 * time.Minute
	checkRanks = 4 // two servers, each with a module
)

// planFlags are the command line as it was typed.
type planFlags struct {
	image, disk    string
	links          []string
	gallery        int
	compare, delay time.Duration
	check          bool
	each           time.Duration
}

func newPlanCommand(j *job) *cobra.Command {
	var f planFlags
	command := &cobra.Command{
		Use:     "plan",
		Short:   "Predict how many optical modules a server can keep busy",
		Example: "  go run ./bench plan --gallery 1000000 --compare 5ms --html plan.html\n  gorun -n 18 ./bench plan --check",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			p, err := f.plan()
			if err != nil {
				return err
			}
			j.run = func(context.Context, *mpi.Comm) (document, error) { return p, nil }
			if f.check {
				network := new(emulation.Network)
				j.options = append(j.options, network.Install)
				j.run = func(ctx context.Context, world *mpi.Comm) (document, error) {
					return checkPlan(ctx, world, network, p, f.each, &j.outputs)
				}
			}
			return nil
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.image, "image", "100kB", "the `SIZE` of an image")
	flags.DurationVar(&f.compare, "compare", 40*time.Millisecond, "the `TIME` in which a module compares the probe with one image")
	flags.StringVar(&f.disk, "disk", "40MB/s", "the `RATE` at which a server reads images")
	flags.IntVar(&f.gallery, "gallery", 100_000, "the `NUMBER` of stored images")
	flags.StringSliceVar(&f.links, "link", []string{"10mbit", "100mbit", "500mbit"}, "the links' `SPEEDS`")
	flags.DurationVar(&f.delay, "delay", 100*time.Microsecond, "the links' one-way `TIME`")
	flags.BoolVar(&f.check, "check", false, "check the model against real runs on emulated links, with the job's ranks as servers and modules")
	flags.DurationVar(&f.each, "time", 300*time.Millisecond, "cut the gallery of each real run down to about this `TIME`")
	return command
}

func (f *planFlags) plan() (*plan.Plan, error) {
	image, err := units.ParseBytes(f.image)
	if err != nil || image == 0 || image > maxImage {
		return nil, fmt.Errorf("--image: %q is not a size from 1 B to 100MB, such as 100kB", f.image)
	}
	disk, err := units.ParseByteRate(f.disk)
	if err != nil {
		return nil, fmt.Errorf("--disk: %w", err)
	}
	links, err := parseAll("--link", f.links, units.ParseBitRate)
	switch {
	case err != nil:
		return nil, err
	case len(links) == 0:
		return nil, errors.New("--link needs a speed, such as 100mbit")
	case f.gallery < 1 || f.gallery > maxGallery:
		return nil, fmt.Errorf("--gallery must be from 1 to %s, not %d", units.Count(maxGallery), f.gallery)
	case f.compare <= 0:
		return nil, fmt.Errorf("--compare must be over 0, not %v", f.compare)
	}
	if err := errors.Join(checkDelay(f.delay), checkBudget(f.each)); err != nil {
		return nil, err
	}
	return plan.New(plan.Inputs{Image: image, Compare: f.compare.Seconds(), Disk: disk, Gallery: f.gallery, Delay: f.delay.Seconds()}, links), nil
}

func checkPlan(ctx context.Context, world *mpi.Comm, network *emulation.Network, p *plan.Plan, each time.Duration, out *outputs) (document, error) {
	if world.Size() < checkRanks {
		return nil, refuse(world, fmt.Errorf("--check needs %d ranks or more, as servers and modules: gorun -n 18 ./bench plan --check", checkRanks))
	}
	if err := checkOneHost(world); err != nil {
		return nil, refuse(world, err)
	}
	checks, seconds := p.PlanChecks(world.Size(), each), 0.0
	for _, check := range checks {
		seconds += check.Predicted
	}
	if seconds > maxChecks.Seconds() {
		return nil, refuse(world, fmt.Errorf("the real runs would take %s, and the limit is %s: use fewer ranks or links, or a shorter --time",
			units.Seconds(seconds), units.Seconds(maxChecks.Seconds())))
	}
	progress := out.newProgress(world.Rank(), len(checks))
	defer progress.close()
	for done, check := range checks {
		progress.show(done, fmt.Sprintf("%s, %s, %s", check.Layout, check.Design, units.BitRate(check.Link)))
		if err := p.Run(ctx, world, network, check); err != nil {
			return nil, err
		}
	}
	return p, nil
}
