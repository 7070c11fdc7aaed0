package main

import (
	a "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These match package kernel.
const (
	panel      = 32 // columns in a tile
	block      = 64 // values that share an int8 scale
	blockBytes = block + 8
)

const tileSignature = "func(c, from *float32, ldc int, a *byte, lda, ak int, b *byte, ldb, rows, steps int, ahead uintptr, aheadStep int)"

// tile emits a routine with a separate body for each number of rows.
func tile(name string, maxRows int, body func(rows int)) {
	begin(name, tileSignature)
	rows := param("rows")
	for n := maxRows; n > 1; n-- {
		other := newLabel()
		a.CMPQ(rows, op.U8(n))
		a.JNE(op.LabelRef(other))
		body(n)
		end()
		a.Label(other)
	}
	body(1)
	end()
}

// walk holds the pointers that move along the shared dimension of a tile.
type walk struct {
	a                []reg.Register // one for every six rows
	lda, lda3, lda5  reg.Register
	b                reg.Register
	ahead, aheadStep reg.Register
}

func newWalk(rows int) *walk {
	w := &walk{
		a: []reg.Register{param("a")}, lda: param("lda"), lda3: a.GP64(), lda5: a.GP64(),
		b: param("b"), ahead: param("ahead"), aheadStep: param("aheadStep"),
	}
	a.LEAQ(op.Mem{Base: w.lda, Index: w.lda, Scale: 2}, w.lda3)
	a.LEAQ(op.Mem{Base: w.lda, Index: w.lda, Scale: 4}, w.lda5)
	if rows > 6 {
		w.a = append(w.a, a.GP64())
		a.LEAQ(op.Mem{Base: w.a[0], Index: w.lda3, Scale: 2}, w.a[1])
	}
	return w
}

func (w *walk) row(i int) op.Mem {
	index := []reg.Register{nil, w.lda, w.lda, w.lda3, w.lda, w.lda5}
	scale := []uint8{0, 1, 2, 1, 4, 1}
	return op.Mem{Base: w.a[i/6], Index: index[i%6], Scale: scale[i%6]}
}

func (w *walk) weights(offset int) op.Mem { return op.Mem{Base: w.b, Disp: offset} }

// prefetch asks for the cache lines that a later tile will read.
func (w *walk) prefetch(lines int) {
	for i := range lines {
		a.PREFETCHT1(op.Mem{Base: w.ahead, Disp: 64 * i})
	}
	a.ADDQ(w.aheadStep, w.ahead)
}

// run emits the loop over steps.
func (w *walk) run(step func()) {
	ak, ldb := param("ak"), param("ldb")
	repeat(param("steps"), 1, func() {
		step()
		for _, p := range w.a {
			a.ADDQ(ak, p)
		}
		a.ADDQ(ldb, w.b)
	})
}

// sums is a rows × vecs grid of accumulators, in registers from 0, for the
// tile's columns from vector first.
type sums struct {
	isa
	rows, vecs, first int
}

func (g sums) at(i, j int) int { return i*g.vecs + j }

// each visits every accumulator with its place in the matrix at base.
func (g sums) each(base reg.Register, visit func(r reg.Physical, m op.Mem)) {
	ldc := param("ldc")
	for i := range g.rows {
		for j := range g.vecs {
			visit(g.v(g.at(i, j)), op.Mem{Base: base, Disp: (g.first + j) * g.bytes()})
		}
		a.ADDQ(ldc, base)
	}
}

func (g sums) load() {
	from, done := param("from"), newLabel()
	for r := range g.rows * g.vecs {
		g.zero(g.v(r))
	}
	a.TESTQ(from, from)
	a.JZ(op.LabelRef(done))
	g.each(from, func(r reg.Physical, m op.Mem) { a.VMOVUPS(m, r) })
	a.Label(done)
}

func (g sums) store() {
	g.each(param("c"), func(r reg.Physical, m op.Mem) { a.VMOVUPS(r, m) })
}

// floatTiles emits the tiles that multiply float32 activations. They differ only
// in how a vector of weights is widened to float32.
func (s isa) floatTiles() {
	s.floatTile("tileF32", 4, 1, func(_ int, m op.Mem, r op.Op) { a.VMOVUPS(m, r) })
	s.floatTile("tileF16", 2, 1, func(_ int, m op.Mem, r op.Op) { a.VCVTPH2PS(m, r) })
	s.floatTile("tileBF16", 4, 2, func(half int, m op.Mem, r op.Op) {
		a.VMOVUPS(m, r)
		if half == 0 {
			a.VPSLLD(op.U8(16), r, r)
		} else {
			a.VANDPS(table(0xffff0000), r, r)
		}
	})
}

// floatTile emits a tile whose step has laneBytes of weights for each column and
// covers depth values of the shared dimension.
func (s isa) floatTile(name string, laneBytes, depth int, widen func(k int, m op.Mem, r op.Op)) {
	maxRows := map[isa]int{avx2: 6, avx512: 12}[s]
	tile(name+s.name, maxRows, func(rows int) {
		vecs := 2
		if rows <= 2 {
			vecs = panel / s.lanes
		}
		// AVX2 has too few registers for a whole panel, so it goes over each half in turn.
		for first := 0; first < panel/s.lanes; first += vecs {
			g := sums{s, rows, vecs, first}
			g.load()
			w, free := newWalk(rows), rows*vecs
			w.run(func() {
				if first == 0 {
					w.prefetch(laneBytes / 2)
				}
				for k := range depth {
					for j := range vecs {
						widen(k, w.weights((first+j)*s.lanes*laneBytes), s.v(free+j))
					}
					for i := range rows {
						x := s.v(free + vecs + i%2)
						a.VBROADCASTSS(w.row(i).Offset(4*k), x)
						for j := range vecs {
							a.VFMADD231PS(s.v(free+j), x, s.v(g.at(i, j)))
						}
					}
				}
			})
			g.store()
		}
	})
}

// tileDotBF16 multiplies pairs of BF16 values in one instruction.
func tileDotBF16() {
	s := avx512
	tile("tileDotBF16", 12, func(rows int) {
		g := sums{s, rows, 2, 0}
		g.load()
		w, free := newWalk(rows), 2*rows
		w.run(func() {
			w.prefetch(2)
			a.VMOVUPS(w.weights(0), s.v(free))
			a.VMOVUPS(w.weights(64), s.v(free+1))
			for i := range rows {
				x := free + 2 + i%2
				a.VBROADCASTSS(w.row(i), s.v(x))
				for j := range 2 {
					evex("VDPBF16PS", 0x52, g.at(i, j), free+j, x)
				}
			}
		})
		g.store()
	})
}

// tileInt8VNNI takes one block a step. VNNI wants one operand unsigned, so the
// weights are stored plus 128, and each sum starts from the correction for that.
func tileInt8VNNI() {
	s := avx512
	tile("tileInt8VNNI", 7, func(rows int) {
		g := sums{s, rows, 2, 0}
		g.load()
		w, free := newWalk(rows), 4*rows
		exact := func(i, j int) reg.Physical { return s.v(2*rows + g.at(i, j)) }
		line := func(n int, perRow func(i int, x reg.Physical)) {
			w.prefetch(2)
			a.VMOVUPS(w.weights(128*n), s.v(free))
			a.VMOVUPS(w.weights(128*n+64), s.v(free+1))
			for i := range rows {
				x := s.v(free + 2 + i%2)
				a.VBROADCASTSS(w.row(i).Offset(4*n), x)
				perRow(i, x)
			}
		}
		w.run(func() {
			for i := range rows {
				a.VBROADCASTSS(w.row(i).Offset(block+4), exact(i, 0))
				a.VMOVAPS(exact(i, 0), exact(i, 1))
			}
			for n := range block / 4 {
				line(n, func(i int, x reg.Physical) {
					a.VPDPBUSD(x, s.v(free), exact(i, 0))
					a.VPDPBUSD(x, s.v(free+1), exact(i, 1))
				})
			}
			line(block/4, func(i int, scale reg.Physical) {
				for j := range 2 {
					a.VCVTDQ2PS(exact(i, j), exact(i, j))
					a.VMULPS(s.v(free+j), exact(i, j), exact(i, j))
					a.VFMADD231PS(scale, exact(i, j), s.v(g.at(i, j)))
				}
			})
		})
		g.store()
	})
}

// narrowInt8Tile emits an int8 tile for sixteen registers, which hold the integer
// sums while the float sums stay in c. start sets a row's first sum, and line
// adds the products of four activations.
func narrowInt8Tile(name string, maxRows int, start func(w *walk, row int, sum reg.Physical), line func(w *walk, g sums, n int)) {
	s := avx2
	tile(name, maxRows, func(rows int) {
		g := sums{s, rows, panel / s.lanes, 0}
		g.load()
		g.store()
		w := newWalk(rows)
		w.run(func() {
			for r := range rows * g.vecs {
				start(w, r/g.vecs, s.v(r))
			}
			for n := range block / 4 {
				w.prefetch(2)
				line(w, g, n)
			}
			w.prefetch(2)
			for i := range rows {
				a.VBROADCASTSS(w.row(i).Offset(block), s.v(12+i))
			}
			g.each(param("c"), func(r reg.Physical, m op.Mem) {
				a.VCVTDQ2PS(r, r)
				a.VMULPS(w.weights(block*panel+m.Disp), r, r)
				a.VFMADD213PS(m, s.v(12+int(r.PhysicalIndex())/g.vecs), r)
				a.VMOVUPS(r, m)
			})
		})
	})
}

// tileInt8AVX2 has VNNI's operands. VPMADDUBSW adds pairs of products in 16 bits, which
// cannot saturate because no pair of activations sums to more than 128.
func tileInt8AVX2() {
	s := avx2
	weight, t, ones := s.v(12), s.v(14), s.v(15)
	start := func(w *walk, row int, sum reg.Physical) {
		if startUnsigned(w, row, sum); sum == s.v(0) {
			a.VMOVUPS(table(0x00010001), ones)
		}
	}
	narrowInt8Tile("tileInt8AVX2", 2, start, func(w *walk, g sums, n int) {
		for i := range g.rows {
			a.VBROADCASTSS(w.row(i).Offset(4*n), s.v(8+i))
		}
		for j := range g.vecs {
			a.VMOVUPS(w.weights(128*n+32*j), weight)
			for i := range g.rows {
				a.VPMADDUBSW(s.v(8+i), weight, t)
				a.VPMADDWD(ones, t, t)
				a.VPADDD(t, s.v(g.at(i, j)), s.v(g.at(i, j)))
			}
		}
	})
}

// startUnsigned starts a sum from the correction for weights that are stored plus 128.
func startUnsigned(w *walk, row int, sum reg.Physical) {
	a.VBROADCASTSS(w.row(row).Offset(block+4), sum)
}

// tileInt8AVXVNNI is tileInt8VNNI for processors that have VNNI without AVX-512.
func tileInt8AVXVNNI() {
	const x, weight = 12, 15
	narrowInt8Tile("tileInt8AVXVNNI", 3, startUnsigned, func(w *walk, g sums, n int) {
		for i := range g.rows {
			a.VBROADCASTSS(w.row(i).Offset(4*n), g.v(x+i))
		}
		for j := range g.vecs {
			a.VMOVUPS(w.weights(128*n+32*j), g.v(weight))
			for i := range g.rows {
				vex("VPDPBUSD", 0x50, g.at(i, j), weight, x+i)
			}
		}
	})
}
