package main

import (
	"math"

	a "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// sweep emits a loop over n elements, a multiple of 16, of the named pointers.
// body finds an array's current vector with at, given the bytes in an element.
func (s isa) sweep(names []string, body func(at func(name string, size uint8) op.Mem)) {
	base := map[string]reg.Register{}
	for _, name := range names {
		base[name] = param(name)
	}
	i := a.GP64()
	a.XORQ(i, i)
	repeat(param("n"), s.lanes, func() {
		body(func(name string, size uint8) op.Mem { return op.Mem{Base: base[name], Index: i, Scale: size} })
		a.ADDQ(op.U8(s.lanes), i)
	})
}

// reduce folds vector register r into each of its lowest four lanes, using register t.
func (s isa) reduce(fold func(...op.Op), r, t int) {
	if s == avx512 {
		a.VEXTRACTF64X4(op.U8(1), s.v(r), avx2.v(t))
		fold(avx2.v(t), avx2.v(r), avx2.v(r))
	}
	a.VEXTRACTF128(op.U8(1), avx2.v(r), xmm(t))
	fold(xmm(t), xmm(r), xmm(r))
	for _, swap := range []uint8{0x4e, 0xb1} {
		a.VPERMILPS(op.U8(swap), xmm(r), xmm(t))
		fold(xmm(t), xmm(r), xmm(r))
	}
}

// result returns the fold of vector register 0.
func (s isa) result(fold func(...op.Op)) {
	s.reduce(fold, 0, 1)
	a.Store(xmm(0), a.ReturnIndex(0))
	end()
}

// exp replaces x by eˣ = 2ⁿ·eʳ, using registers 13 to 15. It clamps x to ±60, which
// keeps later products clear of the slow denormal range.
func (s isa) exp(x reg.Physical) {
	n, whole, poly := s.v(13), s.v(14), s.v(15)
	// The bound comes first in Intel's order, so that a NaN in x goes through.
	a.VMOVUPS(floats(-60), n)
	a.VMAXPS(x, n, x)
	a.VMOVUPS(floats(60), n)
	a.VMINPS(x, n, x)
	a.VMULPS(floats(math.Log2E), x, n)
	a.VCVTPS2DQ(n, n)
	a.VCVTDQ2PS(n, whole)
	a.VFNMADD231PS(floats(0.693359375), whole, x) // ln 2 in two parts
	a.VFNMADD231PS(floats(math.Ln2-0.693359375), whole, x)
	a.VMOVUPS(floats(1.0/720), poly)
	for _, c := range []float32{1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5, 1, 1} {
		a.VFMADD213PS(floats(c), x, poly)
	}
	a.VPSLLD(op.U8(23), n, n)
	a.VPADDD(n, poly, x)
}

// sigmoid sets dst to 1/(1+e⁻ˣ).
func (s isa) sigmoid(x, dst reg.Physical) {
	a.VXORPS(table(1<<31), x, dst)
	s.exp(dst)
	one := s.v(15)
	a.VMOVUPS(floats(1), one)
	a.VADDPS(one, dst, dst)
	a.VDIVPS(dst, one, dst)
}

// vectorRoutines emits the element-wise routines. Package kernel's plain Go
// versions say what each computes.
func (s isa) vectorRoutines() {
	type place = func(string, uint8) op.Mem
	r0, r1, r2, r3, r4 := s.v(0), s.v(1), s.v(2), s.v(3), s.v(4)

	begin("dot"+s.name, "func(x, y *float32, n int) float32")
	s.zero(r0)
	s.sweep([]string{"x", "y"}, func(at place) {
		a.VMOVUPS(at("x", 4), r1)
		a.VFMADD231PS(at("y", 4), r1, r0)
	})
	s.result(a.VADDPS)

	begin("max"+s.name, "func(x *float32, n int) float32")
	a.VMOVUPS(floats(float32(math.Inf(-1))), r0)
	s.sweep([]string{"x"}, func(at place) { a.VMAXPS(at("x", 4), r0, r0) })
	s.result(a.VMAXPS)

	begin("combine"+s.name, "func(dst, x, y *float32, p, q float32, n int)")
	p, q := s.broadcast("p", 1), s.broadcast("q", 2)
	s.sweep([]string{"dst", "x", "y"}, func(at place) {
		a.VMULPS(at("x", 4), p, r0)
		a.VFMADD231PS(at("y", 4), q, r0)
		a.VMOVUPS(r0, at("dst", 4))
	})
	end()

	begin("product"+s.name, "func(dst, x, y *float32, shift, scale float32, n int)")
	shift, scale := s.broadcast("shift", 1), s.broadcast("scale", 2)
	s.sweep([]string{"dst", "x", "y"}, func(at place) {
		a.VADDPS(at("x", 4), shift, r0)
		a.VMULPS(scale, r0, r0)
		a.VMULPS(at("y", 4), r0, r0)
		a.VMOVUPS(r0, at("dst", 4))
	})
	end()

	begin("exp"+s.name, "func(dst, x *float32, shift, scale float32, n int) float32")
	shift, scale = s.broadcast("shift", 2), s.broadcast("scale", 3)
	s.zero(r0)
	s.sweep([]string{"dst", "x"}, func(at place) {
		a.VADDPS(at("x", 4), shift, r1)
		a.VMULPS(scale, r1, r1)
		s.exp(r1)
		a.VMOVUPS(r1, at("dst", 4))
		a.VADDPS(r1, r0, r0)
	})
	s.result(a.VADDPS)

	begin("swiglu"+s.name, "func(dst, gate, up *float32, n int)")
	s.sweep([]string{"dst", "gate", "up"}, func(at place) {
		a.VMOVUPS(at("gate", 4), r0)
		s.sigmoid(r0, r1)
		a.VMULPS(r1, r0, r0)
		a.VMULPS(at("up", 4), r0, r0)
		a.VMOVUPS(r0, at("dst", 4))
	})
	end()

	begin("swigluGrad"+s.name, "func(gate, up, dy *float32, n int)")
	s.sweep([]string{"gate", "up", "dy"}, func(at place) {
		sig, silu, dy := r1, r2, r3
		a.VMOVUPS(at("gate", 4), r0)
		a.VMOVUPS(at("dy", 4), dy)
		s.sigmoid(r0, sig)
		a.VMULPS(sig, r0, silu)
		a.VADDPS(sig, silu, r4)
		a.VFNMADD231PS(sig, silu, r4)
		a.VMULPS(dy, r4, r4)
		a.VMULPS(at("up", 4), r4, r4)
		a.VMOVUPS(r4, at("gate", 4))
		a.VMULPS(dy, silu, silu)
		a.VMOVUPS(silu, at("up", 4))
	})
	end()

	begin("rotate"+s.name, "func(x, y, cos, sin *float32, n int)")
	s.sweep([]string{"x", "y", "cos", "sin"}, func(at place) {
		a.VMOVUPS(at("x", 4), r0)
		a.VMOVUPS(at("y", 4), r1)
		a.VMULPS(at("cos", 4), r0, r2)
		a.VMULPS(at("cos", 4), r1, r3)
		a.VFNMADD231PS(at("sin", 4), r1, r2)
		a.VFMADD231PS(at("sin", 4), r0, r3)
		a.VMOVUPS(r2, at("x", 4))
		a.VMOVUPS(r3, at("y", 4))
	})
	end()

	begin("widenBF16"+s.name, "func(dst *float32, x *uint16, n int)")
	s.sweep([]string{"dst", "x"}, func(at place) {
		a.VPMOVZXWD(at("x", 2), r0)
		a.VPSLLD(op.U8(16), r0, r0)
		a.VMOVUPS(r0, at("dst", 4))
	})
	end()

	begin("roundF16"+s.name, "func(dst *uint16, x *float32, n int)")
	a.VMOVUPS(floats(65504), r1)
	a.VMOVUPS(floats(-65504), r2)
	s.sweep([]string{"dst", "x"}, func(at place) {
		a.VMINPS(at("x", 4), r1, r0)
		a.VMAXPS(r0, r2, r0)
		a.VCVTPS2PH(op.U8(0), r0, at("dst", 2))
	})
	end()
}

func roundBF16() {
	begin("roundBF16AVX512", "func(dst *uint16, x *float32, n int)")
	avx512.sweep([]string{"dst", "x"}, func(at func(string, uint8) op.Mem) {
		a.VMOVUPS(at("x", 4), avx512.v(0))
		evex("VCVTNEPS2BF16", 0x72, 0, 0, 0)
		a.VMOVUPS(avx2.v(0), at("dst", 2))
	})
	end()
}

// quantize emits the Hadamard transform and rounding of whole blocks, each held
// in registers 0 to 7. With pairs, the scale also bounds the sum of each pair of values.
func quantize(name string, pairs bool) {
	s := avx2
	begin(name, "func(dst *byte, x *float32, n int)")
	dst, x := param("dst"), param("x")
	t, top, sum := s.v(8), s.v(9), s.v(10)
	repeat(param("n"), block, func() {
		for i := range 8 {
			r := s.v(i)
			a.VMOVUPS(op.Mem{Base: x, Disp: 32 * i}, r)
			a.VPERMILPS(op.U8(0xb1), r, t)
			a.VFMADD132PS(floats(1, -1), t, r)
			a.VPERMILPS(op.U8(0x4e), r, t)
			a.VFMADD132PS(floats(1, 1, -1, -1), t, r)
			a.VPERM2F128(op.U8(1), r, r, t)
			a.VFMADD132PS(floats(1, 1, 1, 1, -1, -1, -1, -1), t, r)
		}
		for span := 1; span < 8; span *= 2 {
			for i := range 8 {
				if i&span == 0 {
					a.VSUBPS(s.v(i+span), s.v(i), t)
					a.VADDPS(s.v(i+span), s.v(i), s.v(i))
					a.VMOVAPS(t, s.v(i+span))
				}
			}
		}
		a.VMOVUPS(floats(1e-30), top)
		for i := range 8 {
			a.VANDPS(table(1<<31-1), s.v(i), t)
			a.VMAXPS(t, top, top)
			if pairs && i%2 == 1 {
				a.VHADDPS(s.v(i-1), s.v(i), t)
				a.VANDPS(table(1<<31-1), t, t)
				a.VMAXPS(t, top, top)
			}
		}
		s.reduce(a.VMAXPS, 9, 8)
		a.VMULSS(floats(1.0/(127*8)), xmm(9), xmm(8))
		a.VMOVSS(xmm(8), op.Mem{Base: dst, Disp: block})
		a.VMOVUPS(floats(127), xmm(8))
		a.VDIVSS(xmm(9), xmm(8), xmm(9))
		a.VBROADCASTSS(xmm(9), top)
		s.zero(sum)
		for i := range 8 {
			a.VMULPS(top, s.v(i), s.v(i))
			a.VCVTPS2DQ(s.v(i), s.v(i))
			a.VPSUBD(s.v(i), sum, sum)
		}
		s.reduce(a.VPADDD, 10, 8)
		a.VPSLLD(op.U8(7), xmm(10), xmm(10))
		a.VMOVSS(xmm(10), op.Mem{Base: dst, Disp: block + 4})
		a.VMOVUPS(table(0, 4, 1, 5, 2, 6, 3, 7), t) // undoes the packs' interleaving
		for i := 0; i < 8; i += 4 {
			a.VPACKSSDW(s.v(i+1), s.v(i), s.v(i))
			a.VPACKSSDW(s.v(i+3), s.v(i+2), s.v(i+2))
			a.VPACKSSWB(s.v(i+2), s.v(i), s.v(i))
			a.VPERMD(s.v(i), t, s.v(i))
			a.VMOVUPS(s.v(i), op.Mem{Base: dst, Disp: 8 * i})
		}
		a.ADDQ(op.U32(4*block), x)
		a.ADDQ(op.U8(blockBytes), dst)
	})
	end()
}
