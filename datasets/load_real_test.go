//go:build real

package datasets

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func realOptions() Options { return Options{Dir: os.Getenv("CANVAS_DATA_DIR")} }

func TestRealPinnedHashes(t *testing.T) {
	for name, b := range benchmarks {
		for _, p := range []*part{b.train, b.validation, b.test} {
			if p == nil || p.download.sha256 == "" {
				continue
			}
			data, err := os.ReadFile(filepath.Join(realOptions().Dir, name, p.files[0]))
			if got := fmt.Sprintf("%x", sha256.Sum256(data)); err != nil || got != p.download.sha256 {
				t.Errorf("%s: hash %s, %v", p.files[0], got, err)
			}
		}
	}
}

func TestRealBenchmarks(t *testing.T) {
	for name, want := range map[string]struct {
		sizes  [3]int // 0 where the folder lacks the split
		sample bool
	}{
		"gsm8k": {[3]int{6701, 772, 1319}, false}, "math": {[3]int{622, 78, 500}, true}, "aime2025": {[3]int{0, 0, 30}, false},
		"mathqa": {[3]int{0, 0, 1000}, true}, "hotpotqa": {[3]int{183, 17, 200}, true}, "squad_v2": {[3]int{132, 35, 126}, true},
		"squad_v2_abstain": {[3]int{0, 0, 270}, true}, "triviaqa": {[3]int{0, 0, 1000}, true}, "nq_open": {[3]int{0, 0, 3610}, false},
		"humaneval": {[3]int{0, 0, 164}, false}, "mbpp": {[3]int{374, 90, 500}, false}, "apps": {[3]int{57, 17, 76}, true}, "ds1000": {[3]int{0, 0, 1000}, false},
	} {
		ids, home := map[string]bool{}, map[uint64]Split{}
		for i, split := range splits {
			set, err := Load(t.Context(), name+":"+string(split), realOptions())
			if len(set.Tasks) != want.sizes[i] || err == nil && set.Sample != want.sample {
				t.Errorf("%s:%s has %d tasks, sample %v: %v", name, split, len(set.Tasks), set.Sample, err)
			}
			for _, task := range set.Tasks {
				p, gold := task.Problem, task.Gold
				switch other := home[p.Digest()]; {
				case ids[task.ID]:
					t.Errorf("%s is repeated", task.ID)
				case other != "" && other != split && name != "mbpp": // its publisher's splits share a few texts
					t.Errorf("%s is also in %s", task.ID, other)
				case p.Kind == Choice && strings.Count(p.Text, "\n") != 5:
					t.Errorf("%s has not five options: %q", task.ID, p.Text)
				case p.Kind == Code && gold.Reference == "":
					t.Errorf("%s has no reference", task.ID)
				case name == "mbpp" && (len(p.Examples) != 1 || !strings.Contains(strings.Join(strings.Fields(gold.Reference), ""), "def"+p.EntryPoint+"(")):
					t.Errorf("%s has the entry point %q and examples %q", task.ID, p.EntryPoint, p.Examples)
				}
				ids[task.ID], home[p.Digest()] = true, split
			}
		}
	}
}

// A benchmark's file gives the same tasks when it is named as a user's own.
func TestRealLayoutsAsFiles(t *testing.T) {
	opt := realOptions()
	for file, name := range map[string]string{
		"gsm8k/test.parquet": "gsm8k", "math/math500.jsonl": "math", "aime2025/aime2025.jsonl": "aime2025", "mathqa/test.first1000.json": "mathqa",
		"hotpotqa/dev_distractor.sample200.json": "hotpotqa", "squad_v2/dev-v2.0.sample.json": "squad_v2", "triviaqa/triviaqa.first1000.jsonl": "triviaqa",
		"nq_open/NQ-open.dev.jsonl": "nq_open", "humaneval/HumanEval.jsonl.gz": "humaneval", "mbpp/mbpp.jsonl": "mbpp",
		"apps/apps.sample.jsonl": "apps", "ds1000/ds1000.jsonl.gz": "ds1000",
	} {
		hashes := map[string]bool{}
		for _, task := range load(t, filepath.Join(opt.Dir, file), opt) {
			hashes[Set{Tasks: []Task{task}}.Hash()] = true
		}
		tasks := load(t, name, opt)
		if i := slices.IndexFunc(tasks, func(task Task) bool { return !hashes[Set{Tasks: []Task{task}}.Hash()] }); i >= 0 {
			t.Errorf("%s is read otherwise from %s", tasks[i].ID, file)
		}
	}
	for file, want := range map[string]int{"hotpotqa/dev_distractor.first100.hf.json": 100, "mbpp/sanitized-mbpp.json": 427, "triviaqa/triviaqa_sample.json": 1} {
		if got := len(load(t, filepath.Join(opt.Dir, file), opt)); got != want {
			t.Errorf("%s has %d tasks, want %d", file, got, want)
		}
	}
}
