// Nas runs three kernels of the NAS Parallel Benchmarks (Bailey et al., NASA report RNR-94-007)
// on any number of ranks, and checks them against the results published with NPB 3.4.
// The results are the same, bit for bit, on every number of ranks.
//
//	gorun -n 8 ./apps/nas ep|is|cg S|W|A
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tutti-mpi/tutti/collectives"
	"github.com/tutti-mpi/tutti/mpi"
)

const usage = `usage: nas KERNEL CLASS
  KERNEL  ep (random Gaussian pairs), is (integer sort) or cg (conjugate gradient)
  CLASS   S, W or A, from small to large`

// A problem is one kernel at one size.
type problem interface {
	solve(ctx context.Context, c *mpi.Comm) (result, error)
}

var problems = map[string]problem{
	"EP S": ep{log2Pairs: 24, sx: -3247.834652034740, sy: -6958.407078382297},
	"EP W": ep{log2Pairs: 25, sx: -2863.319731645753, sy: -6320.053679109499},
	"EP A": ep{log2Pairs: 28},
	"IS S": is{keys: 1 << 16, maxKey: 1 << 11, probes: [probes]probe{
		{48427, 0, 1}, {17148, 18, 1}, {23627, 346, 1}, {62548, 64917, -1}, {4431, 65463, -1},
	}},
	"IS W": is{keys: 1 << 20, maxKey: 1 << 16, probes: [probes]probe{
		{357773, 1249 - 2, 1}, {934767, 11698 - 2, 1}, {875723, 1039987, -1}, {898999, 1043896, -1}, {404505, 1048018, -1},
	}},
	"IS A": is{keys: 1 << 23, maxKey: 1 << 19, probes: [probes]probe{
		{2112377, 104 - 1, 1}, {662041, 17523 - 1, 1}, {5336171, 123928 - 1, 1}, {3642833, 8288932 + 1, -1}, {4250760, 8388264 + 1, -1},
	}},
	"CG S": cg{n: 1400, nonzeros: 7, shift: 10, zeta: 8.5971775078648},
	"CG W": cg{n: 7000, nonzeros: 8, shift: 12, zeta: 10.362595087124},
	"CG A": cg{n: 14000, nonzeros: 11, shift: 20},
}

type result struct {
	lines     []string
	elapsed   time.Duration
	unchecked bool     // there is no published value to check against
	faults    []string // where it differs from the published values
}

func main() {
	mpi.Main(func(ctx context.Context, world *mpi.Comm) error { return run(ctx, world, os.Args[1:], os.Stdout) })
}

func run(ctx context.Context, world *mpi.Comm, args []string, out io.Writer) error {
	if world.Rank() != 0 {
		out = io.Discard
	}
	if slices.Contains(args, "-h") || slices.Contains(args, "--help") {
		_, err := fmt.Fprintln(out, usage)
		return err
	}
	name := strings.ToUpper(strings.Join(args, " "))
	if problems[name] == nil {
		return fmt.Errorf("there is no benchmark %q\n%s", strings.Join(args, " "), usage)
	}
	r, err := problems[name].solve(ctx, world)
	if err != nil || world.Rank() != 0 {
		return err
	}
	if _, err := fmt.Fprintf(out, "NAS %s, ranks: %d, time: %.3f s\n", name, world.Size(), r.elapsed.Seconds()); err != nil {
		return err
	}
	return r.report(out)
}

// compare records a value beside its published one, which is 0 if there is none.
func (r *result) compare(name string, value, published, tolerance float64) {
	r.lines = append(r.lines, fmt.Sprintf("%s = %.13f", name, value))
	if published == 0 {
		r.unchecked = true
	} else if within := math.Abs(value/published-1) <= tolerance; !within {
		r.faults = append(r.faults, fmt.Sprintf("%s should be %.13f", name, published))
	}
}

func (r *result) report(w io.Writer) error {
	verdict := "verified"
	var err error
	if len(r.faults) > 0 {
		verdict, err = "FAILED", errors.New("wrong result: "+strings.Join(r.faults, "; "))
	} else if r.unchecked {
		verdict = "unverified: this program has no published value for the class"
	}
	_, writing := fmt.Fprintf(w, "%s\n%s\n", strings.Join(r.lines, "\n"), verdict)
	return errors.Join(err, writing)
}

// startClock returns the time once every rank is ready.
func startClock(ctx context.Context, c *mpi.Comm) (time.Time, error) {
	err := collectives.Barrier(ctx, c)
	return time.Now(), err
}
