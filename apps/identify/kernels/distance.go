package kernels

import "math"

// A Code is a string of 128 bits.
type Code [16]byte

// Lanes holds one distance for each of 64 queries.
type Lanes [64]uint8

// A Table says, for each byte of a code and each of its values, what that adds to
// the code's distance from each query.
type Table [len(Code{})][256]Lanes

// Nearest says, for each query, which code is nearest (the last of equals) and how near.
type Nearest struct{ Index, Distance Lanes }

// Distances sets out[i] to the distances of codes[i] from the queries, or 255 if greater.
// It panics unless there are 1 to 256 codes.
func Distances(out []Lanes, nearest *Nearest, table *Table, codes []Code) {
	if len(codes) < 1 || len(codes) > min(len(out), 256) {
		panic("kernels: no codes, or too many")
	}
	distances(out, nearest, table, codes)
}

func distancesGo(out []Lanes, nearest *Nearest, table *Table, codes []Code) {
	for i, code := range codes {
		var sums [len(Lanes{})]uint16
		for position, value := range code {
			for lane, distance := range &table[position][value] {
				sums[lane] += uint16(distance)
			}
		}
		for lane, sum := range &sums {
			out[i][lane] = uint8(min(sum, math.MaxUint8))
			if i == 0 || out[i][lane] <= nearest.Distance[lane] {
				nearest.Index[lane], nearest.Distance[lane] = uint8(i), out[i][lane]
			}
		}
	}
}
