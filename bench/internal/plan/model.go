// Package plan predicts how long a search of a gallery takes on so many optical modules, and checks the
// prediction against real runs.
package plan

import (
	"math/bits"

	"github.com/tutti-mpi/tutti/mpi/engine/emulation"
)

// Inputs are what is the same in all the systems that a plan weighs. Times are in seconds.
type Inputs struct {
	Image   int     `json:"image_bytes"`
	Compare float64 `json:"compare_seconds"` // of the probe with one image, on one module
	Disk    float64 `json:"disk_bytes_per_second"`
	Gallery int     `json:"gallery"`
	Delay   float64 `json:"delay_seconds"`
}

// A Design says where the stored images are when a search starts.
type Design string

// The designs.
const (
	Ship  Design = "ship"  // on the server's disk, from which it sends each to a module
	Slice Design = "slice" // in the modules, each of which keeps its slice
)

// A Layout says which servers there are. Each has a disk, a link and an equal share of the modules.
type Layout string

// The layouts.
const (
	Single Layout = "one server"
	Mirror Layout = "mirror"     // two with the whole gallery, which answer different searches at once
	Shards Layout = "two shards" // two with half of it each, which share every search
)

// Servers returns how many a layout has.
func (l Layout) Servers() int {
	if l == Single {
		return 1
	}
	return 2
}

// A System is one way to build the network, but for the number of its modules.
type System struct {
	Design Design  `json:"design"`
	Layout Layout  `json:"layout"`
	Link   float64 `json:"link_bits_per_second"`
}

// A Bottleneck is what takes the largest part of a search's time.
type Bottleneck string

// The bottlenecks.
const (
	Modules   Bottleneck = "modules"
	Link      Bottleneck = "server's link"
	Disk      Bottleneck = "server's disk"
	Broadcast Bottleneck = "probe's broadcast"
)

const (
	// Images travel in messages short enough to leave without asking the receiver.
	longestMessage = 64 << 10
	messageHeader  = 32
	answerSize     = 8
)

// A model is a System with its Inputs.
type model struct {
	Inputs
	System
}

// onWire returns the time for which so many bytes occupy the sender's link.
func (m model) onWire(bytes int) float64 {
	wire := bytes / longestMessage * emulation.WireBytes(messageHeader+longestMessage)
	if rest := bytes % longestMessage; rest > 0 {
		wire += emulation.WireBytes(messageHeader + rest)
	}
	return float64(wire) * 8 / m.Link
}

// supply returns the time between the images that one server can ship, and what sets it.
func (m model) supply() (float64, Bottleneck) {
	if read := float64(m.Image) / m.Disk; read > m.onWire(m.Image) {
		return read, Disk
	}
	return m.onWire(m.Image), Link
}

// search returns the time of one search, on a number of modules that the servers can share equally.
func (m model) search(modules int) (float64, Bottleneck) {
	if m.Layout != Shards {
		return m.onServer(modules/m.Layout.Servers(), m.Gallery)
	}
	// The first server passes the probe on before it starts, and hears the second's answer last.
	seconds, bottleneck := m.onServer(modules/2, ceilDiv(m.Gallery, 2))
	return m.onWire(m.Image) + seconds + m.onWire(answerSize) + 2*m.Delay, bottleneck
}

// onServer returns the time that one server and its modules take. The probe goes down a binomial tree, in
// which those that have it double each round, and the best score comes back up the same tree.
func (m model) onServer(modules, gallery int) (float64, Bottleneck) {
	rounds, depth := float64(bits.Len(uint(modules))), float64(bits.Len(uint(modules+1))-1)
	tree := rounds*m.onWire(m.Image) + depth*(2*m.Delay+m.onWire(answerSize))
	work, bottleneck := float64(ceilDiv(gallery, modules))*m.Compare, Modules
	if m.Design == Ship {
		work, bottleneck = m.pipeline(modules, gallery)
	}
	if tree > work {
		bottleneck = Broadcast
	}
	return tree + work, bottleneck
}

// pipeline returns the time in which the disk, the link and the modules, all at once, get through a gallery
// that is dealt round. It ends with the last image, at a module that either has waited for it or has
// been busy since its first.
func (m model) pipeline(modules, gallery int) (float64, Bottleneck) {
	interval, supplier := m.supply()
	first := float64(m.Image)/m.Disk + m.onWire(m.Image)
	starved := float64(gallery-1)*interval + m.Compare
	busy := float64((gallery-1)%modules)*interval + float64(ceilDiv(gallery, modules))*m.Compare
	if m.Compare > float64(gallery)*interval || busy > starved {
		supplier = Modules
	}
	return first + max(starved, busy), supplier
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
