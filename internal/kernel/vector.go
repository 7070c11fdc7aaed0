package kernel

import "math"

// inParts covers n elements with at most two calls: the whole vectors with the
// set in use, and what is left with plain Go.
func inParts(n int, do func(s *set, i, n int)) {
	whole := n &^ 15
	if whole > 0 {
		do(&use, 0, whole)
	}
	if whole < n {
		do(&plain, whole, n-whole)
	}
}

// Dot returns the sum of x[i]·y[i].
func Dot(x, y []float32) (sum float32) {
	y = y[:len(x)]
	inParts(len(x), func(s *set, i, n int) { sum += s.dot(&x[i], &y[i], n) })
	return sum
}

// Max returns the largest element.
func Max(x []float32) float32 {
	top := float32(math.Inf(-1))
	inParts(len(x), func(s *set, i, n int) { top = max(top, s.max(&x[i], n)) })
	return top
}

// Combine sets dst[i] = p·x[i] + q·y[i].
func Combine(dst []float32, p float32, x []float32, q float32, y []float32) {
	x, y = x[:len(dst)], y[:len(dst)]
	inParts(len(dst), func(s *set, i, n int) { s.combine(&dst[i], &x[i], &y[i], p, q, n) })
}

// Add adds x to dst.
func Add(dst, x []float32) { Combine(dst, 1, dst, 1, x) }

// Scale sets dst[i] = p·x[i].
func Scale(dst []float32, p float32, x []float32) { Combine(dst, p, x, 0, x) }

// Product sets dst[i] = (x[i] + shift)·scale·y[i].
func Product(dst, x []float32, shift, scale float32, y []float32) {
	x, y = x[:len(dst)], y[:len(dst)]
	inParts(len(dst), func(s *set, i, n int) { s.product(&dst[i], &x[i], &y[i], shift, scale, n) })
}

// Exp sets dst[i] = exp((x[i] + shift)·scale), with the exponent clamped to ±60,
// and returns the sum.
func Exp(dst, x []float32, shift, scale float32) (sum float32) {
	x = x[:len(dst)]
	inParts(len(dst), func(s *set, i, n int) { sum += s.exp(&dst[i], &x[i], shift, scale, n) })
	return sum
}

// SwiGLU sets dst[i] = silu(gate[i])·up[i].
func SwiGLU(dst, gate, up []float32) {
	gate, up = gate[:len(dst)], up[:len(dst)]
	inParts(len(dst), func(s *set, i, n int) { s.swiglu(&dst[i], &gate[i], &up[i], n) })
}

// SwiGLUGrad replaces gate and up by their gradients, given the result's.
func SwiGLUGrad(gate, up, dy []float32) {
	gate, up = gate[:len(dy)], up[:len(dy)]
	inParts(len(dy), func(s *set, i, n int) { s.swigluGrad(&gate[i], &up[i], &dy[i], n) })
}

// Rotate turns each point (x[i], y[i]) by the angle with the given cosine and
// sine. Swapping x and y turns it back.
func Rotate(x, y, cos, sin []float32) {
	y, cos, sin = y[:len(x)], cos[:len(x)], sin[:len(x)]
	inParts(len(x), func(s *set, i, n int) { s.rotate(&x[i], &y[i], &cos[i], &sin[i], n) })
}

// WidenBF16 converts BF16 values to float32.
func WidenBF16(dst []float32, x []uint16) {
	x = x[:len(dst)]
	inParts(len(dst), func(s *set, i, n int) { s.widenBF16(&dst[i], &x[i], n) })
}

func roundF16(dst []uint16, x []float32) {
	dst = dst[:len(x)]
	inParts(len(x), func(s *set, i, n int) { s.roundF16(&dst[i], &x[i], n) })
}

func roundBF16(dst []uint16, x []float32) {
	dst = dst[:len(x)]
	inParts(len(x), func(s *set, i, n int) { s.roundBF16(&dst[i], &x[i], n) })
}

// apply writes blockBytes for each block of x, the last one padded with zeros.
func (q quantizer) apply(dst []byte, x []float32) {
	whole := len(x) / block * block
	dst = dst[:ceilDiv(len(x), block)*blockBytes]
	if whole > 0 {
		q(&dst[0], &x[0], whole)
	}
	if whole < len(x) {
		var last [block]float32
		copy(last[:], x[whole:])
		q(&dst[whole/block*blockBytes], &last[0], block)
	}
}
