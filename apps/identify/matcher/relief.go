package matcher

import (
	"slices"

	"github.com/tutti-mpi/tutti/apps/identify/ridges"
)

// A relief is a print unpacked for sampling: 1 on ridges, -1 in valleys and 0 off the finger.
type relief struct {
	width, height int
	pix           []int8
}

var pixelsOf = func() (pixels [256][8]int8) {
	for b := range pixels {
		for i := range pixels[b] {
			pixels[b][i] = int8(2*(b>>i&1) - 1)
		}
	}
	return pixels
}()

func (r *relief) unpack(p *ridges.Print) {
	r.width, r.height = p.Width, p.Height
	r.pix = slices.Grow(r.pix[:0], p.Width*p.Height)[:p.Width*p.Height]
	clear(r.pix)
	columns := p.Width / ridges.CellSide
	for y := range p.Height {
		row, cells := r.pix[y*p.Width:], p.Cells[y/ridges.CellSide*columns:]
		for x, eight := range p.Bits[y*columns:][:columns] {
			if cells[x].Clarity > 0 {
				*(*[8]int8)(row[8*x:]) = pixelsOf[eight]
			}
		}
	}
}

func (r *relief) covers(at point) bool {
	return at.x > 0 && at.y > 0 && at.x < float32(r.width) && at.y < float32(r.height)
}

// sample sets line[i] to the relief at start + i·step, interpolated in fixed point.
// It leaves what falls outside as it is.
func (r *relief) sample(line *[spacing]float32, start, step point) {
	const bits, one = 12, 1 << 12
	x, y, dx, dy := int(start.x*one), int(start.y*one), int(step.x*one), int(step.y*one)
	pix, width, height := r.pix, r.width, r.height
	for i := range line {
		if column, row := x>>bits, y>>bits; uint(column) < uint(width-1) && uint(row) < uint(height-1) {
			at, fx, fy := row*width+column, x&(one-1), y&(one-1)
			a, b, c, d := int(pix[at]), int(pix[at+1]), int(pix[at+width]), int(pix[at+width+1])
			upper, lower := a<<bits+fx*(b-a), c<<bits+fx*(d-c)
			line[i] = float32(upper<<bits+fy*(lower-upper)) * (1.0 / one / one)
		}
		x, y = x+dx, y+dy
	}
}
