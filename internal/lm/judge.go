package lm

import (
	"math"
	"slices"

	"flowcanvas/internal/kernel"
)

// judge is the masked log-softmax: it scores a batch's choices from the final hidden states.
type judge struct {
	head        head
	batch       *batch
	temperature float64
	scratch     *kernel.Scratch

	// These have an entry for each choice.
	rows    []int
	legal   []Legal
	targets [][]target
	aside   []int
	logits  logits
	dists   []softmax
	spreads []softmax // over the tokens that the entropy counts
	scores  []Score
}

// target is a logit's weight in a choice's log-probability.
type target struct {
	index  int
	weight float32
}

func (t *Trainer) newJudge(b *batch, temperature float64) *judge {
	j := &judge{head: t.model.head, batch: b, temperature: temperature, scratch: &t.scratch}
	for _, m := range b.members {
		for _, c := range m.Choices {
			var targets []target
			for i, weight := range c.Target {
				targets = append(targets, target{i, weight})
			}
			if targets == nil {
				targets = []target{{c.Legal.index(m.Tokens[c.At]), 1}}
			}
			j.rows, j.legal, j.targets = append(j.rows, int(m.path[c.At-1])), append(j.legal, c.Legal), append(j.targets, targets)
			j.aside = append(j.aside, c.Aside)
		}
	}
	j.dists, j.spreads, j.scores = make([]softmax, len(j.rows)), make([]softmax, len(j.rows)), make([]Score, len(j.rows))
	return j
}

// bySequence yields each sequence's index and scores.
func (j *judge) bySequence(yield func(int, []Score) bool) {
	rest := j.scores
	for _, m := range j.batch.members {
		n := len(m.Choices)
		if !yield(m.index, rest[:n:n]) {
			return
		}
		rest = rest[n:]
	}
}

// eachChoice gives every choice a buffer the size of its logits.
func (j *judge) eachChoice(do func(i int, buf []float32)) {
	kernel.Parallel(len(j.rows), func(i int) {
		s := kernel.GetScratch()
		defer s.Release()
		do(i, s.Floats(len(j.logits.of[i])))
	})
}

func (j *judge) forward(hidden kernel.Mat) {
	states := make([][]float32, len(j.rows))
	for i, row := range j.rows {
		states[i] = hidden.Row(row)
	}
	j.logits = j.head.logits(states, j.legal, j.scratch)
	j.eachChoice(func(i int, weights []float32) {
		d, sum := newSoftmax(j.logits.of[i], j.legal[i], j.temperature, weights)
		e := d
		if j.aside[i] > 0 {
			weights = weights[:len(weights)-j.aside[i]]
			e, sum = newSoftmax(slices.Clone(d.logits[:len(weights)]), Legal{}, j.temperature, weights)
		}
		score := Score{Entropy: e.logSum - (kernel.Dot(weights, e.logits)/sum-e.top)*e.inverseT}
		for _, t := range j.targets[i] {
			score.LogProb += t.weight * d.logProb(t.index)
		}
		j.dists[i], j.spreads[i], j.scores[i] = d, e, score
	})
}

// differentiate overwrites the logits with their gradient, less the target's term.
// For logit k at temperature T,
//
//	∂logProb = (targetₖ − pₖ)/T  and  ∂entropy = −pₖ·(log pₖ + entropy)/T.
func (d softmax) differentiate(g Score, entropy float32, weights []float32) {
	kernel.Exp(weights, d.logits, -d.top, d.inverseT)
	kernel.Scale(d.logits, g.Entropy*d.inverseT, d.logits)
	shift := g.LogProb + g.Entropy*(entropy-d.top*d.inverseT-d.logSum)
	kernel.Product(d.logits, d.logits, shift, -d.inverseT*float32(math.Exp(-float64(d.logSum))), weights)
}

// backward overwrites hidden with its gradient.
func (j *judge) backward(grad []Score, hidden kernel.Mat) {
	j.eachChoice(func(i int, weights []float32) {
		d, g := j.dists[i], grad[i]
		if j.aside[i] == 0 {
			d.differentiate(g, j.scores[i].Entropy, weights)
		} else {
			e := j.spreads[i]
			d.differentiate(Score{LogProb: g.LogProb}, 0, weights)
			e.differentiate(Score{Entropy: g.Entropy}, j.scores[i].Entropy, weights[:len(e.logits)])
			kernel.Add(d.logits[:len(e.logits)], e.logits)
		}
		for _, t := range j.targets[i] {
			d.logits[t.index] += g.LogProb * t.weight * d.inverseT
		}
	})
	hidden.Each(func(_ int, row []float32) { clear(row) })
	for i, g := range j.head.backward(j.logits, j.legal, j.scratch) {
		kernel.Add(hidden.Row(j.rows[i]), g)
	}
}
