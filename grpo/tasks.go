package grpo

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"flowcanvas/datasets"
	"flowcanvas/internal/rundir"
)

// The random streams of a run.
const (
	initStream = iota
	orderStream
	teacherStream
	rolloutStream
	focusStream
)

// stream returns the generator for one use of randomness, such as one rollout of one step.
func stream(seed uint64, use, major, minor int) *rand.Rand {
	return rand.New(rand.NewPCG(seed, uint64(use)<<60^uint64(major)<<24^uint64(minor)))
}

// Deck deals tasks for ever. It takes turns between the data sets, and reshuffles
// each when it runs out.
type Deck struct {
	seed  uint64
	piles []pile
	dealt []uint64 // the digests of the problems dealt since the last record
}

type pile struct {
	tasks []datasets.Task
	round int
	order []int
}

// NewDeck returns a deck of the sets, none of which may be empty.
func NewDeck(sets []datasets.Set, seed uint64) *Deck {
	d := &Deck{seed: seed}
	for _, set := range sets {
		d.piles = append(d.piles, pile{tasks: set.Tasks})
	}
	return d
}

// Deal returns the n-th task. It is not safe for concurrent use.
func (d *Deck) Deal(n int) datasets.Task {
	set, task := d.place(n)
	return d.piles[set].tasks[task]
}

// place is Deal, by the index of the set and the task's within it.
func (d *Deck) place(n int) (set, task int) {
	set = n % len(d.piles)
	p, n := &d.piles[set], n/len(d.piles)
	if round := n / len(p.tasks); p.order == nil || p.round != round {
		p.round, p.order = round, shuffle(p.tasks, stream(d.seed, orderStream, round, set))
	}
	task = p.order[n%len(p.tasks)]
	d.dealt = append(d.dealt, p.tasks[task].Problem.Digest())
	return set, task
}

// Record adds the problems dealt to those that some adapters are known to have learnt
// from, so that an evaluation can tell which of its tasks are not new.
func (d *Deck) Record(adapters ...string) error {
	for _, adapter := range adapters {
		if err := rundir.AddTrainedOn(adapter, d.dealt); err != nil {
			return err
		}
	}
	d.dealt = nil
	return nil
}

// shuffle returns a random order in which each kind of task is spread evenly, so
// that even a small batch has them in their true proportions.
func shuffle(tasks []datasets.Task, rng *rand.Rand) []int {
	total, seen := map[datasets.Kind]float64{}, map[datasets.Kind]float64{}
	for _, task := range tasks {
		total[task.Problem.Kind]++
	}
	order, place := rng.Perm(len(tasks)), make([]float64, len(tasks))
	for _, i := range order {
		kind := tasks[i].Problem.Kind
		place[i] = (seen[kind] + 0.5) / total[kind]
		seen[kind]++
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(place[a], place[b]) })
	return order
}
