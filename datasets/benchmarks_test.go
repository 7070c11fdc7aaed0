package datasets

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
)

func dataFolder(t *testing.T, files map[string]string) Options {
	t.Helper()
	tree, dir := fstest.MapFS{}, t.TempDir()
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
	return Options{Dir: dir}
}

const (
	mathQARow = `[{"Problem": "even ?", "Rationale": "b", "options": "a ) 1 , b ) 2", "correct": "b", "category": "general"}]`
	squadRows = `{"version": "v2.0", "data": [{"title": "T", "paragraphs": [{"context": "Al ran.", "qas": [
		{"id": "1", "question": "Who ran?", "answers": [{"text": "Al", "answer_start": 0}, {"text": "Al"}], "is_impossible": false},
		{"id": "2", "question": "Who sat?", "answers": [], "plausible_answers": [{"text": "Al"}], "is_impossible": true}]}]}]}`
)

// These have the shapes of the Hugging Face Hub's Parquet files.
type (
	hubSQuAD struct {
		ID, Context, Question string
		Answers               struct {
			Text []string `parquet:"text,list"`
		}
	}
	hubHotpot struct {
		ID, Question, Answer string
		Context              struct {
			Title     []string   `parquet:"title,list"`
			Sentences [][]string `parquet:"sentences,list" parquet-element:",list"`
		}
	}
)

func TestPublishersLayouts(t *testing.T) {
	squad := hubSQuAD{ID: "1", Context: "Al ran.", Question: "Who ran?"}
	squad.Answers.Text = []string{"Al"}
	hotpot := hubHotpot{ID: "x", Question: "Who?", Answer: "Al"}
	hotpot.Context.Title, hotpot.Context.Sentences = []string{"A", "B"}, [][]string{{"One.", " Two."}, {"Three."}}
	task := func(id string, kind Kind, text string, answers ...string) Task {
		return Task{ID: id, Problem: Problem{Kind: kind, Text: text}, Gold: Gold{Answers: answers}}
	}
	squadTask := task("squad_v2/test/1", QA, "Al ran.\n\nQuestion: Who ran?", "Al")
	hotpotTask := task("hotpotqa/test/x", QA, "A: One. Two.\n\nB: Three.\n\nQuestion: Who?", "Al")
	for _, c := range []struct {
		files map[string]string
		want  Task
	}{
		{map[string]string{
			"math/MATH/test/algebra/1.json": "{\n\"problem\": \"x?\", \"level\": \"Level 1\", \"type\": \"Algebra\",\n\"solution\": \"So $\\\\boxed 2$.\"\n}",
			"math/MATH/test/algebra/2.json": `{"problem": "y?", "solution": "There are \\boxed{} of them."}`,
		}, task("math/test/0", Math, "x?", "2")},
		{map[string]string{"mathqa/test.json.gz": gzipped(mathQARow)}, task("mathqa/test/0", Choice, "even ?\nA) 1\nB) 2", "B")},
		{map[string]string{"squad_v2/dev-v2.0.json": squadRows}, squadTask},
		{map[string]string{"squad_v2/squad_v2/validation-00000-of-00001.parquet": parquetOf(t, squad, hubSQuAD{ID: "2", Question: "Who sat?"})}, squadTask},
		{map[string]string{"hotpotqa/hotpot_dev_distractor_v1.json": `[{"_id": "x", "question": "Who?", "answer": "Al", "type": "bridge",
			"context": [["A", ["One.", " Two."]], ["B", ["Three."]]]}]`}, hotpotTask},
		{map[string]string{"hotpotqa/distractor/validation-00000-of-00001.parquet": parquetOf(t, hotpot)}, hotpotTask},
		{map[string]string{"triviaqa/unfiltered-web-dev.json": `{"Data": [{"Question": "Who?", "QuestionId": "tc_1",
			"Answer": {"Value": "Al", "Aliases": ["A|B", "Al"]}}], "Version": 1.0}`}, task("triviaqa/test/tc_1", QA, "Who?", "Al", "A|B")},
		{map[string]string{"nq_open/NQ-open.dev.jsonl": `{"question": "when", "answer": ["1972"]}`}, task("nq_open/test/0", QA, "when", "1972")},
		{map[string]string{
			"apps/APPS/test/0007/question.txt": "Add.", "apps/APPS/test/0007/starter_code.py": "def add(a):\n", "apps/APPS/test/0007/solutions.json": `["first", "second"]`,
			"apps/APPS/test/0007/input_output.json": `{"fn_name": "add", "inputs": [[{"b": 1, "a": 2}]], "outputs": [[3]]}`,
			"apps/APPS/test/0008/question.txt":      "This has no tests.",
		}, Task{
			ID:      "apps/test/7",
			Problem: Problem{Kind: Code, Text: "Add.\n\nStart from this code:\n```python\ndef add(a):\n```", EntryPoint: "add"},
			Gold:    Gold{Cases: []Case{{`[{"b": 1, "a": 2}]`, "[3]"}}, Reference: "first"},
		}},
		{map[string]string{"mbpp/mbpp.jsonl": `{"task_id": 10, "text": "For prompts.", "code": "def f(): pass", "test_list": ["assert f()"]}
			{"task_id": 11, "text": "Do.", "code": "def g(): pass\ndef f(): pass", "test_setup_code": "x = 1", "test_list": ["assert abs(f(x))", "assert f(2)"]}`,
		}, Task{
			ID:      "mbpp/11",
			Problem: Problem{Kind: Code, Text: "Do.", EntryPoint: "f", Examples: []string{"x = 1\nassert abs(f(x))"}},
			Gold:    Gold{Test: "x = 1\nassert abs(f(x))\nassert f(2)\n", Reference: "def g(): pass\ndef f(): pass"},
		}},
	} {
		c.want.Source, _, _ = strings.Cut(c.want.ID, "/")
		c.want.Problem.Symbolic = c.want.Source == "math"
		set, err := Load(t.Context(), c.want.Source, dataFolder(t, c.files))
		if err != nil || !reflect.DeepEqual(set.Tasks, []Task{c.want}) || !set.Sample || !strings.HasPrefix(set.Note, "This sample has") {
			t.Errorf("got %+v, %v\nwant %+v", set, err, c.want)
		}
	}
}

func TestAbstentionFlagTellsNothing(t *testing.T) {
	tasks := load(t, "squad_v2_abstain", dataFolder(t, map[string]string{"squad_v2/dev-v2.0.json": squadRows}))
	if len(tasks) != 2 || !tasks[0].Problem.MayAbstain || !tasks[1].Problem.MayAbstain || tasks[0].Gold.Unanswerable || !reflect.DeepEqual(tasks[1].Gold, Gold{Unanswerable: true}) {
		t.Errorf("got %+v", tasks)
	}
}

func TestEvaluationFileIsNeverTrainedOn(t *testing.T) {
	opt := dataFolder(t, map[string]string{"mathqa/test.json": mathQARow, "squad_v2/dev-v2.0.json": squadRows})
	for spec, missing := range map[string]string{"mathqa:train": "mathqa/train.json", "squad_v2:train": "squad_v2/train-v2.0.json"} {
		if _, err := Load(t.Context(), spec, opt); err == nil || !strings.Contains(err.Error(), "needs "+missing) {
			t.Errorf("%s: error is %v", spec, err)
		}
	}
	for _, name := range []string{"humaneval", "aime2025", "ds1000", "squad_v2_abstain"} {
		if _, err := Load(t.Context(), name+":train", opt); !errors.Is(err, ErrTestOnly) {
			t.Errorf("%s: error is %v", name, err)
		}
	}
}

// serve points p's download at a local server until the test ends, and counts the requests.
func serve(t *testing.T, p *part, content func() string) *atomic.Int32 {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, content())
	}))
	original := *p
	t.Cleanup(func() { server.Close(); *p = original })
	p.download.url = server.URL
	return &requests
}

func TestPinnedDownload(t *testing.T) {
	var content strings.Builder
	for i := range 100 {
		fmt.Fprintf(&content, `{"question": "Q%d", "answer": "Add.\n#### 1,%03d"}`+"\n", i, i)
	}
	file := benchmarks["gsm8k"].train
	requests := serve(t, file, content.String)
	opt := Options{Dir: t.TempDir(), CacheDir: t.TempDir(), Split: Train}
	if _, err := Load(t.Context(), "gsm8k", opt); err == nil {
		t.Fatal("a file with the wrong hash was accepted")
	}
	file.download.sha256 = fmt.Sprintf("%x", sha256.Sum256([]byte(content.String())))
	requests.Store(0)
	train, validation := load(t, "gsm8k", opt), load(t, "gsm8k:validation", opt)
	ids := map[string]bool{}
	for _, task := range append(train, validation...) {
		ids[task.ID] = true
	}
	if len(train)+len(validation) != 100 || len(ids) != 100 || requests.Load() != 1 {
		t.Errorf("%d + %d tasks with %d ids from %d requests", len(train), len(validation), len(ids), requests.Load())
	}
	if got := load(t, "gsm8k", Options{Dir: filepath.Join(opt.CacheDir, "datasets"), Split: Train}); !reflect.DeepEqual(got, train) {
		t.Error("the data folder gives other tasks than the download")
	}
}

func TestUnpinnedDownloadIsCheckedByReading(t *testing.T) {
	var member atomic.Value
	file := benchmarks["mathqa"].test
	requests := serve(t, file, func() string {
		var b bytes.Buffer
		archive := zip.NewWriter(&b)
		w, _ := archive.Create("MathQA/test.json")
		fmt.Fprint(w, member.Load())
		archive.Close()
		return b.String()
	})
	file.size = 1
	opt := Options{CacheDir: t.TempDir()}
	for _, wrong := range []string{"<html>Sign in</html>", "[]"} {
		member.Store(wrong)
		if _, err := Load(t.Context(), "mathqa", opt); err == nil || !strings.Contains(err.Error(), "is not the file expected") {
			t.Errorf("%s: error is %v", wrong, err)
		}
	}
	member.Store(mathQARow)
	load(t, "mathqa", opt)
	if set, err := Load(t.Context(), "mathqa", opt); err != nil || set.Sample || requests.Load() != 3 {
		t.Errorf("got %+v, %v after %d requests", set, err, requests.Load())
	}
}
