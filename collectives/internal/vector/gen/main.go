// Gen writes the AVX2 kernels of package vector. Run it with go generate in that package.
package main

import (
	"fmt"
	"reflect"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	registerBytes = 32
	unrolled      = 4
)

// A step emits the instructions that combine register a with memory b, and leaves the result in a.
type step func(a reg.VecVirtual, b Mem)

// A variant is an operator's loop for some kinds of element; for any kind, if none are listed.
type variant struct {
	kinds []reflect.Kind
	step  step
}

var (
	f32, f64 = kinds(reflect.Float32), kinds(reflect.Float64)
	i8, u8   = kinds(reflect.Int8), kinds(reflect.Uint8)
	i16, u16 = kinds(reflect.Int16), kinds(reflect.Uint16)
	i32, u32 = kinds(reflect.Int32), kinds(reflect.Uint32)
	i64, u64 = kinds(reflect.Int, reflect.Int64), kinds(reflect.Uint, reflect.Uint64, reflect.Uintptr)
)

func kinds(list ...reflect.Kind) []reflect.Kind { return list }

func main() {
	kernel("sum", "a[i] + b[i]",
		variant{f64, plain(VADDPD)}, variant{f32, plain(VADDPS)},
		variant{append(i64, u64...), plain(VPADDQ)}, variant{append(i32, u32...), plain(VPADDD)},
		variant{append(i16, u16...), plain(VPADDW)}, variant{append(i8, u8...), plain(VPADDB)})
	kernel("prod", "a[i] * b[i]",
		variant{f64, plain(VMULPD)}, variant{f32, plain(VMULPS)},
		variant{append(i32, u32...), plain(VPMULLD)}, variant{append(i16, u16...), plain(VPMULLW)})
	kernel("min", "min(a[i], b[i])",
		variant{f64, doubles.extreme(VMINPD, VORPD)}, variant{f32, singles.extreme(VMINPS, VORPS)},
		variant{i64, extreme64(smaller, signed)}, variant{u64, extreme64(smaller, unsigned)},
		variant{i32, plain(VPMINSD)}, variant{u32, plain(VPMINUD)},
		variant{i16, plain(VPMINSW)}, variant{u16, plain(VPMINUW)},
		variant{i8, plain(VPMINSB)}, variant{u8, plain(VPMINUB)})
	kernel("max", "max(a[i], b[i])",
		variant{f64, doubles.extreme(VMAXPD, VANDPD)}, variant{f32, singles.extreme(VMAXPS, VANDPS)},
		variant{i64, extreme64(larger, signed)}, variant{u64, extreme64(larger, unsigned)},
		variant{i32, plain(VPMAXSD)}, variant{u32, plain(VPMAXUD)},
		variant{i16, plain(VPMAXSW)}, variant{u16, plain(VPMAXUW)},
		variant{i8, plain(VPMAXSB)}, variant{u8, plain(VPMAXUB)})
	kernel("and", "a[i] & b[i]", variant{nil, plain(fixed(VPAND))})
	kernel("or", "a[i] | b[i]", variant{nil, plain(fixed(VPOR))})
	kernel("xor", "a[i] ^ b[i]", variant{nil, plain(fixed(VPXOR))})
	Generate()
}

func kernel(name, formula string, variants ...variant) {
	TEXT(name+"AVX2", NOSPLIT, "func(kind uint, dst, a, b *byte, bytes int) bool")
	Pragma("noescape")
	Doc(fmt.Sprintf("%sAVX2 sets dst[i] = %s over a multiple of %d bytes.", name, formula, registerBytes),
		"It returns false if it has no loop for that reflect.Kind of element.")
	kind := Load(Param("kind"), GP64())
	s := stream{Load(Param("dst"), GP64()), Load(Param("a"), GP64()), Load(Param("b"), GP64()), Load(Param("bytes"), GP64())}
	if variants[0].kinds != nil {
		for _, v := range variants {
			for _, k := range v.kinds {
				CMPQ(kind, Imm(uint64(k)))
				JEQ(LabelRef(v.label()))
			}
		}
		finish(0)
	}
	for _, v := range variants {
		Label(v.label())
		s.loop(v.label()+"_long", unrolled, v.step)
		s.loop(v.label()+"_short", 1, v.step)
		VZEROUPPER()
		finish(1)
	}
}

func (v variant) label() string {
	if v.kinds == nil {
		return "bits"
	}
	return v.kinds[0].String()
}

func finish(result uint64) {
	r := GP8()
	MOVB(Imm(result), r)
	Store(r, ReturnIndex(0))
	RET()
}

// A stream is the registers that walk the three buffers.
type stream struct{ dst, a, b, bytes reg.Register }

// loop combines the given number of registers at a time, while that many bytes are left.
func (s stream) loop(label string, registers int, combine step) {
	stride := U32(registers * registerBytes)
	JMP(LabelRef(label + "_test"))
	Label(label)
	results := make([]reg.VecVirtual, registers)
	for i := range results {
		results[i] = YMM()
		VMOVDQU(Mem{Base: s.a, Disp: i * registerBytes}, results[i])
		combine(results[i], Mem{Base: s.b, Disp: i * registerBytes})
	}
	for i, result := range results {
		VMOVDQU(result, Mem{Base: s.dst, Disp: i * registerBytes})
	}
	for _, pointer := range []reg.Register{s.dst, s.a, s.b} {
		ADDQ(stride, pointer)
	}
	SUBQ(stride, s.bytes)
	Label(label + "_test")
	CMPQ(s.bytes, stride)
	JGE(LabelRef(label))
}
