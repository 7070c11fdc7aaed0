package reward_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"flowcanvas/datasets"
	"flowcanvas/reward"
)

var sumTask = datasets.Task{ID: "sum", Problem: datasets.Problem{Kind: datasets.Math, Text: "1+1?"}, Gold: datasets.Gold{Answers: []string{"2"}}}

func command(t *testing.T, line string) reward.Command {
	return reward.Command{Line: line, Dir: t.TempDir(), Timeout: time.Minute, Jobs: 1}
}

func TestCommandGetsTheReplyAsData(t *testing.T) {
	const reply = "'; touch made; $(touch made) `touch made`\nAnswer: 2"
	c := command(t, "cat >input; echo 1")
	if got, err := c.Grader()(t.Context(), sumTask, reply); err != nil || got != (reward.Graded{Score: 1, Extracted: "2"}) {
		t.Fatalf("got %+v, %v", got, err)
	}
	data, _ := os.ReadFile(filepath.Join(c.Dir, "input"))
	var got map[string]any
	want := map[string]any{
		"id": "sum", "source": "", "problem": "1+1?", "problem_type": "math", "ground_truth": []any{"2"},
		"meta": map[string]any{}, "response": reply, "extracted": "2",
	}
	if err := json.Unmarshal(data, &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("it read %s", data)
	}
	if files, _ := os.ReadDir(c.Dir); len(files) != 1 {
		t.Errorf("the reply was run: %v", files)
	}
}

func TestCommandVerdicts(t *testing.T) {
	long := strings.Repeat("x", 1<<20) // more than a pipe holds, and never read
	for line, want := range map[string]reward.Graded{
		"echo .25": {Score: 0.25, Extracted: "2"},
		"echo 0":   {Extracted: "2"},
		`echo '{"score": 1, "extracted": "two", "why": "it is"}'`: {Score: 1, Extracted: "two"},
	} {
		if got, err := command(t, line).Grader()(t.Context(), sumTask, long+"\nAnswer: 2"); err != nil || got != want {
			t.Errorf("%s: got %+v, %v", line, got, err)
		}
	}
}

func TestCommandFailuresAreErrors(t *testing.T) {
	for line, want := range map[string]string{
		"echo 1; echo oops >&2; exit 1": "exit status 1: oops",
		"./absent":                      "exit status 127",
		"true":                          `printed ""`,
		"echo 1.5":                      "from 0 to 1",
		"echo -1":                       "from 0 to 1",
		"echo NaN":                      "from 0 to 1",
		"echo {}":                       "from 0 to 1",
		`echo '{"score": null}'`:        "from 0 to 1",
		"echo 0; echo 1":                "from 0 to 1",
		"yes 1 | head -c 5000000":       "from 0 to 1",
	} {
		if _, err := command(t, line).Grader()(t.Context(), sumTask, "2"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: the error is %v", line, err)
		}
	}
}

func TestCommandTimesOutWithItsChildren(t *testing.T) {
	c := command(t, "(sleep 0.5; touch late) & sleep 60")
	c.Timeout = 20 * time.Millisecond
	if _, err := c.Grader()(t.Context(), sumTask, "2"); err == nil || !strings.Contains(err.Error(), "longer than 20ms") {
		t.Errorf("the error is %v", err)
	}
	time.Sleep(700 * time.Millisecond)
	if _, err := os.Stat(filepath.Join(c.Dir, "late")); err == nil {
		t.Error("a child lived on")
	}
}

func TestCommandKeepsToItsJobs(t *testing.T) {
	grader := command(t, "mkdir lock && sleep 0.02 && rmdir lock && echo 1").Grader()
	var group errgroup.Group
	for range 6 {
		group.Go(func() error {
			_, err := grader(t.Context(), sumTask, "2")
			return err
		})
	}
	if err := group.Wait(); err != nil {
		t.Error(err)
	}
}
