package grpo

import (
	"encoding/json"
	"strings"
	"testing"

	"flowcanvas/datasets"
)

func TestAGroupRecordsItsProblemOnceAndNoGold(t *testing.T) {
	task := datasets.Task{Problem: datasets.Problem{Text: "A long passage."}, Gold: datasets.Gold{Answers: []string{"secret"}}}
	group := []*rollout{{task: task}, {task: task}, {task: task}}
	_, records := describe(1, [][]*rollout{group, group})
	log := string(must(json.Marshal(records)))
	if records[0].Problem == nil || records[3].Problem == nil || strings.Count(log, "A long passage.") != 2 || strings.Contains(log, "secret") {
		t.Error(log)
	}
}
