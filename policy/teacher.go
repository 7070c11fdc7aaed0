package policy

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"flowcanvas/actions"
	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/internal/lm"
	"flowcanvas/operators"
	"flowcanvas/reward"
)

// Teacher writes random legal episodes in a designer's own transcript. It reads the
// structural hints and nothing else: no graph is run, so it cannot know which
// workflows score, and it treats operators of one role alike.
type Teacher struct{ Designer *Designer }

// The teacher's leanings, as factors on the chance of an action.
const (
	freeTextOdds = 0.003 // a reflection or a prompt of its own, against all else
	endOdds      = 6     // ending an action, against making it longer
	finishOdds   = 2     // finishing once the hint says "ready"
	earlyOdds    = 0.02  // finishing before that
	needOdds     = 30    // supplying something that the hint names
	idleOdds     = 0.01  // each added operator that cannot affect the answer
	operatorOdds = 0.5   // each added operator
	vainOdds     = 0.1   // anything but a plain add, unless it supplies control
	loopOdds     = 4     // a loop after a solver, which makes it as likely as a conditional
)

// Demonstrate returns one episode. Under the action mask each choice has the
// teacher's whole distribution as its target.
func (te Teacher) Demonstrate(ctx context.Context, task datasets.Task, rng *rand.Rand) (lm.Sequence, error) {
	masked := *te.Designer
	masked.style.NoActionMask = false
	var written []lm.Choice // every token of every turn
	r, err := masked.rollout(ctx, masked.Env.Dry(), task, func(r *Rollout, t *turn) error {
		odds, start := weigh(r.played, te.Designer.Env.Library()), len(r.Tokens)
		r.Tokens = append(r.Tokens, t.forced()...)
		for !t.done {
			target := odds.target(t)
			r.choose(t, t.legal.Only[pick(target[:len(target)-t.aside], rng)], lm.Choice{Target: target})
		}
		for at := start; at < len(r.Tokens); at++ {
			written = append(written, lm.Choice{At: at})
		}
		return nil
	})
	if te.Designer.style.NoActionMask {
		r.Choices = written
	} else {
		r.Choices = te.withQuizzes(r.Choices, task.Problem.Kind)
	}
	return r.Sequence, err
}

// Watch is [Designer.Rollout] with the lessons filled in. There are none without the action mask.
func (te Teacher) Watch(ctx context.Context, task datasets.Task, rng *rand.Rand) (Rollout, error) {
	d := te.Designer
	r, err := d.rollout(ctx, d.Env, task, func(r *Rollout, t *turn) error {
		if !d.style.NoActionMask {
			r.watched = weigh(r.played, d.Env.Library())
		}
		return r.sample(ctx, d.Sampler, t, d.Temperature, rng)
	})
	r.Lessons = te.withQuizzes(r.Lessons, task.Problem.Kind)
	return r, err
}

// withQuizzes adds a question to each wide choice: which kind of task is this? No
// action depends on the answer, but the designer must keep the kind in mind to
// give it. Otherwise imitating a teacher who ignores the kind teaches the designer
// to ignore it too, and GRPO settles on one workflow for everything.
func (te Teacher) withQuizzes(choices []lm.Choice, kind datasets.Kind) (all []lm.Choice) {
	var quiz lm.Choice
	kinds := []datasets.Kind{datasets.Math, datasets.QA, datasets.Code, datasets.Choice}
	if !slices.Contains(kinds, kind) {
		kinds = append(kinds, kind)
	}
	for _, k := range kinds {
		quiz.Legal.Only, quiz.Target = append(quiz.Legal.Only, te.Designer.words.spell(string(k), true)[0]), append(quiz.Target, 0)
		if k == kind {
			quiz.Target[len(quiz.Target)-1] = 1
		}
	}
	for _, c := range choices {
		if all, quiz.At = append(all, c), c.At; len(c.Legal.Only) > 2 {
			all = append(all, quiz)
		}
	}
	return all
}

// odds maps the first words of an action to the total weight of the actions that
// start so. A whole action is followed by endMark.
type odds map[string]float64

const endMark = " ."

// weigh walks every action of the turn that has no free text.
func weigh(ep *env.Episode, library operators.Library) odds {
	o, grammar, now := odds{}, ep.Legal(), ep.Structure()
	var walk func(words []string, chance float64) float64
	walk = func(words []string, chance float64) (total float64) {
		next, action := grammar.Next(words), strings.Join(words, " ")
		if next.End {
			share := 1.0
			if len(next.Words) > 0 {
				share = endOdds / (endOdds + 1.0)
			}
			if len(next.Words) > 0 && words[0] == string(actions.Loop) {
				share = 1 - share // or a loop that can stop would be too rare to learn about
			}
			after, _ := ep.Preview(action)
			total = chance * share * leaning(actions.Kind(words[0]), now, after)
			o[action+endMark], chance = total, chance*(1-share)
		}
		for i, share := range sharesByRole(next.Words, library) {
			if word := next.Words[i]; word != string(actions.SetPrompt) {
				total += walk(append(slices.Clip(words), word), chance*share)
			}
		}
		o[action] = total
		return total
	}
	all := walk(nil, 1)
	o[actions.Think], o[string(actions.SetPrompt)] = freeTextOdds*all, freeTextOdds*all
	return o
}

// sharesByRole gives each role an equal chance, which its operators split. Otherwise a role
// with one operator, such as the reviser's, is seldom tried. Any other word is a role of its own.
func sharesByRole(words []string, library operators.Library) []float64 {
	roles, sizes := make([]operators.Role, len(words)), map[operators.Role]float64{}
	for i, word := range words {
		op, _ := library.Find(word)
		roles[i] = cmp.Or(op.Role, operators.Role(word))
		sizes[roles[i]]++
	}
	shares := make([]float64, len(words))
	for i, role := range roles {
		shares[i] = 1 / (sizes[role] * float64(len(sizes)))
	}
	return shares
}

func leaning(verb actions.Kind, now, after reward.Structure) float64 {
	if verb == actions.Finish {
		if now.Gate {
			return finishOdds
		}
		return earlyOdds
	}
	added := max(after.Operators-now.Operators, 0)
	idle := max(after.Operators-after.Live-(now.Operators-now.Live), 0)
	if verb == actions.Parallel {
		idle = max(idle-1, 0) // a branch that waits for its merger
	}
	supplied := min(len(now.Missing)-len(after.Missing), 1)
	odds := math.Pow(needOdds, float64(supplied)) * math.Pow(idleOdds, float64(idle)) * math.Pow(operatorOdds, float64(added))
	controls := slices.Contains(now.Missing, reward.NeedControl) && !slices.Contains(after.Missing, reward.NeedControl)
	switch {
	case verb != actions.Add && !controls:
		odds *= vainOdds
	case verb == actions.Loop && slices.Contains(after.Missing, reward.NeedChecker):
		// A conditional always supplies a checker. If most loops did not, GRPO would learn that
		// loops earn less structure, and drop them before it had seen their answers.
		odds *= vainOdds
	case verb == actions.Loop && !slices.Contains(now.Missing, reward.NeedSolver):
		odds *= loopOdds
	}
	return odds
}

// target is the distribution of the next token. It is nil where the teacher never comes, such as in free text.
func (o odds) target(t *turn) []float32 {
	if o == nil || t.text != nil {
		return nil
	}
	weights, total := make([]float64, len(t.legal.Only)), 0.0
	for _, r := range t.readings {
		key := strings.Join(r.words, " ")
		if r.ends {
			key += endMark
		}
		weights[slices.Index(t.legal.Only, r.rest[0])] += o[key]
		total += o[key]
	}
	if total == 0 {
		return nil
	}
	target := make([]float32, len(weights))
	for i, w := range weights {
		target[i] = float32(w / total)
	}
	return target
}

func pick(weights []float32, rng *rand.Rand) int {
	var total float32
	for _, w := range weights {
		total += w
	}
	left := rng.Float32() * total
	for i, w := range weights {
		if left -= w; left < 0 {
			return i
		}
	}
	return len(weights) - 1
}
