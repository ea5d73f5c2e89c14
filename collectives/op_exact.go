package collectives

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
)

// The accumulator follows Neal, "Fast exact summation using small and large
// superaccumulators" (2015): a fixed-point number wide enough for any float64.
const (
	fractionBits = 52
	leadingOne   = 1 << fractionBits
	fractionMask = leadingOne - 1
	exponentMask = 1<<11 - 1
	unitExponent = -1074 // the accumulator counts multiples of the smallest float64

	limbBits = 32
	limbMask = 1<<limbBits - 1
	limbs    = 68 // 2098 bits for a float64, and room for 2⁶⁴ of them

	// An addition puts under 2³² into a limb, so far more than this many fit between carries.
	additionsPerCarry = 1 << 20

	// From this many values on, sorting them into bins by exponent repays its set-up.
	binnedFrom = 2048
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
	additions int64        // since the last carry
	met       uint64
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
	if len(values) == 0 {
		return
	}
	var signs uint64 // its top bit stays set while every value's is
	if len(values) >= binnedFrom {
		signs = s.addBinned(values)
	} else {
		signs = s.addEach(values)
	}
	s.met |= metValue | metPlusSign*(^signs>>63)
	if s.additions += int64(len(values)); s.additions > additionsPerCarry {
		s.carry()
	}
}

func (s *Accumulator) addEach(values []float64) (signs uint64) {
	signs = math.MaxUint64
	for _, v := range values {
		word := math.Float64bits(v)
		if signs &= word; isNormal(word) {
			s.addScaled(word>>fractionBits, word&fractionMask|leadingOne)
		} else if word<<1 != 0 {
			s.addUnusual(word)
		}
	}
	return signs
}

// addBinned first sums, as integers, the mantissas of the values that share a sign and an exponent.
func (s *Accumulator) addBinned(values []float64) (signs uint64) {
	var bins [1 << 12]uint64
	signs = math.MaxUint64
	for _, v := range values {
		word := math.Float64bits(v)
		if signs &= word; isNormal(word) {
			head := word >> fractionBits
			if bins[head] += word&fractionMask | leadingOne; bins[head] >= 1<<63 {
				s.addScaled(head, bins[head])
				s.carry()
				bins[head] = 0
			}
		} else if word<<1 != 0 {
			s.addUnusual(word)
		}
	}
	for head := range bins {
		if bins[head] != 0 {
			s.addScaled(uint64(head), bins[head])
		}
	}
	s.carry()
	return signs
}

func isNormal(word uint64) bool { return (word>>fractionBits+1)&exponentMask > 1 }

// addUnusual adds a NaN, an infinity or a subnormal number.
func (s *Accumulator) addUnusual(word uint64) {
	head, fraction := word>>fractionBits, word&fractionMask
	switch {
	case head&exponentMask == 0:
		s.addScaled(head+1, fraction)
	case fraction == 0:
		s.met |= metPlusInf << (word >> 63)
	default:
		s.met |= metNaN
	}
}

// addScaled adds a mantissa, or a sum of them, with the sign and exponent in head.
func (s *Accumulator) addScaled(head, mantissa uint64) {
	position, sign := (head-1)&exponentMask, 1-int64(head>>11<<1)
	at, high := position/limbBits, mantissa>>1>>(^position%limbBits)
	s.limb[at] += sign * int64(mantissa<<(position%limbBits)&limbMask)
	s.limb[at+1] += sign * int64(high&limbMask)
	s.limb[at+2] += sign * int64(high>>limbBits)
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

// MarshalBinary returns the exact sum, for a checkpoint or a Value call.
func (s *Accumulator) MarshalBinary() ([]byte, error) {
	sum := *s
	sum.carry()
	return binary.Append(nil, binary.LittleEndian, append(sum.limb[:], int64(sum.met)))
}

// UnmarshalBinary restores a sum from MarshalBinary.
func (s *Accumulator) UnmarshalBinary(data []byte) error {
	words := make([]int64, limbs+1)
	if size, err := binary.Decode(data, binary.LittleEndian, words); err != nil || size != len(data) {
		return fmt.Errorf("collectives: an Accumulator has %d bytes, not %d", binary.Size(words), len(data))
	}
	*s = Accumulator{limb: [limbs]int64(words), met: uint64(words[limbs])}
	return nil
}
