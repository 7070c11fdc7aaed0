package main

// These match package kernel.
const (
	panel      = 32 // columns in a tile
	lineBytes  = 4 * panel
	block      = 64 // values that share an int8 scale
	blockBytes = block + 8
)

const (
	maxRows = 6
	free    = 24 // the first vector register after the accumulators
)

// A tile's general registers. Those below maxRows point to the rows of a.
const (
	rB = maxRows + iota
	rAhead
	rAheadStep
	rAk
	rLdb
	rLdc
	rC
)

// tile emits a routine with a separate body for each number of rows.
func tile(name string, body func(rows int)) {
	const signature = "(c, from *float32, ldc int, a *byte, lda, ak int, b *byte, ldb, rows, steps int, ahead uintptr, aheadStep int)"
	routine(name, signature, func() {
		param("ldc", rLdc)
		param("rows", 0)
		for n := maxRows; n > 1; n-- {
			other := newLabel()
			emit("CMP $%d, R0", n)
			emit("BNE %s", other)
			body(n)
			emit("RET")
			place(other)
		}
		body(1)
	})
}

// walk emits the loop over the steps of the shared dimension.
func walk(rows int, step func()) {
	param("a", 0)
	param("lda", rAk)
	for i := 1; i < rows; i++ {
		emit("ADD R%d, R%d, R%d", rAk, i-1, i)
	}
	param("ak", rAk)
	param("b", rB)
	param("ldb", rLdb)
	param("ahead", rAhead)
	param("aheadStep", rAheadStep)
	repeat("steps", 1, func() {
		step()
		for i := range rows {
			emit("ADD R%d, R%d", rAk, i)
		}
		emit("ADD R%d, R%d", rLdb, rB)
	})
}

// prefetch asks for the cache lines that a later tile will read.
func prefetch(bytes int) {
	for offset := 0; offset < bytes; offset += 64 {
		emit("PRFM %d(R%d), PLDL2KEEP", offset, rAhead)
	}
	emit("ADD R%d, R%d", rAheadStep, rAhead)
}

// sums is a rows × vecs grid of accumulators, in registers from 0, for the
// tile's columns from vector first.
type sums struct{ rows, vecs, first int }

// parts covers a panel with one grid or, if the registers are too few, with two.
func parts(rows int) []sums {
	const vecs = panel / 4
	if rows*vecs <= free {
		return []sums{{rows, vecs, 0}}
	}
	return []sums{{rows, vecs / 2, 0}, {rows, vecs / 2, vecs / 2}}
}

func (g sums) at(i, j int) int { return i*g.vecs + j }

// each visits every accumulator with its place in the named matrix.
func (g sums) each(matrix string, visit func(i, j int, m mem)) {
	param(matrix, rC)
	for i := range g.rows {
		if i > 0 {
			emit("ADD R%d, R%d", rLdc, rC)
		}
		for j := range g.vecs {
			visit(i, j, mem{rC, 16 * (g.first + j), 16})
		}
	}
}

func (g sums) clear() {
	for v := range g.rows * g.vecs {
		zero(v)
	}
}

func (g sums) load() {
	done := newLabel()
	g.clear()
	param("from", rC)
	emit("CBZ R%d, %s", rC, done)
	g.each("from", func(i, j int, m mem) { m.load(g.at(i, j)) })
	place(done)
}

func (g sums) store() { g.each("c", func(i, j int, m mem) { m.store(g.at(i, j)) }) }

// floatTiles emits the tiles that multiply float32 activations. They differ only
// in how a vector of weights is widened to float32.
func floatTiles() {
	floatTile("tileF32NEON", 4, 1, func(_, _ int) {})
	floatTile("tileF16NEON", 2, 1, func(_, v int) { fcvtl(v, v) })
	floatTile("tileBF16NEON", 4, 2, func(half, v int) {
		if half == 0 {
			shl(v, v, 16)
		} else {
			and(v, v, words(0xffff0000))
		}
	})
}

// floatTile emits a tile whose step has laneBytes of weights for each column and
// covers depth values of the shared dimension.
func floatTile(name string, laneBytes, depth int, widen func(k, v int)) {
	tile(name, func(rows int) {
		for _, g := range parts(rows) {
			g.load()
			walk(rows, func() {
				if g.first == 0 {
					prefetch(panel * laneBytes)
				}
				for k := range depth {
					for lo := 0; lo < g.vecs; lo += 4 {
						for j := range 4 {
							mem{rB, (g.first + lo + j) * 4 * laneBytes, 4 * laneBytes}.load(free + j)
							widen(k, free+j)
						}
						for i := range rows {
							x := free + 4 + i%3
							if lo == 0 { // a whole panel has at most three rows, so x lasts
								mem{i, 4 * k, 4}.load(x)
							}
							for j := range 4 {
								fmlaLane(g.at(i, lo+j), free+j, x, 0)
							}
						}
					}
				}
			})
			g.store()
		}
	})
}

// int8Tile takes one block a step. Registers hold the integer sums; the float
// sums stay in c.
func int8Tile() {
	const x, w = free, free + maxRows // a register for each row, and two for weights
	tile("tileInt8SDOT", func(rows int) {
		for _, g := range parts(rows) {
			g.load()
			g.store()
		}
		walk(rows, func() {
			for _, g := range parts(rows) {
				g.clear()
				// line visits the vectors of line n, with the word of each row that goes with it in lane n%4.
				line := func(n, rowBytes int, visit func(j, weights int)) {
					if g.first == 0 {
						prefetch(lineBytes)
					}
					for i := 0; i < rows && n%4 == 0; i++ {
						mem{i, 4 * n, rowBytes}.load(x + i)
					}
					for j := range g.vecs {
						mem{rB, n*lineBytes + 16*(g.first+j), 16}.load(w + j%2)
						visit(j, w+j%2)
					}
				}
				for n := range block / 4 {
					line(n, 16, func(j, weights int) {
						for i := range rows {
							sdotLane(g.at(i, j), weights, x+i, n%4)
						}
					})
				}
				line(block/4, 4, func(j, scales int) {
					for i := range rows {
						scvtf(g.at(i, j), g.at(i, j))
						fmul(g.at(i, j), g.at(i, j), scales)
					}
				})
				g.each("c", func(i, j int, m mem) {
					m.load(w + j%2)
					fmlaLane(w+j%2, g.at(i, j), x+i, 0)
					m.store(w + j%2)
				})
			}
		})
	})
}
