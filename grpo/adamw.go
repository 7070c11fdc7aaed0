package grpo

import (
	"errors"
	"math"

	"flowcanvas/internal/kernel"
)

// AdamW is the optimiser.
type AdamW struct {
	beta1          float32
	updates        int
	mean, variance []float32
}

const beta2, epsilon = 0.999, 1e-8

// NewAdamW returns an optimiser of so many parameters.
func NewAdamW(params int, beta1 float64) *AdamW {
	return &AdamW{beta1: float32(beta1), mean: make([]float32, params), variance: make([]float32, params)}
}

// clipGradient scales grad down to maxNorm if it is longer, and returns its norm before that.
func clipGradient(grad []float32, maxNorm float64) (float64, error) {
	norm := math.Sqrt(float64(kernel.Dot(grad, grad)))
	if math.IsNaN(norm) || math.IsInf(norm, 0) {
		return 0, errors.New("training diverged: the gradient is not finite; lower the learning rate")
	}
	if norm > maxNorm {
		kernel.Scale(grad, float32(maxNorm/norm), grad)
	}
	return norm, nil
}

// Apply moves params one step against grad.
func (o *AdamW) Apply(params, grad []float32, rate, decay float64) {
	o.updates++
	step := float32(rate / (1 - math.Pow(float64(o.beta1), float64(o.updates))))
	unbias, keep := float32(1/(1-math.Pow(beta2, float64(o.updates)))), float32(1-rate*decay)
	kernel.Split(len(params), 4, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			g := grad[i]
			o.mean[i] = o.beta1*o.mean[i] + (1-o.beta1)*g
			o.variance[i] = beta2*o.variance[i] + (1-beta2)*g*g
			params[i] = keep*params[i] - step*o.mean[i]/(float32(math.Sqrt(float64(o.variance[i]*unbias)))+epsilon)
		}
	})
}

// schedule is the share of the peak learning rate at a step, counted from 0: a
// straight ramp, then a cosine down to finalShare.
func schedule(step, ramp, steps int) float64 {
	const finalShare = 0.1
	if step < ramp {
		return float64(step+1) / float64(ramp)
	}
	progress := float64(step-ramp) / float64(max(steps-ramp, 1))
	return finalShare + (1-finalShare)*(1+math.Cos(math.Pi*progress))/2
}
