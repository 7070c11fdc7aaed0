package grpo

import (
	"math/rand/v2"

	"flowcanvas/datasets"
)

// The random streams of a run.
const (
	initStream = iota
	orderStream
	teacherStream
	rolloutStream
)

// stream returns the generator for one use of randomness, such as one rollout of one step.
func stream(seed uint64, use, major, minor int) *rand.Rand {
	return rand.New(rand.NewPCG(seed, uint64(use)<<60^uint64(major)<<24^uint64(minor)))
}

// deck deals tasks for ever. It takes turns between the sources and kinds of task,
// so that each weighs the same, and reshuffles each when it runs out.
type deck struct {
	seed   uint64
	piles  [][]datasets.Task
	orders []shuffle
}

type shuffle struct {
	round int
	order []int
}

func newDeck(tasks []datasets.Task, seed uint64) *deck {
	d, index := &deck{seed: seed}, map[[2]string]int{}
	for _, task := range tasks {
		key := [2]string{task.Source, string(task.Problem.Kind)}
		if _, ok := index[key]; !ok {
			index[key], d.piles, d.orders = len(d.piles), append(d.piles, nil), append(d.orders, shuffle{})
		}
		d.piles[index[key]] = append(d.piles[index[key]], task)
	}
	return d
}

// deal returns the n-th task. It is not safe for concurrent use.
func (d *deck) deal(n int) datasets.Task {
	p := n % len(d.piles)
	pile, s, n := d.piles[p], &d.orders[p], n/len(d.piles)
	if round := n / len(pile); s.order == nil || s.round != round {
		*s = shuffle{round, stream(d.seed, orderStream, round, p).Perm(len(pile))}
	}
	return pile[s.order[n%len(pile)]]
}
