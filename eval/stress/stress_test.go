package stress

import (
	"context"
	"math"
	"strings"
	"testing"

	"flowcanvas/datasets"
	"flowcanvas/executor"
)

type parrot string

func (parrot) Identity() string { return "parrot" }
func (p parrot) Complete(context.Context, executor.Request) (executor.Reply, error) {
	return executor.Reply{Text: string(p)}, nil
}

func TestQuestion(t *testing.T) {
	for text, want := range map[string]string{
		"Is it raining in the town today? Ann has 3 hats. How much are 2.5 of her hats worth?": "How much are 2.5 of her hats worth?",
		"A passage about a bridge.\nQuestion: Who designed the old bridge?":                    "Who designed the old bridge?",
		"Which of these is a prime number?\nA) 9\nB) 11":                                       "Which of these is a prime number?",
		"Write a function to add two numbers. It must be fast enough.":                         "Write a function to add two numbers.",
		"who wrote the first english dictionary":                                               "who wrote the first english dictionary",
		"6 * 7?":                                                                               "",
	} {
		if from, to := question(text); text[from:to] != want {
			t.Errorf("%q: got %q", text, text[from:to])
		}
	}
}

func FuzzQuestion(f *testing.F) {
	f.Add("Ann has 3 hats. How many does she have left")
	f.Fuzz(func(t *testing.T, text string) {
		if from, to := question(text); from > to || to > len(text) || strings.Contains(text[from:to], "\n") {
			t.Errorf("%d to %d", from, to)
		}
	})
}

func TestOnlyFaithfulParaphrasesAreKept(t *testing.T) {
	p := datasets.Problem{Kind: datasets.Math, Preamble: "Be brief.\n\n", Text: "Be brief.\n\nAnn has 9 hats. How many hats does Ann have after selling 4?"}
	for reply, kept := range map[string]bool{
		"After selling 4, how many hats has Ann got?":           true,
		"After selling 5, how many hats has Ann got?":           false,
		"After selling 4, how many hats has Bob got?":           false,
		"After not selling 4, how many hats has Ann got?":       false,
		"After selling 4, Ann does have many hats.":             false,
		"How many hats does Ann have after selling 4?":          false,
		"How many hats does Ann have after selling 4 each day?": false,
		"Is Ann 4?": false,
		"":          false,
	} {
		want := Reframe(p)
		if kept {
			want = "Be brief.\n\nAnn has 9 hats. " + reply
		}
		if got, err := Paraphrase(t.Context(), parrot(reply), p); err != nil || got != want {
			t.Errorf("%q: got %q, %v", reply, got, err)
		}
	}
}

func TestCodeStaysCode(t *testing.T) {
	p := datasets.Problem{Kind: datasets.Code, EntryPoint: "root", Text: "import math\n\ndef root(n):\n    \"\"\"Is it whole? Return the whole part of the root.\"\"\"\n"}
	reworded, err := Paraphrase(t.Context(), parrot("Give back the whole part of the root."), p)
	for _, text := range []string{reworded, Distract(p, "", 1), Distract(p, "Two\nlines", 1)} {
		added, intact := strings.CutSuffix(text, p.Text)
		if err != nil || !intact || added == "" || strings.Count("\n"+added, "\n# ") != strings.Count(added, "\n") {
			t.Errorf("%q, %v", text, err)
		}
	}
}

func TestFailuresAreRepeatableAndIndependent(t *testing.T) {
	const n = 5000
	e, failed := Failing(parrot("hello"), 1), 0.0
	for seed := range int64(n) {
		first, _ := e.Complete(t.Context(), executor.Request{Seed: seed})
		if again, _ := e.Complete(t.Context(), executor.Request{Seed: seed}); again != first {
			t.Fatalf("seed %d: %v, then %v", seed, first, again)
		}
		if first.Text == "" {
			failed++
		}
	}
	if math.Abs(failed/n-FailureRate) > 0.02 {
		t.Errorf("%v of %d failed", failed, n)
	}
}
