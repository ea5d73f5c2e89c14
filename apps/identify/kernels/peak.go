package kernels

import "math"

// A Surface is a small grid of heights.
type Surface = [256]float32

// Peak returns the greatest sign·heights[i] - tolls[i], less its last 8 bits, and its i (the
// last of equals). If none is positive, it returns zeros.
func Peak(heights, tolls *Surface, sign float32) (height float32, index int) {
	key := peakKey(heights, tolls, sign)
	return math.Float32frombits(uint32(key) &^ math.MaxUint8), int(key & math.MaxUint8)
}

// peakKeyGo puts each index in the low bits of its height: positive floats compare as integers.
func peakKeyGo(heights, tolls *Surface, sign float32) (key int32) {
	for i, height := range heights {
		key = max(key, int32(math.Float32bits(float32(sign*height)-tolls[i]))&^math.MaxUint8|int32(i))
	}
	return key
}
