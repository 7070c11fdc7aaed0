package lm

import (
	"slices"

	"flowcanvas/internal/kernel"
)

func (a *attention) backward(p *pass, dy, x kernel.Mat) {
	s := kernel.GetScratch()
	defer s.Release()
	// grad is the gradient of the placed queries and keys, and of the values.
	grad := s.Mat(x.Rows, x.Cols)
	grad.Each(func(_ int, row []float32) { clear(row) })

	// Spans share their first tokens, so each finds its own part of those tokens'
	// gradients, and the parts are summed afterwards in a fixed order.
	parts := make([]kernel.Mat, len(p.spans)*a.KVHeads)
	for task := range parts {
		parts[task] = s.Mat(len(p.spans[task/a.KVHeads].path), 2*a.HeadDim)
	}
	kernel.Parallel(len(parts), func(task int) {
		a.spanGradient(p, p.spans[task/a.KVHeads], task%a.KVHeads, dy, x, grad, parts[task])
	})
	kernel.Parallel(2*a.KVHeads, func(task int) {
		sum := a.head(grad, a.Heads+task)
		for i, span := range p.spans {
			part := a.head(parts[i*a.KVHeads+task%a.KVHeads], task/a.KVHeads)
			for position, row := range span.path {
				kernel.Add(sum.Row(int(row)), part.Row(position))
			}
		}
	})

	half := a.HeadDim / 2
	x.Each(func(row int, x []float32) {
		angles := p.angles.Row(row)
		for h := range a.Heads + 2*a.KVHeads {
			g, raw := grad.Row(row)[h*a.HeadDim:][:a.HeadDim], x[h*a.HeadDim:][:a.HeadDim]
			var norm rmsNorm
			if h < a.Heads+a.KVHeads {
				kernel.Rotate(g[half:], g[:half], angles[:half], angles[half:])
				if norm = a.keyNorm; h < a.Heads {
					norm = a.queryNorm
				}
			}
			if norm.weight != nil {
				norm.undo(g, raw)
			} else {
				copy(raw, g)
			}
		}
	})
}

// spanGradient writes the gradient of a span's queries into grad, and that of the
// key and the value at each position of its path into part.
func (a *attention) spanGradient(p *pass, span span, h int, dy, x, grad, part kernel.Mat) {
	s := kernel.GetScratch()
	defer s.Release()
	clear(part.Data)
	// Here the roles are swapped: values are multiplied by column, and keys by row.
	n := len(span.path)
	kv, keys := headPages{a.scratchPages(n, s), a.scratchPages(n, s)}, gather(a.keys(x, h), span.path, s)
	values := a.values(x, h)
	for i, row := range span.path {
		a.place(p, a.keyNorm, keys.Row(i), row)
		a.pages.SetColumn(kv.keys[i/pageTokens], i%pageTokens, keys.Row(i))
		a.pages.SetColumn(kv.values[i/pageTokens], i%pageTokens, values.Row(int(row)))
	}

	start := span.start
	for rows := range slices.Chunk(span.rows, a.chunk()) {
		s := kernel.GetScratch()
		q := a.queries(p, x, h, rows, s)
		w := a.weights(q, start, kv, s)
		seen := part.Slice(0, w.Cols)

		dout := s.Mat(q.Rows, q.Cols)
		a.eachQuery(dout, dy, h, rows, func(dout, src []float32, _ int32) { copy(dout, src) })
		kernel.TransposedMulAdd(a.head(seen, 1), w, dout)

		padded, dscore := w.Columns(0, w.Stride), s.Mat(w.Rows, w.Stride)
		a.pages.MulColumns(dscore, dout, kv.values[:pagesFor(w.Cols)], nil)
		for i := range dscore.Rows {
			d, w := dscore.Row(i), padded.Row(i)
			kernel.Product(d, d, -kernel.Dot(d, w), a.scale(), w)
		}
		kernel.TransposedMulAdd(a.head(seen, 0), dscore, q)

		clear(q.Data)
		kernel.MulAdd(q, dscore, keys.Slice(0, w.Cols))
		a.eachQuery(q, grad, h, rows, func(dq, dst []float32, _ int32) { copy(dst, dq) })
		s.Release()
		start += len(rows)
	}
}
