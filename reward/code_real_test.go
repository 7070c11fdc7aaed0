//go:build real

package reward_test

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"flowcanvas/datasets"
	"flowcanvas/internal/sandbox"
	"flowcanvas/reward"
)

// humanEvalRecord has the fields of the benchmark and of the files of graded replies to it.
type humanEvalRecord struct {
	ID         string `json:"task_id"`
	Reference  string `json:"canonical_solution"`
	Responses  []string
	Completion string
	Solved     bool `json:"is_solved"`
	Passed     bool
}

func humanEvalRecords(t *testing.T, name string) (records []humanEvalRecord) {
	file, err := os.Open(filepath.Join(os.Getenv("CANVAS_DATA_DIR"), name))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var r io.Reader = file
	if strings.HasSuffix(name, ".gz") {
		if r, err = gzip.NewReader(file); err != nil {
			t.Fatal(err)
		}
	}
	for lines := json.NewDecoder(r); lines.More(); {
		var record humanEvalRecord
		if err := lines.Decode(&record); err != nil {
			t.Fatal(err)
		}
		records = append(records, record)
	}
	return records
}

func TestRealHumanEval(t *testing.T) {
	set, err := datasets.Load(t.Context(), "humaneval", datasets.Options{Dir: os.Getenv("CANVAS_DATA_DIR")})
	if err != nil || len(set.Tasks) != 164 {
		t.Fatalf("%d tasks, %v", len(set.Tasks), err)
	}
	tasks := map[string]datasets.Task{}
	for _, task := range set.Tasks {
		tasks[task.ID] = task
	}
	box := sandbox.New()
	defer box.Close()
	passes := func(task datasets.Task, reply string) bool {
		graded, err := reward.Grade(t.Context(), box, task, reply)
		if err != nil {
			t.Fatal(err)
		}
		return graded.Score == 1
	}

	withExamples, contradicted := 0, 0
	for _, r := range humanEvalRecords(t, "humaneval/HumanEval.jsonl.gz") {
		task := tasks[r.ID]
		if !passes(task, r.Reference) || !passes(task, task.Problem.Text+r.Reference) {
			t.Errorf("%s: the reference fails", r.ID)
		}
		if passes(task, "") || passes(task, "    pass") {
			t.Errorf("%s: an empty solution passes", r.ID)
		}
		if task.Gold.Test = strings.Join(task.Problem.Examples, "\n"); task.Gold.Test != "" {
			withExamples++
			if !passes(task, r.Reference) {
				contradicted++
				t.Logf("%s: the reference fails %q", r.ID, task.Problem.Examples)
			}
		}
	}
	t.Logf("%d tasks have examples; the reference fails those of %d", withExamples, contradicted)
	if withExamples < 135 || contradicted > 5 {
		t.Error("too few sound examples")
	}

	agreed, total := 0, 0
	for _, name := range []string{"gpt4turbo", "gemini", "harness_results"} {
		for _, r := range humanEvalRecords(t, "graded/humaneval_"+name+".jsonl") {
			total++
			if published := r.Solved || r.Passed; passes(tasks[r.ID], r.Completion+strings.Join(r.Responses, "")) == published {
				agreed++
			} else {
				t.Logf("%s %s: the published grade is %v", name, r.ID, published)
			}
		}
	}
	t.Logf("%d of %d published grades agree", agreed, total)
	if total == 0 || agreed*100 < total*98 {
		t.Error("agreement is under 98%")
	}
}
