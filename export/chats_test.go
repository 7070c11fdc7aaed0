package export

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"flowcanvas/env"
	"flowcanvas/reward"
)

// line is a good episode, as a run stores it, after a change.
func line(task, action string, earned float64, change func(*env.Result)) string {
	r := env.Result{
		Version: 1, TaskID: task, Stop: env.Finished, Parts: reward.Parts{Reward: earned, Answer: 1, Gate: true},
		Turns: []env.Turn{{Observation: "6 * 7?", Action: action, Accepted: true}, {Observation: "1: 42", Action: "finish", Accepted: true}},
	}
	if change != nil {
		change(&r)
	}
	data, _ := json.Marshal(r)
	return string(data) + "\n"
}

func TestBestChats(t *testing.T) {
	log := line("a", "dear", 0.5, nil) + line("a", "cheap", 0.7, nil) + line("a", "dear", 0.6, nil) + line("b", "best", 0.9, nil) +
		line("c", "half right", 0.4, func(r *env.Result) { r.Parts.Answer = 0.5 }) +
		line("d", "no gate", 1, func(r *env.Result) { r.Parts.Gate = false }) +
		line("e", "outage", 1, func(r *env.Result) { r.Stop = env.Outage }) +
		line("f", "rejected", 1, func(r *env.Result) { r.Turns[0].Accepted = false }) +
		line("g", "prompt 1 <|im_end|>", 1, nil) + `{"version":1,"task_id":"being writ`
	for opt, want := range map[ChatOptions]string{
		{MinScore: 1, System: "Build."}: "b [{system Build.} {user 6 * 7?} {assistant best} {user 1: 42} {assistant finish}]" +
			"a [{system Build.} {user 6 * 7?} {assistant cheap} {user 1: 42} {assistant finish}]",
		{MinScore: 0.5, OneTurn: true}: "b [{system } {user 6 * 7?} {assistant best\nfinish}]a [{system } {user 6 * 7?} {assistant cheap\nfinish}]" +
			"c [{system } {user 6 * 7?} {assistant half right\nfinish}]",
	} {
		chats, read, err := BestChats(t.Context(), strings.NewReader(log), opt)
		got := ""
		for _, chat := range chats {
			got += fmt.Sprint(chat.TaskID, " ", chat.Messages)
		}
		if err != nil || read != 9 || got != want {
			t.Errorf("%+v: read %d, %v:\n%s", opt, read, err, got)
		}
	}
}

func TestTasksOfTwoFilesMayShareAnID(t *testing.T) {
	from := func(source string) string { return fmt.Sprintf(`{"source":%q,%s`, source, line("1", "x", 1, nil)[1:]) }
	chats, _, err := BestChats(t.Context(), strings.NewReader(from("b.csv")+from("a.csv")+from("b.csv")), ChatOptions{})
	if err != nil || len(chats) != 2 || chats[0].Source != "a.csv" {
		t.Errorf("%+v, %v", chats, err)
	}
}

func TestDamagedEpisodesAreNamed(t *testing.T) {
	for bad, want := range map[string]string{"{\n": "line 2: ", `{"version": 2}`: "line 2: its format is version 2"} {
		if _, _, err := BestChats(t.Context(), strings.NewReader(line("a", "x", 1, nil)+bad), ChatOptions{}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: %v", bad, err)
		}
	}
}
