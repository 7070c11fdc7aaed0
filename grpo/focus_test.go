package grpo

import (
	"errors"
	"testing"
)

func TestFocusFavoursTasksOnWhichWorkflowsDiffered(t *testing.T) {
	played := func(answer float64, gate bool, err error) *rollout {
		r := &rollout{err: err}
		r.Parts.Answer, r.Parts.Gate = answer, gate
		return r
	}
	right, wrong := played(1, true, nil), played(0, true, nil)
	var all spans
	all.at(1, 0).add([]*rollout{right, played(0, false, nil), played(0, true, errors.New("outage"))})
	all.at(1, 1).add([]*rollout{wrong, wrong})
	share := func(focus float64, dealt, want int) (share float64) {
		for i := range 400 {
			if (Config{Focus: focus}).focus(&all, 1, dealt, stream(0, focusStream, i, 0)) == want {
				share += 1.0 / 400
			}
		}
		return share
	}
	if !near(share(1, 0, 0), 1) {
		t.Error("a task gave way before any had told workflows apart")
	}
	all.at(1, 1).add([]*rollout{right}) // in a later step
	if got := share(0.75, 0, 1); got < 0.7 || got > 0.8 {
		t.Errorf("it gave way %.2f of the time", got)
	}
	if !near(share(0, 0, 0), 1) || !near(share(1, 2, 2), 1) {
		t.Error("a task gave way with no focus, or before it had been played")
	}
}
