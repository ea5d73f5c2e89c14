package report

import (
	"math"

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

// ticks returns round values in the range, evenly spaced: powers of two or of ten.
// It widens a range until that holds two.
func (a Axis) ticks(lo, hi float64, most int) (ticks []plot.Tick) {
	base := 10.0
	if a.Binary {
		base = 2
	}
	const slack = 1e-9
	low, high := math.Log(lo)/math.Log(base), math.Log(hi)/math.Log(base)
	first, last := math.Ceil(low-slack), math.Floor(high+slack)
	if last <= first {
		first, last = math.Floor(low+slack), math.Ceil(high-slack)
	}
	if last == first {
		first, last = first-1, last+1
	}
	for power, step := first, math.Ceil((last-first+1)/float64(most)); power <= last; power += step {
		value := math.Pow(base, power)
		ticks = append(ticks, plot.Tick{Value: value, Label: a.Format(value)})
	}
	return ticks
}
