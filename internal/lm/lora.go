package lm

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"flowcanvas/internal/kernel"
)

const maxRank = 1024

var projections = []string{"q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"}

// LoRA describes an adapter: each target W becomes W + (Alpha/Rank)·B·A.
type LoRA struct {
	Rank    int
	Alpha   float64
	Targets []string // projection names, such as q_proj
}

// Validate names a setting that is out of range.
func (c LoRA) Validate() error {
	if c.Rank < 1 || c.Rank > maxRank || !(c.Alpha > 0 && c.Alpha < math.MaxFloat32) {
		return fmt.Errorf("LoRA needs a rank from 1 to %d and a positive alpha, not %d and %v", maxRank, c.Rank, c.Alpha)
	}
	for _, name := range c.Targets {
		if !slices.Contains(projections, name) {
			return fmt.Errorf("no projection named %q; use %s", name, strings.Join(projections, ", "))
		}
	}
	return nil
}

// Adapter is a set of low-rank patches on one model's projections.
type Adapter struct {
	model   *Model
	rank    int
	alpha   float64
	params  []float32
	patches []*patch // by linear.index; nil where there is none
}

// patch is the LoRA matrices of one linear step. Its parameters are every part's
// A [rank, in], stacked, and then each part's Bᵀ [rank, out].
type patch struct {
	*Adapter
	in     int
	parts  []projection
	lo, hi int      // its range of the adapter's parameters
	down   factor   // A
	up     []factor // each part's B, times the scale
}

// factor is a matrix packed for the forward product and for the backward one.
type factor struct{ forward, backward *kernel.Weights }

// NewAdapter returns an adapter that changes nothing yet: as in PEFT, A is
// uniform in ±1/√in and B is zero.
func (m *Model) NewAdapter(c LoRA, rng *rand.Rand) (*Adapter, error) {
	a, err := m.zeroAdapter(c, func(p projection) bool { return slices.Contains(c.Targets, p.name) })
	if err != nil {
		return nil, err
	}
	a.Update(func(params []float32) {
		for p := range a.all {
			bound, data := 1/math.Sqrt(float64(p.in)), p.a(params).Data
			for i := range data {
				data[i] = float32((2*rng.Float64() - 1) * bound)
			}
		}
	})
	return a, nil
}

func (m *Model) zeroAdapter(c LoRA, targeted func(projection) bool) (*Adapter, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	a, size := &Adapter{model: m, rank: c.Rank, alpha: c.Alpha, patches: make([]*patch, len(m.linears))}, 0
	for i, l := range m.linears {
		p := &patch{Adapter: a, in: l.in, lo: size}
		for _, part := range l.parts {
			if targeted(part) {
				p.parts, size = append(p.parts, part), size+c.Rank*(l.in+part.out)
				p.hi, a.patches[i] = size, p
			}
		}
	}
	if size == 0 {
		return nil, errors.New("the adapter targets none of the model's projections")
	}
	a.params = make([]float32, size)
	return a, nil
}

// Params returns the trainable parameters. Change them only through Update.
func (a *Adapter) Params() []float32 { return a.params }

// Update lets change rewrite the parameters. No sampler may be using the adapter,
// and one that has must be Reset.
func (a *Adapter) Update(change func(params []float32)) {
	change(a.params)
	pack := func(m kernel.Mat, scale float32) (w, transposed *kernel.Weights) {
		w = kernel.Heap.Pack(kernel.F32, m.Rows, m.Cols, func(i int, dst []float32) { kernel.Scale(dst, scale, m.Row(i)) })
		return w, w.Transposed(0, w.Out)
	}
	for p := range a.all {
		p.down.forward, p.down.backward = pack(p.a(a.params), 1)
		p.up = make([]factor, len(p.parts))
		for i := range p.up {
			p.up[i].backward, p.up[i].forward = pack(p.b(a.params, i), a.scale())
		}
	}
}

func (a *Adapter) scale() float32 { return float32(a.alpha / float64(a.rank)) }

// Clone returns an independent copy.
func (a *Adapter) Clone() *Adapter {
	c := &Adapter{model: a.model, rank: a.rank, alpha: a.alpha, params: slices.Clone(a.params), patches: slices.Clone(a.patches)}
	for i, p := range a.patches {
		if p != nil {
			twin := *p // packed weights are replaced, never changed, so they can be shared
			twin.Adapter, c.patches[i] = c, &twin
		}
	}
	return c
}

func (a *Adapter) all(yield func(*patch) bool) {
	for _, p := range a.patches {
		if p != nil && !yield(p) {
			return
		}
	}
}

func (a *Adapter) patch(l *linear) *patch {
	if a == nil {
		return nil
	}
	return a.patches[l.index]
}

// a and b find the matrices in the parameters, or in a gradient laid out like them.
func (p *patch) a(params []float32) kernel.Mat {
	return kernel.AsMat(params[p.lo:], p.rank*len(p.parts), p.in)
}

func (p *patch) b(params []float32, part int) kernel.Mat {
	start := p.lo + p.rank*len(p.parts)*p.in
	for _, earlier := range p.parts[:part] {
		start += p.rank * earlier.out
	}
	return kernel.AsMat(params[start:], p.rank, p.parts[part].out)
}

// share returns one part's columns of the low-rank activations.
func (p *patch) share(low kernel.Mat, part int) kernel.Mat {
	return low.Columns(part*p.rank, (part+1)*p.rank)
}

func (p *patch) project(x kernel.Mat, s *kernel.Scratch) kernel.Mat {
	low := s.Mat(x.Rows, p.rank*len(p.parts))
	p.down.forward.Mul(low, kernel.Mat{}, x)
	return low
}

func (p *patch) forward(y, x kernel.Mat) {
	s := kernel.GetScratch()
	defer s.Release()
	low := p.project(x, s)
	for i, part := range p.parts {
		p.up[i].forward.Mul(part.of(y), part.of(y), p.share(low, i))
	}
}

// backward fills in the patch's gradient. frozen overwrites x with the frozen
// weights' share of its gradient, to which the patch's is then added.
func (p *patch) backward(run *pass, dy, x kernel.Mat, frozen func()) {
	s := kernel.GetScratch()
	defer s.Release()
	low := p.project(x, s)
	kernel.Scale(low.Data, p.scale(), low.Data)
	dlow := s.Mat(low.Rows, low.Cols)
	for i, part := range p.parts {
		p.up[i].backward.Mul(p.share(dlow, i), kernel.Mat{}, part.of(dy))
		sumOuterProducts(p.b(run.gradient, i), p.share(low, i), part.of(dy), run.order)
	}
	sumOuterProducts(p.a(run.gradient), dlow, x, run.order)
	frozen()
	p.down.backward.Mul(x, x, dlow)
}

// sumOuterProducts adds aᵀ·b to c, taking the rows of a and b in the given order.
func sumOuterProducts(c, a, b kernel.Mat, order []int32) {
	const band, width = 48, 3 * kernel.Panel
	kernel.Parallel((c.Cols+width-1)/width, func(task int) {
		lo, hi := task*width, min((task+1)*width, c.Cols)
		for rows := range slices.Chunk(order, band) {
			s := kernel.GetScratch()
			kernel.TransposedMulAdd(c.Columns(lo, hi), gather(a, rows, s), gather(b.Columns(lo, hi), rows, s))
			s.Release()
		}
	})
}

func gather(m kernel.Mat, rows []int32, s *kernel.Scratch) kernel.Mat {
	dst := s.Mat(len(rows), m.Cols)
	for i, row := range rows {
		copy(dst.Row(i), m.Row(int(row)))
	}
	return dst
}
