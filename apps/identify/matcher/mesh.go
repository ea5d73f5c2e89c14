package matcher

import (
	"image"

	"github.com/tutti-mpi/tutti/apps/identify/optical"
	"github.com/tutti-mpi/tutti/apps/identify/raster"
	"github.com/tutti-mpi/tutti/apps/identify/ridges"
)

// margin surrounds the probe, so that a patch may be centred on its very edge.
const margin = optical.PatchSide / 2

// spacing is the distance between nodes, in pixels. Patches overlap by half.
const spacing = 16

// A mesh is a grid laid over the probe and its margin. Each node knows its place on
// the other print, and the nodes inside the probe are the centres of patches.
type mesh struct {
	columns, rows int
	places        []point
}

func newMesh(p *ridges.Print) mesh {
	m := mesh{columns: p.Width/spacing + 4, rows: p.Height/spacing + 4}
	m.places = make([]point, m.columns*m.rows)
	return m
}

// home returns a node's place on the probe.
func (m *mesh) home(node int) image.Point {
	return image.Pt(node%m.columns-1, node/m.columns-1).Mul(spacing)
}

func (m *mesh) follow(w *warp) {
	for node := range m.places {
		home := m.home(node)
		m.places[node] = w.apply(point{float32(home.X) - 0.5, float32(home.Y) - 0.5})
	}
}

// render draws the other print as the probe would see it, within the probe's margin.
func (m *mesh) render(view raster.Image, other *raster.Image) {
	clear(view.Pix)
	const step = 1.0 / spacing
	inside := func(at point) bool {
		return at.x > 0 && at.y > 0 && at.x < float32(other.Width) && at.y < float32(other.Height)
	}
	for node := range len(m.places) - m.columns {
		if node%m.columns == m.columns-1 {
			continue
		}
		a, b, c, d := m.places[node], m.places[node+1], m.places[node+m.columns], m.places[node+m.columns+1]
		if !inside(a) && !inside(b) && !inside(c) && !inside(d) {
			continue
		}
		corner := m.home(node).Add(image.Pt(margin, margin))
		for y := range spacing {
			down := (float32(y) + 0.5) * step
			left, right := a.plus(c.minus(a).scaled(down)), b.plus(d.minus(b).scaled(down))
			stride := right.minus(left).scaled(step)
			at, row := left.plus(stride.scaled(0.5)), view.Row(corner.Y + y)[corner.X:][:spacing]
			for x := range row {
				row[x], at = other.Sample(at.x, at.y), at.plus(stride)
			}
		}
	}
}

// A pull is what one patch's correlation asks of its node.
type pull struct {
	node          int
	shift, normal point // on the probe
	weight        float32
}

// bend moves the nodes as far towards their pulls as a taut sheet allows. A pull
// counts fully across the ridges, and little along them, where they look the same
// at any shift.
func (m *mesh) bend(pulls []pull, turn point) {
	const tension, slide, sweeps = 0.125, 0.2, 8
	shifts, at := make([]point, len(m.places)), make([]pull, len(m.places))
	for _, p := range pulls {
		at[p.node] = p
	}
	for range sweeps {
		for row := range m.rows {
			for column := range m.columns {
				node := row*m.columns + column
				mean := shifts[node-min(column, 1)].plus(shifts[node+min(m.columns-1-column, 1)]).
					plus(shifts[node-min(row, 1)*m.columns]).plus(shifts[node+min(m.rows-1-row, 1)*m.columns]).scaled(0.25)
				p := &at[node]
				across, along := p.weight/(p.weight+tension), slide*p.weight/(slide*p.weight+tension)
				gap := p.shift.minus(mean)
				shifts[node] = mean.plus(gap.scaled(along)).plus(p.normal.scaled((across - along) * gap.dot(p.normal)))
			}
		}
	}
	for node, shift := range shifts {
		m.places[node] = m.places[node].plus(shift.times(turn))
	}
}

// paint draws a print's ridges as 1, its valleys as -1 and the rest as 0, with its
// top left at (offset, offset).
func paint(m raster.Image, p *ridges.Print, offset int) {
	clear(m.Pix)
	columns := p.Width / ridges.CellSide
	for y := range p.Height {
		row, cells := m.Row(y + offset)[offset:], p.Cells[y/ridges.CellSide*columns:]
		for x, eight := range p.Bits[y*columns:][:columns] {
			if cells[x].Clarity > 0 {
				*(*[8]float32)(row[8*x:]) = pixelsOf[eight]
			}
		}
	}
}

var pixelsOf = func() (pixels [256][8]float32) {
	for b := range pixels {
		for i := range pixels[b] {
			pixels[b][i] = float32(2*(b>>i&1) - 1)
		}
	}
	return pixels
}()
