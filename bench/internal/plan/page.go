package plan

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/tutti-mpi/tutti/bench/internal/report"
	"github.com/tutti-mpi/tutti/bench/internal/units"
)

// Page shows the plan.
func (p *Plan) Page() report.Page {
	in := p.Inputs
	page := report.Page{
		Title: "How many optical modules can a server keep busy?",
		Facts: []report.Fact{
			{Name: "Gallery", Value: fmt.Sprintf("%s images of %s", units.Count(in.Gallery), units.Bytes(float64(in.Image)))},
			{Name: "Hardware", Value: fmt.Sprintf("%s for one compare; disks of %s; links with a delay of %s",
				units.Seconds(in.Compare), units.ByteRate(in.Disk), units.Seconds(in.Delay))},
			{Name: "Design ship", Value: "the server sends every stored image to a module"},
			{Name: "Design slice", Value: "each module keeps its slice of the gallery"},
		},
		Warning:  "All figures are predicted by a model. To check it against real runs: gorun -n 18 ./bench plan --check",
		Sections: []report.Section{p.oneServer(), p.curves(), p.twoServers(), p.checks()},
	}
	if len(p.Checks) > 0 {
		most := slices.MaxFunc(p.Checks, func(a, b Check) int { return a.Modules - b.Modules }).Modules
		page.Warning = fmt.Sprintf("Only the last table is measured, on emulated links, with small galleries and up to %d modules. All else is predicted.", most)
	}
	if p.worstDeviation() > tolerance {
		page.Notes = []string{fmt.Sprintf("The model is more than %.0f %% from a real run. It leaves out the CPUs' time, which counts when this "+
			"host is busy, links are very fast or images very small.", 100*tolerance)}
	}
	return page
}

// worstDeviation returns how far the model is from the run that it fits least.
func (p *Plan) worstDeviation() (worst float64) {
	for _, c := range p.Checks {
		worst = max(worst, math.Abs(c.deviation()))
	}
	return worst
}

func (o Outlook) row() []string {
	busy, enough := "all", units.Count(o.Enough.Modules)
	if o.Design == Ship {
		busy = units.Number(o.KeptBusy)
	}
	if o.StillGains {
		enough = "over " + enough
	}
	return []string{string(o.Design), units.BitRate(o.Link), string(o.Bottleneck), busy, enough, units.Seconds(o.Enough.Seconds), units.Number(o.Enough.PerHour)}
}

var outlookHead = []string{"Design", "Link", "Bottleneck", "Kept busy", "Enough modules", "Search time", "Searches an hour"}

func (p *Plan) oneServer() report.Section {
	table := report.Table{Head: outlookHead, Labels: 3}
	for _, o := range p.Outlooks {
		if o.Layout == Single {
			table.Add(o.row()...)
		}
	}
	return report.Section{Title: "One server (predicted)", Table: table,
		Text: "With enough modules a search is within 5 % of its best time, so more do not help. The plan ends at 10,000."}
}

func (p *Plan) twoServers() report.Section {
	table := report.Table{Head: append([]string{"Layout"}, outlookHead...), Labels: 4}
	charts := newCharts()
	for _, o := range p.Outlooks {
		if o.Layout != Single {
			table.Add(append([]string{string(o.Layout)}, o.row()...)...)
		}
		p.draw(&charts, fmt.Sprintf("Design %s, %s", o.Design, units.BitRate(o.Link)), string(o.Layout), o)
	}
	return report.Section{Title: "A second server (predicted)", Table: table, Charts: charts,
		Text: "Each has half of the modules. A mirror answers other searches; a shard takes half of each search."}
}

func (p *Plan) curves() report.Section {
	table, charts := report.Table{Head: []string{"Modules"}}, newCharts()
	for _, modules := range listed {
		table.Add(units.Count(modules))
	}
	for _, o := range p.Outlooks {
		if o.Layout != Single {
			continue
		}
		p.draw(&charts, "Design "+string(o.Design), units.BitRate(o.Link), o)
		table.Head = append(table.Head, fmt.Sprint(o.Design, " ", units.BitRate(o.Link)))
		for i, modules := range listed {
			table.Rows[i] = append(table.Rows[i], units.Seconds(model{p.Inputs, o.System}.point(modules).Seconds))
		}
	}
	return report.Section{Title: "Search time (predicted)", Text: "One search with one server.", Table: table, Charts: charts}
}

func newCharts() report.Charts {
	return report.Charts{
		X: report.Axis{Label: "modules", Format: func(x float64) string { return units.Count(int(math.Round(x))) }},
		Y: report.Axis{Label: "search time", Format: func(x float64) string { return units.Short(x) + " s" }},
	}
}

// draw adds a system's curve, which is dashed beyond the module counts that have been run.
func (p *Plan) draw(charts *report.Charts, title, name string, o Outlook) {
	checked := 0
	for _, c := range p.Checks {
		if c.System == o.System {
			checked = max(checked, c.Modules)
		}
	}
	points := o.Curve
	if checked > 0 {
		points = append(slices.Clone(points), model{p.Inputs, o.System}.point(checked))
	}
	for _, point := range points {
		if point.Modules <= checked || checked == 0 {
			charts.Add(title, report.Style{Name: name, Smooth: true}, float64(point.Modules), point.Seconds)
		}
		if point.Modules >= checked && checked > 0 {
			charts.Add(title, report.Style{Name: name, Dashed: "beyond the real runs"}, float64(point.Modules), point.Seconds)
		}
	}
	if !o.StillGains {
		charts.Add(title, report.Style{Name: name, Marks: "enough modules"}, float64(o.Enough.Modules), o.Enough.Seconds)
	}
}

func (p *Plan) checks() report.Section {
	table := report.Table{Head: []string{"Layout", "Design", "Emulated link", "Modules", "Gallery", "Predicted", "Measured", "Error"}, Labels: 3}
	for _, c := range p.Checks {
		table.Add(string(c.Layout), string(c.Design), units.BitRate(c.Link), units.Count(c.Modules), units.Count(c.Gallery),
			units.Seconds(c.Predicted), units.Seconds(c.Measured), fmt.Sprintf("%+.1f %%", 100*c.deviation()))
	}
	return report.Section{Title: "Real runs (measured)", Table: table,
		Text: fmt.Sprintf("Real messages, with simulated disks and compares. The model's largest error is %.1f %%.", 100*p.worstDeviation())}
}

// Records returns the curves, and then the real runs, as the rows of a CSV file.
func (p *Plan) Records() [][]string {
	records := [][]string{{"basis", "layout", "design", "link_bits_per_second", "modules", "gallery", "search_seconds", "bottleneck"}}
	add := func(basis string, s System, modules, gallery int, seconds float64, bottleneck Bottleneck) {
		figures := report.Fields(s.Link, seconds)
		records = append(records, []string{basis, string(s.Layout), string(s.Design), figures[0],
			strconv.Itoa(modules), strconv.Itoa(gallery), figures[1], string(bottleneck)})
	}
	for _, o := range p.Outlooks {
		for _, point := range o.Curve {
			add("predicted", o.System, point.Modules, p.Inputs.Gallery, point.Seconds, point.Bottleneck)
		}
	}
	for _, c := range p.Checks {
		add("measured", c.System, c.Modules, c.Gallery, c.Measured, "")
	}
	return records
}
