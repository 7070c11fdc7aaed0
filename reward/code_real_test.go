//go:build real

package reward_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"flowcanvas/datasets"
	"flowcanvas/internal/sandbox"
	"flowcanvas/reward"
)

func loadTasks(t *testing.T, name string) []datasets.Task {
	set, err := datasets.Load(t.Context(), name, datasets.Options{Dir: os.Getenv("CANVAS_DATA_DIR")})
	if err != nil {
		t.Fatal(err)
	}
	return set.Tasks
}

func loadFile(t *testing.T, name string) []datasets.Task {
	return loadTasks(t, filepath.Join(os.Getenv("CANVAS_DATA_DIR"), name))
}

// codeGrader grades with the peers' Python, which has the scientific libraries.
func codeGrader(t *testing.T) (passes func(task datasets.Task, reply string) bool) {
	t.Setenv("PATH", filepath.Dir(os.Getenv("CANVAS_PEER_PYTHON")))
	box := sandbox.New()
	t.Cleanup(box.Close)
	return func(task datasets.Task, reply string) bool {
		graded, err := reward.Grade(t.Context(), box, task, reply)
		if err != nil {
			t.Error(err)
		}
		return graded.Score == 1
	}
}

func TestRealHumanEvalExamples(t *testing.T) {
	passes := codeGrader(t)
	withExamples, contradicted := 0, 0
	for _, task := range loadTasks(t, "humaneval") {
		if body := strings.TrimPrefix(task.Gold.Reference, task.Problem.Text); !passes(task, body) {
			t.Errorf("%s: the reference's body fails", task.ID)
		}
		if task.Gold.Test = strings.Join(task.Problem.Examples, "\n"); task.Gold.Test != "" {
			withExamples++
			if !passes(task, task.Gold.Reference) {
				contradicted++
				t.Logf("%s: the reference fails %q", task.ID, task.Problem.Examples)
			}
		}
	}
	t.Logf("%d tasks have examples; the reference fails those of %d", withExamples, contradicted)
	if withExamples < 135 || contradicted > 5 {
		t.Error("too few sound examples")
	}
}

func TestRealAgreesOnCode(t *testing.T) {
	passes := codeGrader(t)
	humanEval := loadTasks(t, "humaneval")
	agreed, total := 0, 0
	for _, name := range []string{"humaneval_gpt4turbo", "humaneval_gemini", "humaneval_harness_results", "mbpp_gpt4turbo"} {
		for _, r := range dataRows(t, "graded/"+name+".jsonl") {
			id := r.Get("task_id").String()
			task := datasets.Task{ // the MBPP problems were rewritten, and come with their own tests
				Problem: datasets.Problem{Kind: datasets.Code, Text: r.Get("prompt").String(), EntryPoint: r.Get("entry_point").String()},
				Gold:    datasets.Gold{Test: r.Get("test").String()},
			}
			if i := slices.IndexFunc(humanEval, func(task datasets.Task) bool { return task.ID == id }); i >= 0 {
				task = humanEval[i]
			}
			total++
			published := r.Get("is_solved").Bool() || r.Get("passed").Bool()
			if passes(task, r.Get("completion").String()+r.Get("responses.0").String()) == published {
				agreed++
			} else {
				t.Logf("%s %s: the published grade is %v", name, id, published)
			}
		}
	}
	t.Logf("%d of %d published grades agree", agreed, total)
	if total == 0 || agreed*100 < total*98 {
		t.Error("agreement is under 98%")
	}
}

func TestRealReferencesPassAndEmptySolutionsFail(t *testing.T) {
	passes := codeGrader(t)
	for _, c := range []struct {
		file  string
		every int
		wrong []string // references that give another output than the one on file
	}{
		{"humaneval/HumanEval.jsonl.gz", 1, nil},
		{"mbpp/mbpp.jsonl", 4, nil},
		{"apps/apps.sample.jsonl", 1, []string{"2378"}},
	} {
		for i, task := range loadFile(t, c.file) {
			if i%c.every != 0 {
				continue
			}
			if passes(task, task.Gold.Reference) == slices.Contains(c.wrong, task.ID) {
				t.Errorf("%s %s: the reference is misjudged", c.file, task.ID)
			}
			if passes(task, "") || passes(task, "    pass") || passes(task, "exit(0)") {
				t.Errorf("%s %s: an empty solution passes", c.file, task.ID)
			}
		}
	}
}

// The sample has each library but TensorFlow, and each shape of gap. Its references
// pass under plain Python with the pinned libraries.
func TestRealDS1000(t *testing.T) {
	passes := codeGrader(t)
	tasks := loadTasks(t, "ds1000")
	for _, i := range []int{0, 60, 140, 240, 300, 360, 420, 480, 511, 560, 600, 640, 730, 739, 764, 780, 830, 862, 874, 900, 940, 960, 978} {
		task := tasks[i]
		if !passes(task, task.Gold.Reference) || passes(task, "") || passes(task, "result = exit(0)") {
			t.Errorf("%s is misjudged", task.ID)
		}
	}
}
