package lm

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"flowcanvas/internal/kernel"
)

// Legal is the set of tokens that a choice is between. Its zero value is the whole vocabulary.
type Legal struct {
	Only   []int32 // if any, just these; no other logit is computed
	Except []int32 // otherwise, all but these
}

// index finds a token among the logits of the choice.
func (l Legal) index(token int32) int {
	if l.Only == nil {
		return int(token)
	}
	return slices.Index(l.Only, token)
}

func (l Legal) token(index int) int32 {
	if l.Only == nil {
		return int32(index)
	}
	return l.Only[index]
}

// head turns hidden states into logits.
type head struct {
	table      table
	weights    *kernel.Weights
	transposed func() []*kernel.Weights // for each headPiece tokens
}

// headPiece keeps the rows of the backward product short enough for the cache.
const headPiece = 2048

func newHead(t table, w *kernel.Weights) head {
	return head{t, w, sync.OnceValue(func() (pieces []*kernel.Weights) {
		for lo := 0; lo < w.Out; lo += headPiece {
			pieces = append(pieces, w.Transposed(lo, min(lo+headPiece, w.Out)))
		}
		return pieces
	})}
}

// logits holds the logits of a batch of choices.
type logits struct {
	of    [][]float32
	whole kernel.Mat // the rows of the choices that span the vocabulary, in order
}

// logits computes, for each hidden state, the logits of its legal tokens.
func (h head) logits(hidden [][]float32, legal []Legal, s *kernel.Scratch) logits {
	l, open := logits{of: make([][]float32, len(hidden))}, 0
	for _, legal := range legal {
		if legal.Only == nil {
			open++
		}
	}
	x, row := s.Mat(open, h.weights.In), s.Floats(h.weights.In)
	l.whole, open = s.Mat(open, h.weights.Out), 0
	for i, legal := range legal {
		if legal.Only == nil {
			copy(x.Row(open), hidden[i])
			l.of[i], open = l.whole.Row(open), open+1
			continue
		}
		l.of[i] = s.Floats(len(legal.Only))
		for j, token := range legal.Only {
			h.table.read(int(token), row)
			l.of[i][j] = kernel.Dot(row, hidden[i])
		}
	}
	h.weights.Mul(l.whole, kernel.Mat{}, x)
	return l
}

// backward returns the gradient of each hidden state, given that of the logits.
func (h head) backward(d logits, legal []Legal, s *kernel.Scratch) [][]float32 {
	dx := s.Mat(d.whole.Rows, h.weights.In)
	clear(dx.Data)
	if dx.Rows > 0 {
		for i, piece := range h.transposed() {
			piece.Mul(dx, dx, d.whole.Columns(i*headPiece, i*headPiece+piece.In))
		}
	}
	grads, row, open := make([][]float32, len(legal)), s.Floats(dx.Cols), 0
	for i, legal := range legal {
		if legal.Only == nil {
			grads[i], open = dx.Row(open), open+1
			continue
		}
		grads[i] = s.Floats(dx.Cols)
		clear(grads[i])
		for j, token := range legal.Only {
			h.table.read(int(token), row)
			kernel.Combine(grads[i], 1, grads[i], d.of[i][j], row)
		}
	}
	return grads
}

// softmax is the distribution of one choice.
type softmax struct {
	logits                []float32
	top, inverseT, logSum float32
}

// banned stands in for the logit of an illegal token. It is finite, so that its
// product with a probability of nearly zero is too.
const banned = -1e6

// newSoftmax masks logits in place, and fills weights with the unnormalised
// probabilities, whose sum it returns. A temperature of 0 is read as 1.
func newSoftmax(logits []float32, legal Legal, temperature float64, weights []float32) (d softmax, sum float32) {
	for _, token := range legal.Except {
		logits[token] = banned
	}
	d = softmax{logits: logits, top: kernel.Max(logits), inverseT: 1}
	if temperature > 0 {
		d.inverseT = float32(1 / temperature)
	}
	sum = kernel.Exp(weights, logits, -d.top, d.inverseT)
	d.logSum = float32(math.Log(float64(sum)))
	return d, sum
}

func (d softmax) logProb(i int) float32 { return (d.logits[i]-d.top)*d.inverseT - d.logSum }

// draw picks an index of logits, the likeliest if temperature is 0. It reports
// false if the logits are not numbers.
func draw(logits []float32, legal Legal, temperature float64, rng *rand.Rand) (index int, logProb float32, ok bool) {
	s := kernel.GetScratch()
	defer s.Release()
	weights := s.Floats(len(logits))
	d, sum := newSoftmax(logits, legal, temperature, weights)
	if !(sum > 0) {
		return 0, 0, false
	}
	if temperature > 0 {
		left := rng.Float64() * float64(sum)
		for i, w := range weights {
			if left -= float64(w); left < 0 {
				return i, d.logProb(i), true
			}
		}
	}
	index = slices.Index(logits, d.top)
	return index, d.logProb(index), true
}
