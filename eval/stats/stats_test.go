package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func independent(values ...float64) (set []Observation) {
	for i, v := range values {
		set = append(set, Observation{v, uint64(i)})
	}
	return set
}

func repeat(v float64, n int) []float64 { return slices.Repeat([]float64{v}, n) }

func TestKnownValues(t *testing.T) {
	near := func(a, b float64) bool { return math.Abs(a-b) < 1e-3 }
	if got := Score(independent(append(repeat(1, 9), 0)...)); got.Mean != 0.9 || !near(got.Interval[0], 0.5958) || !near(got.Interval[1], 0.9821) {
		t.Errorf("9 of 10: %v", got)
	}
	if !near(student(1), 12.706) || !near(student(10), 2.228) || !near(student(1e6), z) {
		t.Errorf("t: %v, %v, %v", student(1), student(10), student(1e6))
	}
	if got := Score(independent(1), independent(repeat(0, 99)...)); got.Mean != 0.5 {
		t.Errorf("a set's size weighs on the mean: %v", got)
	}
	if got := Difference(nil); got.Interval != [2]float64{-1, 1} {
		t.Errorf("no tasks: %v", got)
	}
}

// An exact sign test needs six wins and no loss for p < 0.05.
func TestFewWinsSettleNothing(t *testing.T) {
	for _, ties := range []int{0, 20, 1000} {
		for wins := range 8 {
			got := Difference(independent(slices.Concat(repeat(1, wins), repeat(0, ties))...))
			if settled := got.Interval[0] > 0; settled != (wins >= 6) || got.Interval[0] == got.Interval[1] {
				t.Errorf("%d wins and %d ties: %v", wins, ties, got)
			}
		}
	}
}

func TestCopiesOfATaskAddNothing(t *testing.T) {
	set := independent(1, 0, 1, 1, 0, 1, 1, 1, 0, 1, -1, 1)
	once, copied := Difference(set), Difference(slices.Repeat(set, 10))
	if math.Abs(once.Interval[0]-copied.Interval[0]) > 1e-9 {
		t.Errorf("%v became %v", once, copied)
	}
}

// population draws sets of differences. A set of scores is one with no losses.
type population struct {
	clusters, most int     // each cluster has 1 to most tasks
	alike          float64 // the chance that a task copies its cluster's outcome
	win, loss      float64
	graded         bool // values shrink by a random factor, as with F1
}

func (p population) truth() float64 {
	if p.graded {
		return (p.win - p.loss) / 2
	}
	return p.win - p.loss
}

func (p population) draw(rng *rand.Rand) (set []Observation) {
	outcome := func() float64 {
		size := 1.0
		if p.graded {
			size = rng.Float64()
		}
		switch u := rng.Float64(); {
		case u < p.win:
			return size
		case u < p.win+p.loss:
			return -size
		}
		return 0
	}
	for c := range p.clusters {
		shared := outcome()
		for range 1 + rng.IntN(p.most) {
			v := shared
			if rng.Float64() >= p.alike {
				v = outcome()
			}
			set = append(set, Observation{v, uint64(c)})
		}
	}
	return set
}

func coverage(interval func(...[]Observation) Estimate, sets []population, keepClusters bool) float64 {
	const trials = 2000 // a standard error of half a point
	rng, covered := rand.New(rand.NewPCG(1, 2)), 0
	for range trials {
		var drawn [][]Observation
		truth := 0.0
		for _, p := range sets {
			set := p.draw(rng)
			for i := range set {
				if !keepClusters {
					set[i].Cluster = uint64(i)
				}
			}
			drawn, truth = append(drawn, set), truth+p.truth()/float64(len(sets))
		}
		if got := interval(drawn...).Interval; got[0] <= truth && truth <= got[1] {
			covered++
		}
	}
	return float64(covered) / trials
}

func TestCoverage(t *testing.T) {
	for _, c := range []struct {
		name    string
		sets    []population
		ceiling float64 // beyond which the interval would be wastefully wide
	}{
		{"10 tasks", []population{{10, 1, 0, 0.3, 0.2, false}}, 1},
		{"30 tasks, seldom solved", []population{{30, 1, 0, 0.04, 0.01, false}}, 1},
		{"64 tasks, no difference", []population{{64, 1, 0, 0.15, 0.15, false}}, 0.98},
		{"300 tasks", []population{{300, 1, 0, 0.2, 0.1, false}}, 0.97},
		{"300 tasks, nearly always won", []population{{300, 1, 0, 0.95, 0.01, false}}, 0.98},
		{"100 tasks, F1", []population{{100, 1, 0, 0.4, 0.3, true}}, 1},
		{"5 passages", []population{{5, 12, 0.7, 0.3, 0.2, false}}, 1},
		{"15 passages", []population{{15, 12, 0.7, 0.3, 0.2, false}}, 0.99},
		{"60 passages", []population{{60, 8, 0.5, 0.3, 0.2, false}}, 0.98},
		{"60 passages that do not matter", []population{{60, 8, 0, 0.3, 0.2, false}}, 0.98},
		{"a small set and a large one", []population{{15, 1, 0, 0.05, 0.02, false}, {300, 1, 0, 0.5, 0.1, false}}, 1},
		{"three unlike sets", []population{{40, 1, 0, 0.05, 0, false}, {40, 1, 0, 0.7, 0.1, false}, {12, 8, 0.6, 0.3, 0.3, false}}, 0.99},
		{"twelve small sets", slices.Repeat([]population{{8, 1, 0, 0.1, 0.05, false}, {8, 1, 0, 0.6, 0.2, false}}, 6), 0.98},
	} {
		scores := slices.Clone(c.sets)
		for i := range scores {
			scores[i].loss = 0
		}
		score, difference := coverage(Score, scores, true), coverage(Difference, c.sets, true)
		t.Logf("%-32s score %.3f, difference %.3f", c.name, score, difference)
		// Scores come in steps, so Wilson's exact coverage swings about 95%: it is 92.4% in the first case.
		if score < 0.92 || difference < 0.94 || max(score, difference) > c.ceiling {
			t.Errorf("%s: coverage is %.3f for a score and %.3f for a difference", c.name, score, difference)
		}
	}
}

func TestIgnoringPassagesWouldMislead(t *testing.T) {
	got := coverage(Difference, []population{{15, 12, 0.7, 0.3, 0.2, false}}, false)
	if t.Logf("coverage %.3f", got); got > 0.8 {
		t.Error("the simulation's clusters are too weak to test anything")
	}
}
