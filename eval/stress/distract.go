package stress

import (
	"fmt"

	"flowcanvas/datasets"
)

// asides have names and numbers for a careless reader to pick up, and bear on no task.
var asides = []string{
	"The Tarnwick ferry makes %d crossings each week and seats %d passengers. Its first captain, Ilse Brandvold, retired in %d.",
	"Oakhollow's reading room has %d desks and %d lamps. It was opened by Pavel Ondrasek in %d.",
	"A walk round Lake Verrin takes %d minutes and passes %d benches. Marit Solheim mapped the path in %d.",
	"The Quillon pottery fires %d bowls at once and sells a set for %d crowns. Dara Whitlow founded it in %d.",
	"Fennick Observatory stands %d metres above its valley and has %d steps. Anouk Terral drew its plans in %d.",
}

// Distract returns a problem's text after passages that do not help: the borrowed one,
// as a retriever might wrongly return, or without one, two made-up asides.
func Distract(p datasets.Problem, borrowed string, seed uint64) string {
	if borrowed != "" {
		return preface(p, borrowed)
	}
	rng := random(seed, p.Text)
	aside := func(i int) string {
		return fmt.Sprintf(asides[i], 11+rng.IntN(80), 11+rng.IntN(80), 1850+rng.IntN(150))
	}
	order := rng.Perm(len(asides))
	return preface(p, aside(order[0])+"\n"+aside(order[1]))
}
