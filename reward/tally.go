package reward

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"

	"flowcanvas/datasets"
)

// A Tally sums up the grades of replies, several of which may be to one task.
// The zero Tally is ready to use.
type Tally struct {
	replies, errors int
	score           float64
	index           map[TaskKey]int
	tasks           []attempts
}

type attempts struct{ made, right int }

// TaskKey is the same for tasks that have the same problem and gold, whatever their ids.
type TaskKey [sha256.Size]byte

// KeyOf returns a task's key.
func KeyOf(task datasets.Task) TaskKey {
	hash := sha256.New()
	fmt.Fprint(hash, task.Problem.Kind, task.Problem.Text, task.Gold.Answers, task.Gold.Test, task.Gold.Cases)
	return TaskKey(hash.Sum(nil))
}

// Add counts a reply. One that could not be graded stays in every denominator.
func (t *Tally) Add(task TaskKey, graded Graded, err error) {
	i, seen := t.index[task]
	if !seen {
		if t.index == nil {
			t.index = map[TaskKey]int{}
		}
		i, t.index[task], t.tasks = len(t.tasks), len(t.tasks), append(t.tasks, attempts{})
	}
	t.replies++
	t.tasks[i].made++
	if err != nil {
		t.errors++
		return
	}
	if t.score += graded.Score; graded.Score == 1 {
		t.tasks[i].right++
	}
}

// Summary is what a [Tally] comes to.
type Summary struct {
	Replies int     `json:"replies"`
	Tasks   int     `json:"tasks"`
	Errors  int     `json:"errors"`
	Score   float64 `json:"score"` // the mean over replies
	// PassAt is the mean over tasks of [PassAtK], where passing is a score of 1. It is
	// given if any task has several replies, for the usual k that every task has enough for.
	PassAt map[int]float64 `json:"pass_at_k,omitempty"`
}

// Summary returns the totals so far.
func (t *Tally) Summary() Summary {
	s := Summary{Replies: t.replies, Tasks: len(t.tasks), Errors: t.errors, Score: t.score / float64(max(t.replies, 1))}
	if s.Replies == s.Tasks {
		return s
	}
	fewest := math.MaxInt
	for _, a := range t.tasks {
		fewest = min(fewest, a.made)
	}
	s.PassAt = map[int]float64{}
	for _, k := range slices.DeleteFunc([]int{1, 2, 4, 5, 8, 10, 16, 32, 64, 100, fewest}, func(k int) bool { return k > fewest }) {
		sum := 0.0
		for _, a := range t.tasks {
			sum += PassAtK(a.made, a.right, k)
		}
		s.PassAt[k] = sum / float64(len(t.tasks))
	}
	return s
}
