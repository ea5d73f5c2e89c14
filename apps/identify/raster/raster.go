// Package raster is arithmetic on images of float32 pixels.
package raster

import (
	"image"
	"math"

	"github.com/tutti-mpi/tutti/apps/identify/kernels"
)

// An Image holds Width × Height values, row by row.
type Image struct {
	Width, Height int
	Pix           []float32
}

// New returns an image of zeros.
func New(width, height int) Image {
	return Image{Width: width, Height: height, Pix: make([]float32, width*height)}
}

// Of returns the image whose pixel at (x, y) is value(x, y).
func Of(width, height int, value func(x, y int) float32) Image {
	m := New(width, height)
	for y := range height {
		for x := range width {
			m.Pix[y*width+x] = value(x, y)
		}
	}
	return m
}

// FromGray returns the grey levels of gray, from 0 to 255.
func FromGray(gray *image.Gray) Image {
	m := New(gray.Rect.Dx(), gray.Rect.Dy())
	for y := range m.Height {
		row := m.Row(y)
		for x, level := range gray.Pix[y*gray.Stride:][:len(row)] {
			row[x] = float32(level)
		}
	}
	return m
}

// Row returns the pixels of row y, which it shares with m.
func (m Image) Row(y int) []float32 { return m.Pix[y*m.Width:][:m.Width] }

// At returns the pixel at (x, y), or the nearest one if that is outside.
func (m Image) At(x, y int) float32 {
	return m.Pix[min(max(y, 0), m.Height-1)*m.Width+min(max(x, 0), m.Width-1)]
}

// Sample interpolates between the four pixels around (x, y). It is 0 outside them.
func (m *Image) Sample(x, y float32) float32 {
	column, row := int(x), int(y)
	if x < 0 || y < 0 || column >= m.Width-1 || row >= m.Height-1 {
		return 0
	}
	fx, fy := x-float32(column), y-float32(row)
	p := m.Pix[row*m.Width+column:]
	upper, lower := p[0]+fx*(p[1]-p[0]), p[m.Width]+fx*(p[m.Width+1]-p[m.Width])
	return upper + fy*(lower-upper)
}

// Times returns the product of m and other, pixel by pixel.
func (m Image) Times(other Image) Image {
	product := New(m.Width, m.Height)
	for i, value := range m.Pix {
		product.Pix[i] = value * other.Pix[i]
	}
	return product
}

// Padded returns m inside a border of zeros.
func (m Image) Padded(border int) Image {
	padded := New(m.Width+2*border, m.Height+2*border)
	for y := range m.Height {
		copy(padded.Row(y + border)[border:], m.Row(y))
	}
	return padded
}

// Blur convolves m with a Gaussian, continuing the image by its edge pixels.
func (m Image) Blur(sigma float64) Image {
	radius := int(math.Ceil(2.5 * sigma))
	weights := make([]float32, 2*radius+1)
	for i := range weights {
		weights[i] = float32(Gaussian(float64(i-radius), sigma))
	}
	normalise(weights)
	tall, line := New(m.Width, m.Height+2*radius), make([]float32, m.Width+2*radius)
	for y := range tall.Height {
		row := m.Row(min(max(y-radius, 0), m.Height-1))
		copy(line[radius:], row)
		for i := range radius {
			line[i], line[len(line)-1-i] = row[0], row[m.Width-1]
		}
		mixRows(tall.Row(y), weights, line, 1)
	}
	blurred := New(m.Width, m.Height)
	mixRows(blurred.Pix, weights, tall.Pix, m.Width)
	return blurred
}

// WeightedBlur is Blur where each pixel counts as much as its weight. Far from
// any weight it tends to fallback.
func (m Image) WeightedBlur(weights Image, sigma float64, fallback float32) Image {
	const slight = 1e-4
	sums, totals := m.Times(weights).Blur(sigma), weights.Blur(sigma)
	for i, total := range totals.Pix {
		sums.Pix[i] = (sums.Pix[i] + slight*fallback) / (total + slight)
	}
	return sums
}

// Gaussian is the bell curve of height 1.
func Gaussian(x, sigma float64) float64 { return math.Exp(-x * x / (2 * sigma * sigma)) }

// mixRows sets dst to the weighted sum of the rows of src that start stride apart.
func mixRows(dst, weights, src []float32, stride int) {
	rows := kernels.Matrix{Data: src, Rows: len(weights), Cols: len(dst), Stride: stride}
	kernels.Mul(kernels.Dense(dst, len(dst)), kernels.Dense(weights, len(weights)), rows)
}

func normalise(weights []float32) {
	var total float32
	for _, weight := range weights {
		total += weight
	}
	for i := range weights {
		weights[i] /= total
	}
}
