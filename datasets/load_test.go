package datasets

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const taskLines = `{"problem": "What is 6 × 7?", "ground_truth": 42, "problem_type": "math"}
{"problem": "Who?", "ground_truth": ["Zoë", "Zoe"], "problem_type": "qa", "id": 7}
{"problem": "Write f.", "problem_type": "code", "meta": {"entry_point": "f", "test": "def check(candidate):\n  assert candidate()", "examples": ["assert f()"]}}
`

func write(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t testing.TB, spec string, opt Options) []Task {
	t.Helper()
	set, err := Load(t.Context(), spec, opt)
	if err != nil {
		t.Fatal(err)
	}
	return set.Tasks
}

func gzipped(s string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	fmt.Fprint(w, s)
	w.Close()
	return b.String()
}

func TestTaskFileAsPeopleSaveIt(t *testing.T) {
	want := load(t, write(t, "a.jsonl", taskLines), Options{Split: Train})
	if len(want) != 3 || want[0].Gold.Answers[0] != "42" || want[1].ID != "7" || want[1].Gold.Answers[0] != "Zoë" ||
		!strings.HasSuffix(want[2].Gold.Test, "\ncheck(f)\n") || want[2].Problem.Examples[0] != "assert f()" {
		t.Fatalf("got %+v", want)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(taskLines)
	for name, content := range map[string]string{
		"bom.jsonl":       "\ufeff" + taskLines,
		"crlf.jsonl":      strings.ReplaceAll(taskLines, "\n", "\r\n \r\n"),
		"utf16.jsonl":     utf16,
		"mac.jsonl":       strings.ReplaceAll(taskLines, "\n", "\r"),
		"lines.json":      taskLines,
		"array.json":      "[" + strings.ReplaceAll(strings.TrimSpace(taskLines), "\n", ",\r\n") + "]",
		"wrapped.json.gz": gzipped(`{"version": 1, "Data": [` + strings.ReplaceAll(strings.TrimSpace(taskLines), "\n", ",") + `], "more": {}}`),
		"a:b.jsonl":       strings.TrimSpace(taskLines),
		"a.jsonl.gz":      gzipped(taskLines),
	} {
		got := load(t, write(t, name, content), Options{})
		for i := range got {
			got[i].Source = "a.jsonl"
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestMalformedTaskIsNamed(t *testing.T) {
	const code = `{"problem": "p", "problem_type": "code", "meta": `
	for line, want := range map[string]string{
		`{"problem": "p"`:  "one JSON object",
		`["p"]`:            "not a JSON array",
		`{"problem": [3]}`: `"problem" must be text`,
		`{"riddle": "p"}`:  `"problem" is missing`,
		`{"problem": "p", "problem_type": "quiz"}`:                            `"quiz"`,
		`{"problem": "p", "problem_type": "qa"}`:                              `"ground_truth" is missing`,
		`{"problem": "p", "problem_type": "qa", "ground_truth": {}}`:          "must be text",
		`{"problem": "p", "problem_type": "choice", "ground_truth": "Paris"}`: "letter",
		code + `{"test": "assert f()"}}`:                                      "entry_point",
		code + `{"entry_point": "f"}}`:                                        "meta.test",
		code + `{"entry_point": "f", "test": "class T(TestCase): pass"}}`:     "nothing would run",
		code + `{"entry_point": "f", "test": "def run():\n  assert f()"}}`:    "defines run, which nothing would run",
		"{\"problem\": \"caf\xe9\"}":                                          "not UTF-8",
		strings.Repeat("x", userLimits.line+1):                                "longer than 16 MiB",
	} {
		_, err := Load(t.Context(), write(t, "bad.jsonl", taskLines+"\n"+line), Options{})
		if err == nil || !strings.Contains(err.Error(), "bad.jsonl:5: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: error is %v, want %q", line, err, want)
		}
	}
}

func TestChecksRunOnce(t *testing.T) {
	for test, want := range map[string]string{
		"if __name__ == '__main__':\n  assert f()":                  "if True:\n  assert f()\n",
		"def check(n):\n  assert f(n)\ndef test_one():\n  check(1)": "def check(n):\n  assert f(n)\ndef test_one():\n  check(1)\ntest_one()\n",
		"def check(candidate):\n  assert candidate()":               "def check(candidate):\n  assert candidate()\ncheck(f)\n",
	} {
		if got := runnable(test, "f"); got != want || neverRun(got, "f") != "" {
			t.Errorf("%q became %q, want %q", test, got, want)
		}
	}
}

func TestBadSpec(t *testing.T) {
	whole := gzipped(taskLines)
	for spec, want := range map[string]string{
		"gsm9k":                     "starter, aime2025, apps",
		"starter:dev":               `no split "dev"`,
		"humaneval:train":           "for testing only",
		"gsm8k":                     "not in the data folder",
		write(t, "empty.jsonl", ""): "has no tasks",
		write(t, "cut.jsonl.gz", whole[:len(whole)-20]): "unexpected EOF",
	} {
		if _, err := Load(t.Context(), spec, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error is %v, want %q", spec, err, want)
		}
	}
}

func TestFileSplitsKeepDuplicatesTogether(t *testing.T) {
	var lines strings.Builder
	for i := range 400 {
		fmt.Fprintf(&lines, `{"problem": "Problem %d", "ground_truth": %d, "problem_type": "math"}`+"\n", i/2, i)
	}
	path := write(t, "sums.jsonl", lines.String())
	home, ids := map[string]Split{}, map[string]bool{}
	for _, split := range splits {
		for _, task := range load(t, path+":"+string(split), Options{}) {
			if other, ok := home[task.Problem.Text]; ok && other != split {
				t.Errorf("%q is in %s and %s", task.Problem.Text, other, split)
			}
			home[task.Problem.Text], ids[task.ID] = split, true
		}
	}
	if len(ids) != 400 {
		t.Errorf("%d distinct ids in the three splits, want 400", len(ids))
	}
}

func TestDocExamples(t *testing.T) {
	got := docExamples(`def f(x):
    """
    >>> f([1, 2], ")")
    {'a': -1.5}
    f(2) ➞ true
    f(3) should return 4.
    f(4)   # returns "x"
    f(n) = 3
    f(5) == 2 + 3
    >>> round(f(6))
    7
    >>> f(7)
    """`, "f")
	want := []string{`assert f([1, 2], ")") == {'a': -1.5}`, "assert f(2) == True", "assert f(3) == 4", `assert f(4) == "x"`}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestStarter(t *testing.T) {
	seen, sum := map[string]bool{}, sha256.New()
	for i, split := range splits {
		tasks := load(t, "starter:"+string(split), Options{})
		if want := []int{1500, 300, 300}[i]; len(tasks) != want {
			t.Errorf("%s has %d tasks, want %d", split, len(tasks), want)
		}
		for j, task := range tasks {
			p := task.Problem
			switch {
			case seen[p.Text] || seen[task.ID]:
				t.Errorf("%s is a repeat", task.ID)
			case p.Kind != []Kind{Math, QA, Code}[j%3]:
				t.Errorf("%s is out of turn", task.ID)
			case strings.ContainsAny(p.Text, "{}<>|#") || len(p.Text) > 220:
				t.Errorf("%s is badly worded: %q", task.ID, p.Text)
			case p.Kind == QA && !strings.Contains(p.Text, task.Gold.Answers[0]):
				t.Errorf("%s: the passage lacks the answer", task.ID)
			case p.Kind == Math && task.Gold.Answers[0][0] == '-':
				t.Errorf("%s has a negative answer", task.ID)
			case p.Kind == Code && strings.Contains(task.Gold.Test, p.Examples[0]+"\n"):
				t.Errorf("%s shows a private test", task.ID)
			}
			seen[p.Text], seen[task.ID] = true, true
			fmt.Fprint(sum, task.ID, p.Text, p.Examples, task.Gold.Answers, task.Gold.Test)
		}
	}
	if got := fmt.Sprintf("%.8x", sum.Sum(nil)); got != "1af61e0b4d4dcc2f" {
		t.Errorf("the starter set changed (fingerprint %s), so documented scores no longer hold", got)
	}
}

func FuzzParseTask(f *testing.F) {
	for line := range strings.Lines(taskLines) {
		f.Add([]byte(line))
	}
	for line := range taskForms {
		f.Add([]byte(line))
	}
	f.Add([]byte("def f(x):\n >>> f([1, 'a'])\n (2, 3)\n"))
	f.Fuzz(func(t *testing.T, line []byte) {
		docExamples(string(line), "f")
		if task, err := ParseTask(line); err == nil && (task.ID == "" || len(task.Gold.Answers)+len(task.Gold.Test)+len(task.Gold.Cases) == 0 && !task.Gold.Unanswerable) {
			t.Errorf("%+v cannot be graded", task)
		}
	})
}

func ExampleLoad() {
	set, err := Load(context.Background(), "starter", Options{Split: Validation})
	fmt.Println(set.Split, len(set.Tasks), set.Tasks[0].Problem.Kind, err)
	// Output: validation 300 math <nil>
}
