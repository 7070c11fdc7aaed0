package gepa

import (
	"cmp"
	"slices"
)

// front counts the validation tasks on which each member is among the best. Working up from
// the lowest mean, a member whose every win is shared with a survivor is dominated, and gets 0.
func front(pool []*member) []float64 {
	tasks := len(pool[0].Episodes)
	won, winners := make([][]int, len(pool)), make([]int, tasks)
	for t := range tasks {
		grade := func(m *member) float64 { return m.Episodes[t].Parts.Answer }
		best := grade(slices.MaxFunc(pool, func(a, b *member) int { return cmp.Compare(grade(a), grade(b)) }))
		for i, m := range pool {
			if grade(m) == best {
				won[i], winners[t] = append(won[i], t), winners[t]+1
			}
		}
	}
	wins := make([]float64, len(pool))
	for _, m := range slices.SortedStableFunc(slices.Values(pool), func(a, b *member) int { return cmp.Compare(a.Reward, b.Reward) }) {
		i := slices.Index(pool, m)
		if slices.ContainsFunc(won[i], func(t int) bool { return winners[t] == 1 }) {
			wins[i] = float64(len(won[i]))
			continue
		}
		for _, t := range won[i] {
			winners[t]--
		}
	}
	return wins
}
