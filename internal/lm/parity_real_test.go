//go:build real

package lm

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"flowcanvas/internal/kernel"
	"flowcanvas/internal/lm/lmtest"
	"flowcanvas/internal/lm/tokenizer"
)

const realModel = "HuggingFaceTB/SmolLM2-135M-Instruct"

type parityJob struct {
	Model, Adapter, Logits, Gradient string
	Tokens                           []int32
	Sequences                        []Sequence
	Temperature                      float64
}

// conversations returns three-turn chats with a shared opening, in which only the
// assistant's tokens are choices, some of them narrow.
func conversations(m *Model) (seqs []Sequence) {
	tok := m.Tokenizer
	for _, replies := range [][]string{{"add Plan", "add Programmer", "finish"}, {"add Plan", "if Verify Revise", "loop 3 Test"}} {
		seq := Sequence{Tokens: must(tok.Chat([]tokenizer.Message{{Role: "user", Content: "Build a workflow for: what is 17 × 24, less 8?"}}))}
		for _, reply := range replies {
			for i, token := range append(tok.Encode(reply), tok.EndOfTurn()) {
				c := Choice{At: len(seq.Tokens)}
				if i == 0 {
					c.Legal.Only = []int32{7, token, 11, 13}
				}
				seq.Tokens, seq.Choices = append(seq.Tokens, token), append(seq.Choices, c)
			}
			seq.Tokens = append(seq.Tokens, must(tok.NextTurn("2: 400\nneed: checker\nmath"))...)
		}
		seqs = append(seqs, seq)
	}
	return seqs
}

func TestRealParityWithTransformersAndPEFT(t *testing.T) {
	names := []string{realModel, lmtest.Write(t, "qwen2"), lmtest.Write(t, "qwen3"), lmtest.Write(t, "llama")}
	editJSON(t, filepath.Join(names[3], "config.json"), map[string]any{"rope_scaling": map[string]any{
		"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 64,
	}})
	var jobs []parityJob
	for _, name := range names {
		m, dir := must(Load(t.Context(), name, Options{Precision: F32})), t.TempDir()
		job := parityJob{
			Model: name, Adapter: filepath.Join(dir, "adapter"), Logits: filepath.Join(dir, "logits"), Gradient: filepath.Join(dir, "gradient"),
			Sequences: conversations(m), Temperature: 0.8,
		}
		job.Tokens = job.Sequences[1].Tokens
		must(0, trained(m, allTargets).Save(job.Adapter))
		jobs = append(jobs, job)
	}
	list := filepath.Join(t.TempDir(), "jobs.json")
	must(0, os.WriteFile(list, must(json.Marshal(jobs)), 0o600))
	if out, err := exec.Command(os.Getenv("CANVAS_PEER_PYTHON"), "testdata/reference.py", list).CombinedOutput(); err != nil {
		t.Fatalf("CANVAS_PEER_PYTHON: %v\n%s", err, out)
	}

	defer func() { must(0, kernel.Use(kernel.Names()[0])) }()
	for _, kernels := range kernel.Names() {
		must(0, kernel.Use(kernels))
		for _, job := range jobs {
			if kernels == "go" && job.Model == realModel {
				continue // too slow to be worth it: the tiny models cover it
			}
			m := must(Load(t.Context(), job.Model, Options{Precision: F32}))
			a, want := must(m.LoadAdapter(job.Adapter)), must(openTensors(job.Logits))
			gaps := map[string]float64{}
			for name, a := range map[string]*Adapter{"base": nil, "adapted": a} {
				gaps[name] = largestGap(allLogits(m, a, job.Tokens).Data, kernel.Cast[float32](want.matrix(name, len(job.Tokens), m.Vocab).data))
			}
			want.close()
			_, grad, err := must(NewTrainer(a)).Gradient(t.Context(), job.Sequences, job.Temperature, weighted)
			wantGrad := must(m.LoadAdapter(job.Gradient)).params
			for p := range a.all {
				gaps["gradient"] = max(gaps["gradient"], relativeError(must(grad, err)[p.lo:p.hi], wantGrad[p.lo:p.hi]))
			}
			t.Logf("%s, %d layers, %s: %.2g", m.Type, m.Layers, kernels, []float64{gaps["base"], gaps["adapted"], gaps["gradient"]})
			for name, gap := range gaps {
				if !(gap < 1e-3) {
					t.Errorf("%s with %s kernels: %s is off by %v", job.Model, kernels, name, gap)
				}
			}
		}
	}
}
