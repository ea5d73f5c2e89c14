package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// An instruction takes its operands in Go's order: second source, first source, destination.
type instruction func(...Op)

func fixed(emit func(second, first, dst Op)) instruction {
	return func(ops ...Op) { emit(ops[0], ops[1], ops[2]) }
}

// plain keeps a as the first source, whose payload wins when both are NaN.
func plain(op instruction) step {
	return func(a reg.VecVirtual, b Mem) { op(b, a, a) }
}

// A precision is the instructions for one size of float.
type precision struct {
	add, compare instruction
	blend        func(mask, ifSet, ifClear, dst Op)
}

var (
	singles = precision{VADDPS, VCMPPS, VBLENDVPS}
	doubles = precision{VADDPD, VCMPPD, VBLENDVPD}
)

// extreme mends the processor's min or max, which returns its second source for a NaN or for
// two zeros. Merging both orders settles the sign of zero, and a + b supplies the NaN.
func (p precision) extreme(pick, merge instruction) step {
	const unordered = 3
	return func(a reg.VecVirtual, from Mem) {
		b, one, other := YMM(), YMM(), YMM()
		VMOVDQU(from, b)
		pick(b, a, one)
		pick(a, b, other)
		merge(other, one, one)
		p.compare(Imm(unordered), b, a, other)
		p.add(b, a, a)
		p.blend(other, a, one, a)
	}
}

const (
	smaller, larger  = true, false
	signed, unsigned = true, false
)

// extreme64 is min or max for 64-bit integers, of which AVX2 has only a signed comparison.
func extreme64(keepSmaller, isSigned bool) step {
	return func(a reg.VecVirtual, from Mem) {
		b, aGreater := YMM(), YMM()
		VMOVDQU(from, b)
		VPCMPGTQ(b, a, aGreater)
		if !isSigned { // the order is the reverse where the top bits differ; a blend reads only the top bit
			VPXOR(a, aGreater, aGreater)
			VPXOR(b, aGreater, aGreater)
		}
		if keepSmaller {
			VBLENDVPD(aGreater, b, a, a)
		} else {
			VBLENDVPD(aGreater, a, b, a)
		}
	}
}
