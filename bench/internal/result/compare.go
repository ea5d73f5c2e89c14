package result

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/tutti-mpi/tutti/bench/internal/report"
	"github.com/tutti-mpi/tutti/bench/internal/units"
)

// A Comparison sets the median times of two runs side by side.
type Comparison struct {
	Format    string   `json:"format"`
	Version   int      `json:"version"`
	Changes   []Change `json:"changes"`
	Mean      float64  `json:"mean_speed_up"` // geometric
	Unmatched int      `json:"unmatched"`     // timings that only one run has

	before, after *Run
}

// A Change is a timing that both runs have.
type Change struct {
	Key
	Before  float64 `json:"before_us"`
	After   float64 `json:"after_us"`
	SpeedUp float64 `json:"speed_up"`
}

// Compare pairs the timings of the same case, ranks and size. They must be of the same network, unless
// each run has only one: so an emulated link can be compared with a real one.
func Compare(before, after *Run) (*Comparison, error) {
	anyNetwork := len(before.networks()) == 1 && len(after.networks()) == 1
	key := func(t Timing) Key {
		if anyNetwork {
			t.Network = Network{}
		}
		return t.Key
	}
	medians := map[Key]float64{}
	for _, t := range before.Timings {
		medians[key(t)] = t.Median
	}
	c := &Comparison{Format: Format + "-comparison", Version: Version, before: before, after: after}
	var speedUps []float64
	for _, t := range after.Timings {
		if median, ok := medians[key(t)]; ok {
			c.Changes = append(c.Changes, Change{t.Key, median, t.Median, median / t.Median})
			speedUps = append(speedUps, median/t.Median)
		}
	}
	if len(c.Changes) == 0 {
		return nil, errors.New("the runs have no timing in common: make both with the same ranks, --cases, --sizes and --link")
	}
	c.Mean = stat.GeometricMean(speedUps, nil)
	c.Unmatched = len(before.Timings) + len(after.Timings) - 2*len(c.Changes)
	return c, nil
}

// Records returns the rows of a CSV file.
func (c *Comparison) Records() [][]string {
	records := [][]string{slices.Concat(keyHeader, []string{"before_us", "after_us", "speed_up"})}
	for _, change := range c.Changes {
		records = append(records, append(change.record(), report.Fields(change.Before, change.After, change.SpeedUp)...))
	}
	return records
}

// Page shows the comparison.
func (c *Comparison) Page() report.Page {
	table := report.Table{Head: []string{"Network", "Case", "Ranks", "Size", "Before µs", "After µs", "Speed-up"}, Labels: 2}
	charts := report.Charts{X: sizeAxis, Y: report.Axis{Label: "speed-up", Format: units.Short}}
	for _, change := range c.Changes {
		table.Add(change.Network.String(), change.Case, units.Count(change.Ranks), change.size(),
			units.Number(change.Before), units.Number(change.After), units.Number(change.SpeedUp))
		if change.Bytes > 0 {
			charts.Add(change.chart(), report.Style{Name: change.line()}, float64(change.Bytes), change.SpeedUp)
			charts.Add(change.chart(), report.Style{Name: "no change", Guide: true}, float64(change.Bytes), 1)
		}
	}
	page := report.Page{
		Title: "Two runs compared",
		Facts: []report.Fact{{Name: "Before", Value: c.before.summary()}, {Name: "After", Value: c.after.summary()}},
		Sections: []report.Section{{
			Title: "Median times", Charts: charts, Table: table,
			Text: fmt.Sprintf("A speed-up over 1 means that the second run is faster. The geometric mean over %s is %s.",
				plural(len(c.Changes), "timing"), units.Number(c.Mean)),
		}},
	}
	if c.Unmatched > 0 {
		page.Notes = []string{"Left out, as only one run has them: " + plural(c.Unmatched, "timing") + "."}
	}
	return page
}

func (r *Run) summary() string {
	network := plural(len(r.networks()), "network")
	if networks := r.networks(); len(networks) == 1 {
		network = "network: " + networks[0].String()
	}
	return fmt.Sprintf("%s; %s; %s", r.Started.Format(dateLayout), r.Machine, network)
}
