package main

import "math"

// sweep emits a loop over n elements, a multiple of 16, of the named pointers.
// body runs for each vector j of four, and finds an array's part of it with at,
// given the bytes in an element.
func sweep(names []string, body func(j int, at locator)) {
	base, sizes := map[string]int{}, map[string]int{}
	for r, name := range names {
		base[name] = r
		param(name, r)
	}
	repeat("n", 16, func() {
		for j := range 4 {
			body(j, func(name string, size int) mem {
				sizes[name] = size
				return mem{base[name], 4 * j * size, 4 * size}
			})
		}
		for r, name := range names {
			emit("ADD $%d, R%d", 16*sizes[name], r)
		}
	})
}

type locator func(name string, size int) mem

// reduce folds the lanes of v into each of them, with a pairwise instruction.
func reduce(pairwise op, v int) {
	pairwise(v, v, v)
	pairwise(v, v, v)
}

// folding emits loop, which accumulates in registers 0 to 3, and returns their fold.
func folding(pairwise op, start float32, loop func()) {
	for j := range 4 {
		mov(j, floats(start))
	}
	loop()
	pairwise(0, 0, 1)
	pairwise(2, 2, 3)
	pairwise(0, 0, 2)
	reduce(pairwise, 0)
	emit("FMOVS F0, %s", frame("ret"))
}

// exp replaces x by eˣ = 2ⁿ·eʳ, using registers 13 to 15. It clamps x to ±60. A NaN
// goes through the clamps, and gives an n of 0.
func exp(x int) {
	n, poly, next := 13, 14, 15
	fmax(x, x, floats(-60))
	fmin(x, x, floats(60))
	fmul(n, x, floats(math.Log2E))
	fcvtns(n, n)
	scvtf(next, n)
	fmls(x, next, floats(0.693359375)) // ln 2 in two parts
	fmls(x, next, floats(math.Ln2-0.693359375))
	mov(poly, floats(1.0/720))
	for _, c := range []float32{1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5, 1, 1} {
		mov(next, floats(c))
		fmla(next, poly, x)
		poly, next = next, poly
	}
	shl(n, n, 23)
	add(x, poly, n)
}

// sigmoid sets dst to 1/(1+e⁻ˣ).
func sigmoid(dst, x int) {
	fneg(dst, x)
	exp(dst)
	fadd(dst, dst, floats(1))
	fdiv(dst, floats(1), dst)
}

// vectorRoutines emits the element-wise routines. Package kernel's plain Go
// versions say what each computes.
func vectorRoutines() {
	const x, y, t, u, p, q = 4, 5, 6, 7, 8, 9

	routine("dotNEON", "(x, y *float32, n int) (ret float32)", func() {
		folding(faddp, 0, func() {
			sweep([]string{"x", "y"}, func(j int, at locator) {
				at("x", 4).load(x)
				at("y", 4).load(y)
				fmla(j, x, y)
			})
		})
	})

	routine("maxNEON", "(x *float32, n int) (ret float32)", func() {
		folding(fmaxp, float32(math.Inf(-1)), func() {
			sweep([]string{"x"}, func(j int, at locator) {
				at("x", 4).load(x)
				fmax(j, j, x)
			})
		})
	})

	routine("combineNEON", "(dst, x, y *float32, p, q float32, n int)", func() {
		broadcast("p", p)
		broadcast("q", q)
		sweep([]string{"dst", "x", "y"}, func(_ int, at locator) {
			at("x", 4).load(x)
			at("y", 4).load(y)
			fmul(x, x, p)
			fmla(x, y, q)
			at("dst", 4).store(x)
		})
	})

	routine("productNEON", "(dst, x, y *float32, shift, scale float32, n int)", func() {
		broadcast("shift", p)
		broadcast("scale", q)
		sweep([]string{"dst", "x", "y"}, func(_ int, at locator) {
			at("x", 4).load(x)
			at("y", 4).load(y)
			fadd(x, x, p)
			fmul(x, x, q)
			fmul(x, x, y)
			at("dst", 4).store(x)
		})
	})

	routine("expNEON", "(dst, x *float32, shift, scale float32, n int) (ret float32)", func() {
		broadcast("shift", p)
		broadcast("scale", q)
		folding(faddp, 0, func() {
			sweep([]string{"dst", "x"}, func(j int, at locator) {
				at("x", 4).load(x)
				fadd(x, x, p)
				fmul(x, x, q)
				exp(x)
				at("dst", 4).store(x)
				fadd(j, j, x)
			})
		})
	})

	routine("swigluNEON", "(dst, gate, up *float32, n int)", func() {
		sweep([]string{"dst", "gate", "up"}, func(_ int, at locator) {
			at("gate", 4).load(x)
			at("up", 4).load(y)
			sigmoid(t, x)
			fmul(x, x, t)
			fmul(x, x, y)
			at("dst", 4).store(x)
		})
	})

	routine("swigluGradNEON", "(gate, up, dy *float32, n int)", func() {
		const sig, silu, dy = t, u, p
		sweep([]string{"gate", "up", "dy"}, func(_ int, at locator) {
			at("gate", 4).load(x)
			at("up", 4).load(y)
			at("dy", 4).load(dy)
			sigmoid(sig, x)
			fmul(silu, x, sig)
			fadd(x, sig, silu)
			fmls(x, sig, silu)
			fmul(x, x, dy)
			fmul(x, x, y)
			fmul(y, silu, dy)
			at("gate", 4).store(x)
			at("up", 4).store(y)
		})
	})

	routine("rotateNEON", "(x, y, cos, sin *float32, n int)", func() {
		sweep([]string{"x", "y", "cos", "sin"}, func(_ int, at locator) {
			at("x", 4).load(x)
			at("y", 4).load(y)
			at("cos", 4).load(p)
			at("sin", 4).load(q)
			fmul(t, x, p)
			fmul(u, y, p)
			fmls(t, y, q)
			fmla(u, x, q)
			at("x", 4).store(t)
			at("y", 4).store(u)
		})
	})

	routine("widenBF16NEON", "(dst *float32, x *uint16, n int)", func() {
		sweep([]string{"dst", "x"}, func(_ int, at locator) {
			at("x", 2).load(x)
			shll(x, x)
			at("dst", 4).store(x)
		})
	})

	routine("roundF16NEON", "(dst *uint16, x *float32, n int)", func() {
		sweep([]string{"dst", "x"}, func(_ int, at locator) {
			at("x", 4).load(x)
			fmax(x, x, floats(-65504))
			fmin(x, x, floats(65504))
			fcvtn(x, x)
			at("dst", 2).store(x)
		})
	})

	routine("roundBF16NEON", "(dst *uint16, x *float32, n int)", func() {
		sweep([]string{"dst", "x"}, func(_ int, at locator) {
			at("x", 4).load(x)
			ushr(t, x, 16)
			and(t, t, words(1))
			add(x, x, t)
			addhn(x, x, words(0x7fff))
			at("dst", 2).store(x)
		})
	})
}

// quantize emits the Hadamard transform and rounding of whole blocks, each held
// in registers 0 to 15.
func quantize() {
	const vecs = block / 4
	const t, top, sum = vecs, vecs + 1, vecs + 2
	const dst, x = 0, 1 // general registers
	routine("quantizeNEON", "(dst *byte, x *float32, n int)", func() {
		param("dst", dst)
		param("x", x)
		repeat("n", block, func() {
			for v := range vecs {
				mem{x, 16 * v, 16}.load(v)
				swap32(t, v)
				fmla(t, v, floats(1, -1))
				swap64(v, t)
				fmla(v, t, floats(1, 1, -1, -1))
			}
			for span := 1; span < vecs; span *= 2 {
				for v := range vecs {
					if v&span == 0 {
						fsub(t, v, v+span)
						fadd(v, v, v+span)
						mov(v+span, t)
					}
				}
			}
			mov(top, floats(1e-30))
			for v := range vecs {
				fabs(t, v)
				fmax(top, top, t)
			}
			reduce(fmaxp, top)
			fmul(t, top, floats(1.0/(127*8)))
			mem{dst, block, 4}.store(t)
			fdiv(top, floats(127), top)
			zero(sum)
			for v := range vecs {
				fmul(v, v, top)
				fcvtns(v, v)
				sub(sum, sum, v)
			}
			reduce(addp, sum)
			shl(sum, sum, 7)
			mem{dst, block + 4, 4}.store(sum)
			for v := 0; v < vecs; v += 4 {
				even16(v, v, v+1)
				even16(t, v+2, v+3)
				even8(v, v, t)
				mem{dst, 4 * v, 16}.store(v)
			}
			emit("ADD $%d, R%d", 4*block, x)
			emit("ADD $%d, R%d", blockBytes, dst)
		})
	})
}
