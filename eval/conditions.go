package eval

import (
	"cmp"
	"slices"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/eval/stress"
	"flowcanvas/operators"
)

// Condition is one way to make an evaluation harder.
type Condition string

// The conditions. Package stress says what each does.
const (
	Plain       Condition = ""
	Paraphrased Condition = "paraphrase"
	Distracted  Condition = "distractors"
	Failing     Condition = "failing_operators"
	Withheld    Condition = "withheld_operator" // the one that the candidate used most; baselines are exempt
	Tight       Condition = "tight_budget"
)

// Conditions are those of [Plan.Stress].
var Conditions = []Condition{Paraphrased, Distracted, Failing, Withheld, Tight}

// stressTask returns a task as a condition shows it.
func (p *player) stressTask(i int, condition Condition) (task datasets.Task, err error) {
	task = *p.tasks[i].Task
	switch condition {
	case Paraphrased:
		var text string
		if text, err = p.rewording[i](); err == nil {
			task.Problem.Text = text
		}
	case Distracted:
		task.Problem.Text = stress.Distract(task.Problem, p.otherPassage(i), p.Seed)
	}
	return task, err
}

// otherPassage is the passage of the task half the set away, if both have one and they
// differ. Neighbours are often about one article, and might hold the answer.
func (e *evaluation) otherPassage(i int) string {
	t, set := e.tasks[i], e.sets[e.tasks[i].set].tasks
	other := e.tasks[set[(i-set[0]+len(set)/2)%len(set)]]
	if t.passage == "" || other.cluster == t.cluster {
		return ""
	}
	return other.passage
}

func (e *evaluation) stressEngine(engine canvas.Engine, p *pass, setting Setting) canvas.Engine {
	switch {
	case p.condition == Failing:
		engine.Executor = stress.Failing(engine.Executor, e.Seed)
	case p.condition == Tight:
		engine.Executor = stress.Tight(engine.Executor)
	case p.condition == Withheld && p.row.Kind == Designed:
		engine.Library = stress.Without(engine.Library, setting.Withheld)
	case p.condition == Withheld:
		engine.Library = stress.Disabled(engine.Library, setting.Withheld)
	}
	return engine
}

// mostUsed is the operator in the most workflows of a pass, other than a lone solver,
// without which nothing could answer. Of equals it is the first in the library.
func (e *evaluation) mostUsed(p *pass) string {
	uses := map[string]int{}
	for _, o := range p.each(e.everything()) {
		if o.shape != nil {
			for _, name := range o.shape.operators {
				uses[name]++
			}
		}
	}
	solvers := 0
	for _, op := range p.row.Library {
		if op.Role == operators.Solver && (p.row.Kind == Designed || uses[op.Name] > 0) {
			solvers++
		}
	}
	spare := slices.DeleteFunc(slices.Clone(p.row.Library), func(op operators.Operator) bool {
		return uses[op.Name] == 0 || op.Role == operators.Solver && solvers == 1
	})
	if len(spare) == 0 {
		return ""
	}
	return slices.MaxFunc(spare, func(a, b operators.Operator) int { return cmp.Compare(uses[a.Name], uses[b.Name]) }).Name
}
