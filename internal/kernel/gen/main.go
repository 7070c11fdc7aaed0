// Gen writes the x86-64 assembly of package kernel. Each routine is described
// once, for any vector width, and emitted for AVX2 and for AVX-512.
package main

import (
	"fmt"
	"math"

	a "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// isa is an instruction set, as far as the routines need to tell them apart.
type isa struct {
	name  string
	lanes int // 32-bit lanes in a vector
	spec  reg.Spec
}

var (
	avx2   = isa{"AVX2", 8, reg.S256}
	avx512 = isa{"AVX512", 16, reg.S512}
)

func main() {
	for _, s := range []isa{avx2, avx512} {
		s.floatTiles()
		s.vectorRoutines()
	}
	tileDotBF16()
	tileInt8VNNI()
	tileInt8AVX2()
	tileInt8AVXVNNI()
	quantize("quantizeAVX2", false)
	quantize("quantizePairsAVX2", true)
	roundBF16()

	a.TEXT("pause", a.NOSPLIT, "func()")
	a.PAUSE()
	a.RET()
	a.Generate()
}

// v is vector register i. Vector registers are allotted by hand, because avo
// cannot see those of the instructions that we encode ourselves.
func (s isa) v(i int) reg.Physical { return reg.Vector.Lookup(reg.Index(i), s.spec) }

func xmm(i int) reg.Physical { return reg.Vector.Lookup(reg.Index(i), reg.S128) }

func (s isa) bytes() int { return 4 * s.lanes }

func (s isa) zero(r op.Op) { a.VXORPS(r, r, r) }

func begin(name, signature string) {
	a.TEXT(name, a.NOSPLIT, signature)
	a.Pragma("noescape")
}

func end() {
	a.VZEROUPPER()
	a.RET()
}

func param(name string) reg.Register { return a.Load(a.Param(name), a.GP64()) }

// broadcast fills vector register i with a float32 parameter.
func (s isa) broadcast(name string, i int) reg.Physical {
	a.Load(a.Param(name), xmm(i))
	a.VBROADCASTSS(xmm(i), s.v(i))
	return s.v(i)
}

var labels int

func newLabel() string {
	labels++
	return fmt.Sprint("l", labels)
}

// repeat emits body in a loop that runs until count, less step each time, is used up.
func repeat(count reg.Register, step int, body func()) {
	top := newLabel()
	a.Label(top)
	body()
	a.SUBQ(op.U8(step), count)
	a.JG(op.LabelRef(top))
}

var tables = map[string]op.Mem{}

// table is a 64-byte constant that repeats the given words.
func table(words ...uint32) op.Mem {
	name := "k"
	for _, w := range words {
		name += fmt.Sprintf("_%x", w)
	}
	if _, ok := tables[name]; !ok {
		tables[name] = a.GLOBL(name, a.RODATA|a.NOPTR)
		for i := range 16 {
			a.DATA(4*i, op.U32(words[i%len(words)]))
		}
	}
	return tables[name]
}

func floats(values ...float32) op.Mem {
	words := make([]uint32, len(values))
	for i, f := range values {
		words[i] = math.Float32bits(f)
	}
	return table(words...)
}

// evex encodes a 512-bit, register-only instruction of map F3 0F38, which holds
// the two BF16 instructions that Go's assembler lacks.
func evex(mnemonic string, opcode byte, dst, src1, src2 int) {
	p0 := inverted(dst, 3)<<7 | inverted(src2, 4)<<6 | inverted(src2, 3)<<5 | inverted(dst, 4)<<4 | 0b10
	p1 := uint32(^src1&15)<<3 | 0b110
	p2 := 0x40 | inverted(src1, 4)<<3
	a.Commentf("%s %d, %d, %d", mnemonic, src2, src1, dst)
	a.Instruction(&ir.Instruction{Opcode: "LONG", Operands: []op.Op{op.U32(0x62 | p0<<8 | p1<<16 | p2<<24)}})
	a.Instruction(&ir.Instruction{Opcode: "WORD", Operands: []op.Op{op.U16(uint32(opcode) | modRM(dst, src2)<<8)}})
}

// vex encodes a 256-bit, register-only instruction of map 66 0F38. Go's assembler
// knows VNNI only in its AVX-512 encoding.
func vex(mnemonic string, opcode byte, dst, src1, src2 int) {
	p0 := inverted(dst, 3)<<7 | 1<<6 | inverted(src2, 3)<<5 | 0b10
	p1 := uint32(^src1&15)<<3 | 0b101
	a.Commentf("%s %d, %d, %d", mnemonic, src2, src1, dst)
	a.Instruction(&ir.Instruction{Opcode: "LONG", Operands: []op.Op{op.U32(0xc4 | p0<<8 | p1<<16 | uint32(opcode)<<24)}})
	a.Instruction(&ir.Instruction{Opcode: "BYTE", Operands: []op.Op{op.U8(modRM(dst, src2))}})
}

func inverted(register, bit int) uint32 { return uint32(^register >> bit & 1) }

func modRM(dst, src int) uint32 { return uint32(0xc0 | dst&7<<3 | src&7) }
