package main

import (
	"maps"
	"math"
	"math/bits"
	"slices"
)

const rcond = 0.1

// A sparse vector lists its entries that are not zero.
type sparse struct {
	at     []int32
	values []float64
}

func (v *sparse) add(at int, value float64) {
	v.at, v.values = append(v.at, int32(at)), append(v.values, value)
}

func (v *sparse) dot(dense []float64) (sum float64) {
	values := v.values[:len(v.at)]
	for k, at := range v.at {
		sum += values[k] * dense[at]
	}
	return sum
}

// makeRows returns the rows [first, end) of A = Σ rcond^(i/n)·vᵢvᵢᵀ + (rcond − shift)·I.
// Every rank draws all the vᵢ, which costs less than sending them.
func (p cg) makeRows(first, end int) []sparse {
	sums := make([]map[int32]float64, end-first)
	for i := range sums {
		sums[i] = map[int32]float64{int32(first + i): rcond - p.shift}
	}
	source := random(314159265).skip(1)
	for i := range p.n {
		v, weight := p.drawVector(&source, i), math.Pow(rcond, float64(i)/float64(p.n))
		for j, row := range v.at {
			if mine := int(row) - first; 0 <= mine && mine < len(sums) {
				for k, col := range v.at {
					sums[mine][col] += weight * v.values[j] * v.values[k]
				}
			}
		}
	}
	rows := make([]sparse, len(sums))
	for i, row := range sums {
		for _, col := range slices.Sorted(maps.Keys(row)) {
			rows[i].add(int(col), row[col])
		}
	}
	return rows
}

// drawVector returns vᵢ: random entries at random places, and ½ at place i.
func (p cg) drawVector(source *random, i int) (v sparse) {
	span := 1 << bits.Len(uint(p.n-1))
	for len(v.at) < p.nonzeros {
		value, at := source.next(), int(float64(span)*source.next())
		if at < p.n && !slices.Contains(v.at, int32(at)) {
			v.add(at, value)
		}
	}
	if k := slices.Index(v.at, int32(i)); k >= 0 {
		v.values[k] = 0.5
	} else {
		v.add(i, 0.5)
	}
	return v
}
