package grpo

import (
	"slices"
	"testing"

	"flowcanvas/internal/lm"
)

func TestLessonsAddTheirCrossEntropyAndLeaveTheChoicesAlone(t *testing.T) {
	s := chosen(2, 2)
	s.Choices[1].At, s.Lessons = 5, []lm.Choice{{Target: []float32{0.5, 0.5}}}
	o := objective{samples: []sample{s}, choices: 2}
	seqs, objective := withLessons(&o, 0.2)
	if got := seqs[0].Choices; len(got) != 3 || got[1].Target == nil || got[2].At != 5 {
		t.Fatalf("choices %+v", got)
	}
	loss, grad := objective(0, []lm.Score{{LogProb: -1}, {LogProb: -3}, {LogProb: -1}})
	if want := []lm.Score{{LogProb: -1}, {LogProb: -0.1}, {LogProb: -1}}; !near(loss, -2+0.3) || !slices.Equal(grad, want) || o.stats.LogProbGap != 0 {
		t.Errorf("loss %v, slopes %v, %+v", loss, grad, o.stats)
	}
}

func TestLessonsFade(t *testing.T) {
	if c := (Config{Imitation: 0.2, Steps: 10}); !near(c.lessonWeight(0), 0.2) || !near(c.lessonWeight(9), 0.02) {
		t.Errorf("from %v to %v", c.lessonWeight(0), c.lessonWeight(9))
	}
}
