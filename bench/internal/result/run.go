// Package result holds what a run of bench has found, as it is saved, compared and shown.
package result

import (
	"fmt"
	"time"

	"github.com/tutti-mpi/tutti/bench/internal/units"
)

// What a saved run starts with. The version goes up when a field changes its meaning.
const (
	Format  = "tutti-bench"
	Version = 1
)

// A Run is the results of one command.
type Run struct {
	Format  string    `json:"format"`
	Version int       `json:"version"`
	Started time.Time `json:"started"`
	Command string    `json:"command"`
	Machine Machine   `json:"machine"`
	Timings []Timing  `json:"timings"`
	Scaling []Scaling `json:"scaling,omitempty"`
	Links   []Link    `json:"links,omitempty"`
	Notes   []string  `json:"notes,omitempty"`
}

// A Machine is where a run was made. Its CPUs and system are those of rank 0.
type Machine struct {
	Ranks  int    `json:"ranks"`
	Hosts  int    `json:"hosts"`
	CPUs   int    `json:"cpus"`
	System string `json:"system"`
}

func (m Machine) String() string {
	return fmt.Sprintf("%s on %s; %s, %s", plural(m.Ranks, "rank"), plural(m.Hosts, "host"), plural(m.CPUs, "CPU"), m.System)
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return units.Count(n) + " " + noun
}

// A Network is what joined the ranks. The zero Network is the real one.
type Network struct {
	Emulated bool    `json:"emulated"`
	Rate     float64 `json:"bits_per_second,omitempty"` // zero for no limit
	Delay    float64 `json:"delay_us,omitempty"`
	Burst    int     `json:"burst_bytes,omitempty"`
}

func (n Network) String() string {
	if !n.Emulated {
		return "real"
	}
	name := "emulated"
	if n.Rate > 0 {
		name += " " + units.BitRate(n.Rate)
	}
	if n.Delay > 0 {
		name += ", delay " + units.Seconds(n.Delay/1e6)
	}
	return name
}

// A Key says what was timed.
type Key struct {
	Network Network `json:"network"`
	Case    string  `json:"case"`
	Ranks   int     `json:"ranks"`
	Bytes   int     `json:"bytes"` // zero for a case with no size
}

// A Timing is that of one operation. The first three times are of single calls, and the rest comes
// from calls made back to back.
type Timing struct {
	Key
	Samples   int     `json:"samples"`
	Median    float64 `json:"median_us"`
	P99       float64 `json:"p99_us"`
	Worst     float64 `json:"worst_us"`
	Mean      float64 `json:"mean_us"`
	Bandwidth float64 `json:"bytes_per_second"`
	Rate      float64 `json:"per_second"`
}

// A Scaling compares a job's median time on some ranks with that on one.
type Scaling struct {
	Key
	Median     float64 `json:"median_us"`
	SpeedUp    float64 `json:"speed_up"`
	Efficiency float64 `json:"efficiency"`
	Serial     float64 `json:"serial_fraction"` // zero on one rank
}

// Scale returns how t compares with the same job on one rank. The serial fraction is Karp and Flatt's:
// the one with which Amdahl's law gives this speed-up.
func Scale(one, t Timing) Scaling {
	ranks := float64(t.Ranks)
	s := Scaling{Key: t.Key, Median: t.Median, SpeedUp: one.Median / t.Median}
	s.Efficiency = s.SpeedUp / ranks
	if t.Ranks > 1 {
		s.Serial = (1/s.SpeedUp - 1/ranks) / (1 - 1/ranks)
	}
	return s
}

// A Link is the fitted line of the way from rank 0 to another.
type Link struct {
	Network   Network `json:"network"`
	To        int     `json:"to_rank"`
	Host      string  `json:"to_host"`
	Latency   float64 `json:"latency_us"`
	Bandwidth float64 `json:"bytes_per_second"`
}
