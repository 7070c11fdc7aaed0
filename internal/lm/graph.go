package lm

import (
	"fmt"
	"hash"
	"hash/fnv"
	"sync"

	"github.com/chewxy/hm"
	g "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"flowcanvas/internal/kernel"
)

// differentiate builds a gorgonia graph with a fused node for each step of p, runs
// it, and adds the gradient of the objective to total. If recorded, the slots
// already hold the forward pass, and only the backward one does work.
func differentiate(p *pass, recorded bool, j *judge, objective Objective, total []float32) (float64, error) {
	p.gradient = make([]float32, len(total))
	if !recorded {
		p.embed()
	}
	b := builder{graph: g.NewGraph()}
	nodes, params := g.Nodes{b.input("embeddings", p.slots[0])}, g.Nodes{}
	for i, s := range p.steps {
		op := &fused{name: fmt.Sprint("step", i), result: p.slots[i+1]}
		if !recorded {
			op.forward = func() { p.run(i) }
		}
		op.backward = func(dy kernel.Mat) { s.backward(p, dy, p.slots[i]) }
		operands := []operand{{nodes[i], p.slots[i]}}
		if s.residual {
			operands = append(operands, operand{node: nodes[i-residualSpan]})
		}
		if l, ok := s.op.(*linear); ok && p.adapter.patch(l) != nil {
			patch := p.adapter.patch(l)
			params = append(params, b.input(fmt.Sprint("lora", i), asRow(p.adapter.params[patch.lo:patch.hi])))
			operands = append(operands, operand{params[len(params)-1], asRow(p.gradient[patch.lo:patch.hi])})
		}
		nodes = append(nodes, b.apply(op, operands...))
	}

	hidden := p.slots[len(p.steps)]
	scores := b.apply(&fused{
		name: "scores", result: asRow(kernel.Cast[float32](j.scores)),
		forward:  func() { j.forward(hidden) },
		backward: func(dy kernel.Mat) { j.backward(kernel.Cast[Score](dy.Row(0)), hidden) },
	}, operand{nodes[len(p.steps)], hidden})

	var loss float64
	slopes := make([]Score, 0, len(j.scores))
	seed := b.apply(&fused{
		name: "objective", result: asRow(kernel.Cast[float32](slopes[:cap(slopes)])),
		forward: func() {
			for i, s := range j.bySequence {
				part, grad := objective(i, s)
				loss, slopes = loss+part, append(slopes, grad[:len(s)]...)
			}
		},
	}, operand{node: scores})
	if b.err != nil {
		return 0, fmt.Errorf("building the gradient graph: %w", b.err)
	}

	grads, err := g.Backpropagate(g.Nodes{scores}, g.Nodes{seed}, params)
	if err != nil {
		return 0, fmt.Errorf("differentiating the graph: %w", err)
	}
	machine := g.NewTapeMachine(b.graph)
	defer machine.Close()
	if err := machine.RunAll(); err != nil {
		return 0, fmt.Errorf("running the gradient graph: %w", err)
	}
	for _, grad := range grads {
		part := asMat(grad.Value()).Data
		kernel.Add(total[:len(part)], part)
		total = total[len(part):]
	}
	return loss, nil
}

// builder adds nodes to a graph, and remembers the first error.
type builder struct {
	graph *g.ExprGraph
	err   error
}

// operand is an input of a fused node, and where backward leaves its gradient.
// Without such a place, its gradient is the result's, as for a residual.
type operand struct {
	node *g.Node
	grad kernel.Mat
}

func (b *builder) input(name string, m kernel.Mat) *g.Node {
	return g.NewMatrix(b.graph, tensor.Float32, g.WithName(name), g.WithShape(m.Rows, m.Cols), g.WithValue(asValue(m)))
}

func (b *builder) apply(op *fused, operands ...operand) *g.Node {
	if b.err != nil {
		return nil
	}
	var node *g.Node
	node, b.err = op.on(operands...)
	return node
}

// fused is a gorgonia op that works in memory set aside for it, so that a pass
// allocates nothing large.
type fused struct {
	name     string
	operands []operand
	result   kernel.Mat
	forward  func()              // fills in result; nil if that is done
	backward func(dy kernel.Mat) // fills in every operand's gradient
	pull     func(dy g.Value)    // set instead of forward on a gradient's node
}

func (f *fused) on(operands ...operand) (*g.Node, error) {
	f.operands = operands
	inputs := make(g.Nodes, len(operands))
	for i, o := range operands {
		inputs[i] = o.node
	}
	return g.ApplyOp(f, inputs...)
}

func (f *fused) Do(inputs ...g.Value) (g.Value, error) {
	if f.forward != nil {
		f.forward()
	} else if f.pull != nil {
		f.pull(inputs[0])
	}
	return asValue(f.result), nil
}

// SymDiff returns a node for each operand's gradient. Whichever runs first
// computes them all.
func (f *fused) SymDiff(_ g.Nodes, _, dy *g.Node) (g.Nodes, error) {
	var once sync.Once
	pull := func(dy g.Value) { once.Do(func() { f.backward(asMat(dy)) }) }
	grads := make(g.Nodes, len(f.operands))
	for i, o := range f.operands {
		if grads[i] = dy; o.grad.Data != nil {
			var err error
			grad := &fused{name: fmt.Sprint(f.name, " gradient ", i), result: o.grad, pull: pull}
			if grads[i], err = grad.on(operand{node: dy}); err != nil {
				return nil, err
			}
		}
	}
	return grads, nil
}

func (f *fused) DiffWRT(inputs int) []bool {
	wrt := make([]bool, inputs)
	for i := range wrt {
		wrt[i] = f.backward != nil
	}
	return wrt
}

func (f *fused) Type() hm.Type {
	types := make([]hm.Type, f.Arity()+1)
	for i := range types {
		types[i] = g.TensorType{Dims: 2, Of: tensor.Float32}
	}
	return hm.NewFnType(types...)
}

func (f *fused) InferShape(...g.DimSizer) (tensor.Shape, error) {
	return tensor.Shape{f.result.Rows, f.result.Cols}, nil
}

func (f *fused) Hashcode() uint32 {
	h := fnv.New32a()
	f.WriteHash(h)
	return h.Sum32()
}

func (f *fused) WriteHash(h hash.Hash) { h.Write([]byte(f.name)) }
func (f *fused) String() string        { return f.name }
func (f *fused) Arity() int            { return len(f.operands) }
func (f *fused) ReturnsPtr() bool      { return false }
func (f *fused) CallsExtern() bool     { return false }
func (f *fused) OverwritesInput() int  { return -1 }

func asRow(data []float32) kernel.Mat { return kernel.AsMat(data, 1, len(data)) }

func asValue(m kernel.Mat) g.Value {
	return tensor.New(tensor.WithShape(m.Rows, m.Cols), tensor.WithBacking(m.Data[:m.Rows*m.Cols]))
}

func asMat(v g.Value) kernel.Mat {
	return kernel.AsMat(v.Data().([]float32), v.Shape()[0], v.Shape()[1])
}
