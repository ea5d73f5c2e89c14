package report

import (
	"math"
	"sort"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
)

// apply styles an axis whose range is that of the data.
func (a Axis) apply(axis *plot.Axis, mostTicks int) {
	ticks := a.ticks(axis.Min, axis.Max, mostTicks)
	axis.Min, axis.Max = min(axis.Min, ticks[0].Value)/1.1, max(axis.Max, ticks[len(ticks)-1].Value)*1.1
	axis.Scale, axis.Tick.Marker = plot.LogScale{}, plot.ConstantTicks(ticks)
	axis.Label.Text, axis.Padding = a.Label, 0
	face := font.Font{Typeface: "Liberation", Variant: "Sans", Size: 9}
	axis.Label.TextStyle.Font, axis.Tick.Label.Font = face, face
	axis.Label.TextStyle.Color, axis.Tick.Label.Color = ink, ink
	axis.Color, axis.Tick.Color, axis.Tick.Length = grey, grey, 3
}

// ticks returns at most so many round values of the range, evenly spaced. It widens a range that is too
// narrow to hold two.
func (a Axis) ticks(lo, hi float64, most int) (ticks []plot.Tick) {
	// A ladder's rungs repeat in every power of its base.
	base, rungs := 10.0, []float64{1}
	switch {
	case a.Binary:
		base = 2
	case hi < 50*lo:
		rungs = []float64{1, 2, 5}
	}
	var values []float64
	for power := math.Floor(math.Log(lo/5) / math.Log(base)); math.Pow(base, power) < 5*hi; power++ {
		for _, rung := range rungs {
			values = append(values, rung*math.Pow(base, power))
		}
	}
	const slack = 1 + 1e-9
	first, end := sort.SearchFloat64s(values, lo/slack), sort.SearchFloat64s(values, hi*slack)
	if end-first < 2 {
		first, end = max(first-1, 0), min(end+1, len(values))
	}
	for i := first; i < end; i += (end - first + most - 1) / most {
		ticks = append(ticks, plot.Tick{Value: values[i], Label: a.Format(values[i])})
	}
	return ticks
}
