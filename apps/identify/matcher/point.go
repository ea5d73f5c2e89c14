package matcher

import (
	"math"

	"github.com/tutti-mpi/tutti/apps/identify/ridges"
)

// A point is a place or a step in pixels, and also the complex number x + iy.
// Go's complex64 would multiply by way of float64.
type point struct{ x, y float32 }

func placeOf(m ridges.Minutia) point { return point{float32(m.X) + 0.5, float32(m.Y) + 0.5} }

func unit(a ridges.Angle) point {
	x, y := a.Vector()
	return point{x, y}
}

func (p point) plus(q point) point     { return point{p.x + q.x, p.y + q.y} }
func (p point) minus(q point) point    { return point{p.x - q.x, p.y - q.y} }
func (p point) scaled(k float32) point { return point{k * p.x, k * p.y} }
func (p point) dot(q point) float32    { return p.x*q.x + p.y*q.y }
func (p point) squared() float32       { return p.dot(p) }
func (p point) conjugate() point       { return point{p.x, -p.y} }

// times turns p by q's angle and scales it by q's length.
func (p point) times(q point) point { return point{p.x*q.x - p.y*q.y, p.x*q.y + p.y*q.x} }

func (p point) normalised() point { return p.scaled(1 / sqrt(p.squared()+1e-12)) }

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }
