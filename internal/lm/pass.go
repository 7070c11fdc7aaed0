package lm

import (
	"math"
	"sync"

	"flowcanvas/internal/kernel"
)

// cores is held for each pass. A pass uses every core, so two at once would only
// take turns at a worse grain.
var cores sync.Mutex

// span is a run of one sequence's tokens that a pass computes.
type span struct {
	start  int     // position of the first
	tokens []int32 // their ids
	rows   []int32 // their rows in the pass
	// The tokens before start are in pages when sampling. In training they are
	// other spans' rows, and path lists the row of every position.
	pages []*page
	path  []int32
}

// pass is one run of the model over a batch of spans.
type pass struct {
	*Model
	adapter  *Adapter // may be nil
	spans    []span
	slots    []kernel.Mat
	angles   kernel.Mat // each row's rotary cosines, then its sines
	order    []int32    // the spans' rows, which fixes the order of sums over tokens
	gradient []float32  // of the adapter's parameters
}

func (m *Model) newPass(adapter *Adapter, spans []span, slots []kernel.Mat) *pass {
	p := &pass{Model: m, adapter: adapter, spans: spans, slots: slots, angles: kernel.NewMat(slots[0].Rows, m.HeadDim)}
	freqs := m.frequencies()
	for _, s := range spans {
		p.order = append(p.order, s.rows...)
		for i, row := range s.rows {
			angles := p.angles.Row(int(row))
			for j, f := range freqs {
				sin, cos := math.Sincos(float64(f * float32(s.start+i)))
				angles[j], angles[len(freqs)+j] = float32(cos), float32(sin)
			}
		}
	}
	return p
}

func (p *pass) embed() {
	for _, s := range p.spans {
		for i, token := range s.tokens {
			p.embedding.read(int(token), p.slots[0].Row(int(s.rows[i])))
		}
	}
}

// run takes step i.
func (p *pass) run(i int) {
	var residual kernel.Mat
	if p.steps[i].residual {
		residual = p.slots[i-residualSpan]
	}
	p.steps[i].forward(p, p.slots[i+1], p.slots[i], residual)
}

// forward takes every step, and returns the final hidden states.
func (p *pass) forward() kernel.Mat {
	p.embed()
	for i := range p.steps {
		p.run(i)
	}
	return p.slots[len(p.steps)]
}

// tape is memory for activations: a matrix for each slot. All layers share the
// slots that nothing will read again.
type tape struct {
	arena kernel.Arena
	slots []kernel.Mat
	used  int // rows recorded by a sampler; more than it has once one did not fit
}

// newTape makes room for rows tokens. With an adapter to train, it keeps what
// that adapter's gradient needs.
func (m *Model) newTape(rows int, training *Adapter) *tape {
	t := &tape{slots: make([]kernel.Mat, len(m.steps)+1)}
	var shared [stepsPerLayer]kernel.Mat
	for slot := range t.slots {
		role := &shared[slot%stepsPerLayer]
		if m.keeps(slot, training) {
			role = new(kernel.Mat)
		}
		if role.Data == nil {
			*role = t.arena.Mat(rows, m.slotWidth(slot))
		}
		t.slots[slot] = *role
	}
	return t
}

// keeps reports whether the backward pass reads a slot. A frozen linear step does
// not need its input.
func (m *Model) keeps(slot int, training *Adapter) bool {
	if training == nil || slot == len(m.steps) {
		return training != nil
	}
	l, isLinear := m.steps[slot].op.(*linear)
	return !isLinear || training.patch(l) != nil
}

func (t *tape) rows() int { return t.slots[0].Rows }

// window returns rows lo to hi-1 of every slot.
func (t *tape) window(lo, hi int) []kernel.Mat {
	slots := make([]kernel.Mat, len(t.slots))
	for i, m := range t.slots {
		slots[i] = m.Slice(lo, hi)
	}
	return slots
}
