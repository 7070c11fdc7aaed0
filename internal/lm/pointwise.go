package lm

import (
	"math"

	"flowcanvas/internal/kernel"
)

// rmsNorm is y = weight · x / √(mean(x²) + ε).
type rmsNorm struct {
	weight  []float32
	epsilon float32
}

func (n rmsNorm) scale(x []float32) float32 {
	return float32(1 / math.Sqrt(float64(kernel.Dot(x, x)/float32(len(x))+n.epsilon)))
}

func (n rmsNorm) apply(y, x []float32) { kernel.Product(y, x, 0, n.scale(x), n.weight) }

// undo overwrites x with its gradient, and spoils dy.
func (n rmsNorm) undo(dy, x []float32) {
	s := n.scale(x)
	kernel.Product(dy, dy, 0, s, n.weight)
	kernel.Combine(x, 1, dy, -s*s*kernel.Dot(dy, x)/float32(len(x)), x)
}

func (n rmsNorm) forward(_ *pass, y, x, _ kernel.Mat) {
	x.Each(func(i int, x []float32) { n.apply(y.Row(i), x) })
}

func (n rmsNorm) backward(_ *pass, dy, x kernel.Mat) {
	x.Each(func(i int, x []float32) { n.undo(dy.Row(i), x) })
}

// swiGLU is silu(gate) · up, for rows that hold gate and then up.
type swiGLU struct{}

func (swiGLU) forward(_ *pass, y, x, _ kernel.Mat) {
	x.Each(func(i int, x []float32) { kernel.SwiGLU(y.Row(i), x[:y.Cols], x[y.Cols:]) })
}

func (swiGLU) backward(_ *pass, dy, x kernel.Mat) {
	x.Each(func(i int, x []float32) { kernel.SwiGLUGrad(x[:dy.Cols], x[dy.Cols:], dy.Row(i)) })
}
