package main

import "fmt"

// op emits a vector instruction. Its operands are register numbers in Arm's
// order, with the destination first.
type op func(operands ...int)

// Go's assembler has these.
var (
	mov    = native("VMOV V%[2]d.B16, V%[1]d.B16")
	zero   = native("VMOVI $0, V%d.B16")
	and    = native("VAND V%[3]d.B16, V%[2]d.B16, V%[1]d.B16")
	add    = native("VADD V%[3]d.S4, V%[2]d.S4, V%[1]d.S4")
	addp   = native("VADDP V%[3]d.S4, V%[2]d.S4, V%[1]d.S4")
	sub    = native("VSUB V%[3]d.S4, V%[2]d.S4, V%[1]d.S4")
	shl    = native("VSHL $%[3]d, V%[2]d.S4, V%[1]d.S4")  // by a number of bits
	ushr   = native("VUSHR $%[3]d, V%[2]d.S4, V%[1]d.S4") // likewise
	fmla   = native("VFMLA V%[3]d.S4, V%[2]d.S4, V%[1]d.S4")
	fmls   = native("VFMLS V%[3]d.S4, V%[2]d.S4, V%[1]d.S4")
	swap32 = native("VREV64 V%[2]d.S4, V%[1]d.S4")
	swap64 = native("VEXT $8, V%[2]d.B16, V%[2]d.B16, V%[1]d.B16")
	even16 = native("VUZP1 V%[3]d.H8, V%[2]d.H8, V%[1]d.H8")
	even8  = native("VUZP1 V%[3]d.B16, V%[2]d.B16, V%[1]d.B16")
)

// It lacks these.
var (
	fadd   = encoded(0x4e20d400, "fadd v%d.4s, v%d.4s, v%d.4s")
	faddp  = encoded(0x6e20d400, "faddp v%d.4s, v%d.4s, v%d.4s")
	fsub   = encoded(0x4ea0d400, "fsub v%d.4s, v%d.4s, v%d.4s")
	fmul   = encoded(0x6e20dc00, "fmul v%d.4s, v%d.4s, v%d.4s")
	fdiv   = encoded(0x6e20fc00, "fdiv v%d.4s, v%d.4s, v%d.4s")
	fmax   = encoded(0x4e20f400, "fmax v%d.4s, v%d.4s, v%d.4s")
	fmaxp  = encoded(0x6e20f400, "fmaxp v%d.4s, v%d.4s, v%d.4s")
	fmin   = encoded(0x4ea0f400, "fmin v%d.4s, v%d.4s, v%d.4s")
	fabs   = encoded(0x4ea0f800, "fabs v%d.4s, v%d.4s")
	fneg   = encoded(0x6ea0f800, "fneg v%d.4s, v%d.4s")
	scvtf  = encoded(0x4e21d800, "scvtf v%d.4s, v%d.4s")
	fcvtns = encoded(0x4e21a800, "fcvtns v%d.4s, v%d.4s")
	fcvtl  = encoded(0x0e217800, "fcvtl v%d.4s, v%d.4h")
	fcvtn  = encoded(0x0e216800, "fcvtn v%d.4h, v%d.4s")
	shll   = encoded(0x2e613800, "shll v%d.4s, v%d.4h, #16")
	addhn  = encoded(0x0e604000, "addhn v%d.4h, v%d.4s, v%d.4s")

	// The fourth operand picks a 32-bit lane of the third.
	fmlaLane = encoded(0x4f801000, "fmla v%d.4s, v%d.4s, v%d.s[%d]")
	sdotLane = encoded(0x4f80e000, "sdot v%d.4s, v%d.16b, v%d.4b[%d]")
)

func native(format string) op {
	return func(operands ...int) {
		args := make([]any, len(operands))
		for i, r := range operands {
			args[i] = r
		}
		emit(format, args...)
	}
}

func encoded(opcode uint32, mnemonic string) op {
	return func(operands ...int) {
		var r [4]int
		copy(r[:], operands)
		word := opcode | uint32(r[0]|r[1]<<5|r[2]<<16|r[3]&1<<21|r[3]>>1<<11)
		native(fmt.Sprintf("WORD $0x%08x // %s", word, mnemonic))(operands...)
	}
}

// mem is size bytes at an offset from a general register.
type mem struct{ base, offset, size int }

var moves = map[int]string{4: "FMOVS", 8: "FMOVD", 16: "FMOVQ"}

func (m mem) load(v int) { emit("%s %d(R%d), F%d", moves[m.size], m.offset, m.base, v) }

func (m mem) store(v int) { emit("%s F%d, %d(R%d)", moves[m.size], v, m.offset, m.base) }
