package lm

import (
	"math"
	"slices"

	"flowcanvas/internal/kernel"
)

// pageTokens is the number of tokens in a page of keys or values. Pages start at
// multiples of it, so a token's sums are the same however its sequence was cut up.
const pageTokens = kernel.Panel

// attention is causal grouped-query attention with rotary positions. A row of its
// input holds the token's queries, keys and values.
type attention struct {
	Config
	layer              int
	pages              kernel.PageFormat
	queryNorm, keyNorm rmsNorm // Qwen3 only
}

// headPages is the keys and values of one KV head, from a sequence's start.
type headPages struct{ keys, values [][]byte }

func (a *attention) group() int { return a.Heads / a.KVHeads }

func (a *attention) scale() float32 { return float32(1 / math.Sqrt(float64(a.HeadDim))) }

// head returns the columns of head h, counting through queries, keys and values.
func (a *attention) head(m kernel.Mat, h int) kernel.Mat {
	return m.Columns(h*a.HeadDim, (h+1)*a.HeadDim)
}

func (a *attention) keys(x kernel.Mat, h int) kernel.Mat { return a.head(x, a.Heads+h) }

func (a *attention) values(x kernel.Mat, h int) kernel.Mat { return a.head(x, a.Heads+a.KVHeads+h) }

// place normalises a query or key, and turns it to its row's position.
func (a *attention) place(p *pass, norm rmsNorm, v []float32, row int32) {
	if norm.weight != nil {
		norm.apply(v, v)
	}
	angles, half := p.angles.Row(int(row)), a.HeadDim/2
	kernel.Rotate(v[:half], v[half:], angles[:half], angles[half:])
}

// eachQuery pairs the rows of packed, a row for each query head of each token, with
// their places in m.
func (a *attention) eachQuery(packed, m kernel.Mat, h int, rows []int32, do func(packed, place []float32, row int32)) {
	group := a.group()
	for i, row := range rows {
		for g := range group {
			do(packed.Row(i*group+g), m.Row(int(row))[(h*group+g)*a.HeadDim:][:a.HeadDim], row)
		}
	}
}

// queries packs and places the queries that share KV head h.
func (a *attention) queries(p *pass, x kernel.Mat, h int, rows []int32, s *kernel.Scratch) kernel.Mat {
	q := s.Mat(len(rows)*a.group(), a.HeadDim)
	a.eachQuery(q, x, h, rows, func(q, raw []float32, row int32) {
		copy(q, raw)
		a.place(p, a.queryNorm, q, row)
	})
	return q
}

// store writes the keys and values of rows into kv, from position start.
func (a *attention) store(p *pass, kv headPages, x kernel.Mat, h, start int, rows []int32) {
	s := kernel.GetScratch()
	defer s.Release()
	key, keys, values := s.Floats(a.HeadDim), a.keys(x, h), a.values(x, h)
	for i, row := range rows {
		page, token := (start+i)/pageTokens, (start+i)%pageTokens
		copy(key, keys.Row(int(row)))
		a.place(p, a.keyNorm, key, row)
		a.pages.SetColumn(kv.keys[page], token, key)
		a.pages.SetRow(kv.values[page], token, values.Row(int(row)))
	}
}

// weights returns the attention probabilities of q, whose first token is at
// position start, over the tokens up to its last.
func (a *attention) weights(q kernel.Mat, start int, kv headPages, s *kernel.Scratch) kernel.Mat {
	group, scale := a.group(), a.scale()
	length := start + q.Rows/group
	w := s.Mat(q.Rows, pagesFor(length)*pageTokens)
	a.pages.MulColumns(w, q, kv.keys[:pagesFor(length)], kv.values[0])
	for i := range w.Rows {
		row, seen := w.Row(i), start+i/group+1
		whole := row[:(seen+15)&^15]
		for j := seen; j < len(whole); j++ {
			whole[j] = -math.MaxFloat32
		}
		kernel.Scale(whole, 1/kernel.Exp(whole, whole, -kernel.Max(whole), scale), whole)
		clear(row[seen:])
	}
	return w.Columns(0, length)
}

// attend writes the result for rows, which start at position start, into y.
func (a *attention) attend(p *pass, y, x kernel.Mat, h, start int, rows []int32, kv headPages) {
	for rows := range slices.Chunk(rows, a.chunk()) {
		s := kernel.GetScratch()
		q := a.queries(p, x, h, rows, s)
		w := a.weights(q, start, kv, s)
		a.pages.MulRows(q, w, kv.values[:pagesFor(w.Cols)])
		a.eachQuery(q, y, h, rows, func(result, dst []float32, _ int32) { copy(dst, result) })
		s.Release()
		start += len(rows)
	}
}

// chunk is how many tokens' queries go over the keys together.
func (a *attention) chunk() int { return max(48/a.group(), 1) }

func (a *attention) forward(p *pass, y, x, _ kernel.Mat) {
	if p.spans[0].pages == nil {
		a.forwardPaths(p, y, x)
		return
	}
	// A span may read what another adds in this pass, so all are stored first.
	spans := len(p.spans)
	kv := make([]headPages, a.KVHeads*spans)
	kernel.Split(len(kv), len(p.order)/spans*a.HeadDim*32, func(lo, hi int) {
		for task := lo; task < hi; task++ {
			h, s := task/spans, p.spans[task%spans]
			kv[task] = a.cached(s.pages, h)
			a.store(p, kv[task], x, h, s.start, s.rows)
		}
	})
	type piece struct{ task, lo, hi int }
	pieces := make([]piece, 0, len(kv))
	for task := range kv {
		for hi := len(p.spans[task%spans].rows); hi > 0; hi -= 4 * a.chunk() {
			pieces = append(pieces, piece{task, max(hi-4*a.chunk(), 0), hi})
		}
	}
	kernel.Parallel(len(pieces), func(i int) {
		piece := pieces[i]
		s := p.spans[piece.task%spans]
		a.attend(p, y, x, piece.task/spans, s.start+piece.lo, s.rows[piece.lo:piece.hi], kv[piece.task])
	})
}

// cached finds this layer's head h in a sampler's pages.
func (a *attention) cached(pages []*page, h int) headPages {
	size, n := a.pages.Bytes(), len(pages)
	parts := make([][]byte, 2*n)
	for i, page := range pages {
		kv := page.kv[2*size*(a.layer*a.KVHeads+h):]
		parts[i], parts[n+i] = kv[:size], kv[size:2*size]
	}
	return headPages{parts[:n], parts[n:]}
}

// forwardPaths is forward without a cache: each span gathers its own pages from x.
func (a *attention) forwardPaths(p *pass, y, x kernel.Mat) {
	kernel.Parallel(len(p.spans)*a.KVHeads, func(task int) {
		scratch := kernel.GetScratch()
		defer scratch.Release()
		h, s := task%a.KVHeads, p.spans[task/a.KVHeads]
		kv := headPages{a.scratchPages(len(s.path), scratch), a.scratchPages(len(s.path), scratch)}
		a.store(p, kv, x, h, 0, s.path)
		a.attend(p, y, x, h, s.start, s.rows, kv)
	})
}

func (a *attention) scratchPages(tokens int, s *kernel.Scratch) [][]byte {
	mem := s.Floats(pagesFor(tokens) * a.pages.Bytes() / 4)
	clear(mem) // leftovers could be denormal, and slow
	return slices.Collect(slices.Chunk(kernel.Cast[byte](mem), a.pages.Bytes()))
}

func pagesFor(tokens int) int { return (tokens + pageTokens - 1) / pageTokens }
