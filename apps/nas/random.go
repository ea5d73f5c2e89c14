package main

const (
	multiplier = 1220703125 // 5¹³
	modulus    = 1 << 46
)

// A random is the benchmarks' generator: x ← 5¹³·x mod 2⁴⁶.
type random uint64

func (x *random) next() float64 {
	*x = *x * multiplier % modulus
	return float64(int64(*x)) / modulus
}

// skip returns the generator n values on, so that each rank can start at its own part.
func (x random) skip(n int) random {
	for factor := random(multiplier); n > 0; n, factor = n/2, factor*factor {
		if n%2 == 1 {
			x *= factor
		}
	}
	return x % modulus
}
