package lm

import (
	"sync"

	"flowcanvas/internal/kernel"
)

// projection is one of a checkpoint's matrices, as a range of a linear step's outputs.
type projection struct {
	name        string // such as q_proj
	path        string // such as model.layers.0.self_attn.q_proj
	offset, out int
	bias        []float32
}

func (p projection) of(y kernel.Mat) kernel.Mat { return y.Columns(p.offset, p.offset+p.out) }

// linear is the projections that read one input, fused into one product, plus
// the adapter's low-rank patch on them.
type linear struct {
	index      int // in Model.linears
	in, out    int
	parts      []projection
	weights    *kernel.Weights
	transposed func() *kernel.Weights
}

func (m *Model) newLinear(f *tensorFiles, prefix string, in int, parts []projection) *linear {
	l := &linear{index: len(m.linears), in: in, parts: parts}
	m.linears = append(m.linears, l)
	tables := make([]table, len(parts))
	for i := range parts {
		p := &parts[i]
		p.path, p.offset = prefix+p.name, l.out
		l.out += p.out
		tables[i] = f.matrix(p.path+".weight", p.out, in)
		if f.has(p.path + ".bias") {
			p.bias = f.vector(p.path+".bias", p.out)
		}
	}
	if f.err == nil {
		l.weights = m.pack(tables...)
	}
	l.transposed = sync.OnceValue(func() *kernel.Weights { return l.weights.Transposed(0, l.out) })
	return l
}

func (l *linear) forward(p *pass, y, x, residual kernel.Mat) {
	l.weights.Mul(y, residual, x)
	for _, part := range l.parts {
		if part.bias != nil {
			part.of(y).Each(func(_ int, y []float32) { kernel.Add(y, part.bias) })
		}
	}
	if patch := p.adapter.patch(l); patch != nil {
		patch.forward(y, x)
	}
}

func (l *linear) backward(p *pass, dy, x kernel.Mat) {
	frozen := func() { l.transposed().Mul(x, kernel.Mat{}, dy) }
	if patch := p.adapter.patch(l); patch != nil {
		patch.backward(p, dy, x, frozen)
	} else {
		frozen()
	}
}
