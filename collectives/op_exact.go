package collectives

import (
	"math"
	"math/bits"
)

// The accumulator follows Neal, "Fast exact summation using small and large
// superaccumulators" (2015): a fixed-point number wide enough for any float64.
const (
	fractionBits = 52
	fractionMask = 1<<fractionBits - 1
	exponentMask = 1<<11 - 1
	unitExponent = -1074 // the accumulator counts multiples of the smallest float64

	limbBits = 32
	limbMask = 1<<limbBits - 1
	limbs    = 68 // 2098 bits for a float64, and room for 2⁶⁴ of them

	// An addition puts under 2³² into a limb, so this many fit in between carries.
	additionsPerCarry = 1 << 20

	// From this many values on, sorting them into bins by exponent repays its set-up.
	binnedFrom = 4096
)

// What an accumulator has met, beyond the finite sum.
const (
	metNaN = 1 << iota
	metPlusInf
	metMinusInf
	metValue
	metPlusSign
)

// An Accumulator adds float64 values without rounding, so its sum depends neither on their
// order nor on how they are split among ranks. The zero value is an empty sum. It holds no
// pointers: reduce a slice of them with [SumExact].
type Accumulator struct {
	limb      [limbs]int64 // the sum is Σ limb[i]·2³²ⁱ units
	additions int32        // since the last carry
	met       uint32
}

// SumExact is the Op that adds Accumulators.
func SumExact(dst, a, b []Accumulator) {
	for i := range dst {
		x, y, sum := &a[i], &b[i], &dst[i]
		for k := range sum.limb {
			sum.limb[k] = x.limb[k] + y.limb[k]
		}
		sum.met = x.met | y.met
		sum.carry()
	}
}

// Add adds the values to the sum. It is fastest on long slices.
func (s *Accumulator) Add(values ...float64) {
	if len(values) >= binnedFrom {
		s.addBinned(values)
		return
	}
	for _, v := range values {
		word := math.Float64bits(v)
		s.addRun(word>>fractionBits, word&fractionMask, 1)
	}
}

// addBinned sums the fractions of the values that share a sign and an exponent as integers.
func (s *Accumulator) addBinned(values []float64) {
	const full = 1 << 10 // values whose fractions and leading ones fit in 63 bits
	var bins [1 << 12]struct{ fractions, count uint64 }
	for _, v := range values {
		word := math.Float64bits(v)
		bin := &bins[word>>fractionBits]
		bin.fractions += word & fractionMask
		if bin.count++; bin.count == full {
			s.addRun(word>>fractionBits, bin.fractions, full)
			bin.fractions, bin.count = 0, 0
		}
	}
	for head := range bins {
		if bin := &bins[head]; bin.count > 0 {
			s.addRun(uint64(head), bin.fractions, bin.count)
		}
	}
}

// addRun adds count values that have the same head (sign and exponent), given the sum of their fractions.
func (s *Accumulator) addRun(head, fractions, count uint64) {
	exponent, negative := head&exponentMask, head>>11
	s.met |= metValue | metPlusSign*uint32(1-negative)
	switch exponent {
	case exponentMask:
		if fractions != 0 {
			s.met |= metNaN
		}
		s.met |= metPlusInf << negative
		return
	case 0: // subnormal: no leading one
	default:
		fractions += count << fractionBits
		exponent--
	}
	at, shift := exponent/limbBits, exponent%limbBits
	sign := 1 - 2*int64(negative)
	high := fractions >> (limbBits - shift)
	s.limb[at] += sign * int64(fractions<<shift&limbMask)
	s.limb[at+1] += sign * int64(high&limbMask)
	s.limb[at+2] += sign * int64(high>>limbBits)
	if s.additions++; s.additions == additionsPerCarry {
		s.carry()
	}
}

// carry leaves every limb in [0, 2³²), but for the last, which holds the sign.
func (s *Accumulator) carry() {
	var carried int64
	for i := range limbs - 1 {
		carried += s.limb[i]
		s.limb[i] = carried & limbMask
		carried >>= limbBits
	}
	s.limb[limbs-1] += carried
	s.additions = 0
}

// Float64 returns the float64 nearest to the sum, with ties to even. It is NaN if a NaN or
// both infinities were added, and infinite if one was or if the whole sum is too large.
func (s *Accumulator) Float64() float64 {
	const bothInf = metPlusInf | metMinusInf
	switch {
	case s.met&metNaN != 0 || s.met&bothInf == bothInf:
		return math.NaN()
	case s.met&metPlusInf != 0:
		return math.Inf(1)
	case s.met&metMinusInf != 0:
		return math.Inf(-1)
	}
	sum := *s
	sum.carry()
	if sum.limb[limbs-1] >= 0 && sum.met != metValue { // values that all have a minus sign may sum to −0
		return sum.rounded()
	}
	for i := range sum.limb {
		sum.limb[i] = -sum.limb[i]
	}
	sum.carry()
	return -sum.rounded()
}

// rounded returns a carried sum that is not negative.
func (s *Accumulator) rounded() float64 {
	top := limbs - 1
	for top > 2 && s.limb[top] == 0 {
		top--
	}
	// Keep 64 bits from the leading one, and in the last of them whether any follow.
	high, low := uint64(s.limb[top]), uint64(s.limb[top-1])<<limbBits|uint64(s.limb[top-2])
	excess := bits.Len64(high)
	leading, rest := high<<(64-excess)|low>>excess, low<<(64-excess)
	for _, limb := range s.limb[:top-2] {
		rest |= uint64(limb)
	}
	if rest != 0 {
		leading |= 1
	}
	return math.Ldexp(float64(leading), (top-2)*limbBits+excess+unitExponent)
}
