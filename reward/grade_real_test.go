//go:build real

package reward_test

import (
	"bytes"
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"flowcanvas/datasets"
	"flowcanvas/reward"
)

func dataFile(t *testing.T, name string) []byte {
	data, err := os.ReadFile(filepath.Join(os.Getenv("CANVAS_DATA_DIR"), name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// dataRows returns the lines of a JSONL file, or the items of a JSON array.
func dataRows(t *testing.T, name string) []gjson.Result {
	text := strings.TrimSpace(string(dataFile(t, name)))
	if strings.HasSuffix(name, ".jsonl") {
		text = "[" + strings.ReplaceAll(text, "\n", ",") + "]"
	}
	return gjson.Parse(text).Array()
}

// agreement counts the grades that equal the published ones, and logs the others.
type agreement struct {
	*testing.T
	kind          datasets.Kind
	agreed, total int
}

func (a *agreement) check(problem, gold, reply string, right bool) {
	task := datasets.Task{Problem: datasets.Problem{Kind: a.kind, Text: problem}, Gold: datasets.Gold{Answers: []string{gold}}}
	graded, err := reward.Grade(a.Context(), nil, task, reply)
	if err != nil {
		a.Fatal(err)
	}
	if a.total++; right == (graded.Score == 1) {
		a.agreed++
	} else {
		a.Logf("read %q for %q, where %v was expected: %q", graded.Extracted, gold, right, reply[max(0, len(reply)-100):])
	}
}

func (a *agreement) require(share float64) {
	a.Logf("%d of %d agree", a.agreed, a.total)
	if a.total == 0 || float64(a.agreed) < share*float64(a.total) {
		a.Errorf("agreement is under %v", share)
	}
}

func TestRealAgreesWithOpenAIOnGSM8K(t *testing.T) {
	a := agreement{T: t, kind: datasets.Math}
	for _, r := range dataRows(t, "graded/gsm8k_openai_solutions.jsonl") {
		for _, system := range []string{"6b_finetuning", "6b_verification", "175b_finetuning", "175b_verification"} {
			a.check(r.Get("question").Str, r.Get("ground_truth").Str, r.Get(system+".solution").Str, r.Get(system+".is_correct").Bool())
		}
	}
	a.require(0.998)
}

func TestRealAgreesWithQwenOnMATH(t *testing.T) {
	a := agreement{T: t, kind: datasets.Math}
	for _, r := range dataRows(t, "graded/math_qwen_8samples.jsonl") {
		for i, reply := range r.Get("response").Array() {
			a.check(r.Get("question").Str, r.Get("gt").Str, reply.Str, r.Get("score").Array()[i].Bool())
		}
	}
	a.require(0.99)
}

func TestRealAgreesWithYueOnGSM8K(t *testing.T) {
	a := agreement{T: t, kind: datasets.Math}
	for _, r := range dataRows(t, "graded/gsm8k_gpt4_3samples.json") {
		for i, reply := range r.Get("generated").Array() {
			a.check(r.Get("question").Str, r.Get("answer").Raw, reply.Str, r.Get("results").Array()[i].Num == r.Get("answer").Num)
		}
	}
	a.require(0.998)
}

// RouteLLM takes the last run of digits, which fails many right replies. So this
// checks only those that it passes.
func TestRealAgreesWithRouteLLMsPasses(t *testing.T) {
	gold := map[string]string{}
	for _, r := range dataRows(t, "gsm8k/test.jsonl") {
		gold[strings.TrimSpace(r.Get("question").Str)] = r.Get("answer").Str
	}
	rows, err := csv.NewReader(bytes.NewReader(dataFile(t, "graded/gsm8k_routellm_responses.csv"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	a := agreement{T: t, kind: datasets.Math}
	for _, row := range rows[1:] { // the prompt, two grades and two replies
		for model := range 2 {
			if row[1+model] == "True" {
				a.check(row[0], gold[strings.TrimSpace(row[0])], row[3+model], true)
			}
		}
	}
	a.require(0.99)
}

func TestRealAgreesWithMATH500sOwnAnswers(t *testing.T) {
	a := agreement{T: t, kind: datasets.Math}
	for _, r := range dataRows(t, "math/math500.jsonl") {
		gold := r.Get("answer").Str
		for _, reply := range []string{r.Get("solution").Str, gold, "Answer: " + gold, "Add 2.\nThe value is $" + gold + "$."} {
			a.check(r.Get("problem").Str, gold, reply, true)
		}
	}
	a.require(1)
}

func TestRealAgreesWithMathQAsRationales(t *testing.T) {
	a := agreement{T: t, kind: datasets.Choice}
	for _, r := range dataRows(t, "mathqa/test.first1000.json") {
		a.check(r.Get("Problem").Str+"\n"+r.Get("options").Str, r.Get("correct").Str, r.Get("Rationale").Str, true)
	}
	a.require(0.97)
}

// The published scorer has no rule for yes and no, so SQuAD's rules are the nearest.
func TestRealAgreesWithPublishedEMAndF1(t *testing.T) {
	a := agreement{T: t}
	for _, name := range []string{"graded/hotpotqa_qwen32b.json", "graded/hotpotqa_qwen3b.json"} {
		for _, r := range gjson.GetBytes(dataFile(t, name), "per_item").Array() {
			task := datasets.Task{Problem: datasets.Problem{Kind: datasets.QA}, Gold: datasets.Gold{Answers: []string{r.Get("gold").Str}}}
			graded, err := reward.Grade(t.Context(), nil, task, r.Get("prediction").Str)
			if a.total++; err == nil && graded.Exact == r.Get("em").Bool() && math.Abs(graded.Score-r.Get("f1").Num) < 1e-3 {
				a.agreed++
			} else {
				t.Logf("got %+v, %v for %s", graded, err, r.Get("[gold,prediction,em,f1]").Raw)
			}
		}
	}
	a.require(0.99)
}
