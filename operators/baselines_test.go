package operators

import (
	"reflect"
	"testing"

	"flowcanvas/datasets"
	"flowcanvas/internal/sandbox"
)

func TestSelfConsistency(t *testing.T) {
	box := sandbox.New()
	defer box.Close()
	for _, c := range []struct {
		name    string
		problem datasets.Problem
		replies []string
		want    string
	}{
		{"votes by value", sum, []string{"Answer: 41", "Answer: $42.00", "Answer: 7", "So it is \\boxed{42}"}, "42"},
		{"a tie goes to the greedy sample", sum, []string{"Answer: 41", "Answer: 42"}, "41"},
		{"no answer is no vote", sum, []string{"", " ", "Answer: 42"}, "42"},
		{"passing the examples beats a majority", doubling, []string{block(wrong), block(wrong), block(right)}, right},
	} {
		rt, custom := &scripted{Runner: box, replies: c.replies}, &scripted{replies: c.replies}
		got, err := SelfConsistency(len(c.replies), 1000).Run(t.Context(), Call{Runtime: rt, Problem: c.problem})
		if err != nil || c.problem.Match(c.problem.Extract(got.Text), c.want) != 1 || len(rt.requests) != len(c.replies) {
			t.Errorf("%s: %+v, %v, after %d requests", c.name, got, err, len(rt.requests))
		}
		op, _ := Builtin().Find("Custom")
		if _, err := op.Run(t.Context(), Call{Runtime: custom, Problem: c.problem}); err != nil || !reflect.DeepEqual(custom.requests[0], rt.requests[1]) {
			t.Errorf("%s: its request is not Custom's: %v", c.name, err)
		}
	}
}
