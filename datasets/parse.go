package datasets

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"flowcanvas/internal/answer"
)

var (
	identifier = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)
	// testFunction matches HumanEval's check(candidate) and pytest's test_name().
	testFunction = regexp.MustCompile(`(?m)^def (check|test\w*) ?\( *(\w*)(?::[^,)]*)? *\)`)
	call         = regexp.MustCompile(`(?m)^([ \t]*)(?:assert )?(\w+)\(`)
	mainGuard    = regexp.MustCompile(`(?m)^if __name__ *== *["']__main__["'] *:`)
	definition   = regexp.MustCompile(`(?m)^(?:async )?def (\w+).*(?:\r?\n(?:[ \t].*)?)*`)
	pythonWord   = regexp.MustCompile(`\w+`)
	testClass    = regexp.MustCompile(`(?m)^class (?:Test\w*|\w+\(.*TestCase\))`)
)

// ParseTask reads one task line:
//
//	{"problem": TEXT, "ground_truth": ANSWER or [ANSWER, ...],
//	 "problem_type": "math"|"qa"|"code"|"choice",
//	 "meta": {"entry_point": NAME, "test": PYTHON, "examples": [ASSERTION, ...]}}
//
// Code needs an entry point and a test, and the other kinds a ground truth. "id"
// and "source" are optional, and other fields are ignored.
func ParseTask(line []byte) (Task, error) {
	var in struct {
		ID          json.RawMessage `json:"id"`
		Source      string          `json:"source"`
		Problem     string          `json:"problem"`
		GroundTruth json.RawMessage `json:"ground_truth"`
		Type        string          `json:"problem_type"`
		Meta        codeMeta        `json:"meta"`
	}
	if err := decode(line, &in); err != nil {
		return Task{}, err
	}
	task := Task{Source: in.Source, Problem: Problem{Kind: Kind(strings.ToLower(strings.TrimSpace(in.Type))), Text: in.Problem}}
	if strings.TrimSpace(in.Problem) == "" {
		return Task{}, errors.New(`"problem" is missing or empty`)
	}
	id, _ := scalar(in.ID)
	metaID, _ := scalar(in.Meta.TaskID)
	task.ID = cmp.Or(id, metaID, fmt.Sprintf("%016x", digest(task.Problem)))
	var err error
	switch task.Problem.Kind {
	case Code:
		err = in.Meta.fill(&task)
	case Math, QA, Choice:
		task.Gold.Answers, err = goldAnswers(task.Problem.Kind, in.GroundTruth)
	default:
		err = fmt.Errorf(`"problem_type" is %.40q; it must be math, qa, code or choice`, in.Type)
	}
	if err != nil {
		return Task{}, err
	}
	return task, nil
}

// decode reads a line's JSON object, with errors in the terms of the file.
func decode(line []byte, into any) error {
	if !utf8.Valid(line) {
		return errors.New("the text is not UTF-8; save the file in that encoding")
	}
	err := json.Unmarshal(line, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if wrong.Field == "" {
			return fmt.Errorf("expected one JSON object on each line, not a JSON %s", wrong.Value)
		}
		return fmt.Errorf("%q cannot be a JSON %s", wrong.Field, wrong.Value)
	}
	if err != nil {
		return fmt.Errorf("expected one JSON object on each line: %w", err)
	}
	return nil
}

// scalar returns a JSON string, or a JSON number as it was written.
func scalar(raw json.RawMessage) (string, bool) {
	var text string
	if json.Unmarshal(raw, &text) == nil {
		return text, true
	}
	var n json.Number
	err := json.Unmarshal(raw, &n)
	return n.String(), err == nil
}

// texts reads a field that holds one scalar or a list of them, and drops the blank ones.
func texts(field string, raw json.RawMessage) ([]string, error) {
	var items []json.RawMessage
	if len(bytes.TrimSpace(raw)) > 0 && json.Unmarshal(raw, &items) != nil {
		items = []json.RawMessage{raw}
	}
	var out []string
	for _, item := range items {
		text, ok := scalar(item)
		if !ok {
			return nil, fmt.Errorf("%q must be text, a number or a list of them", field)
		}
		if text = strings.TrimSpace(text); text != "" {
			out = append(out, text)
		}
	}
	return out, nil
}

func goldAnswers(kind Kind, raw json.RawMessage) ([]string, error) {
	answers, err := texts("ground_truth", raw)
	switch {
	case err != nil:
		return nil, err
	case len(answers) == 0:
		return nil, errors.New(`"ground_truth" is missing or empty`)
	case kind == Choice && slices.ContainsFunc(answers, func(a string) bool { return answer.Choice(a) == "" }):
		return nil, errors.New(`a choice's "ground_truth" must be the option's letter`)
	}
	return answers, nil
}

type codeMeta struct {
	TaskID     json.RawMessage `json:"task_id"`
	EntryPoint string          `json:"entry_point"`
	Test       json.RawMessage `json:"test"`
	Examples   json.RawMessage `json:"examples"`
}

func (m codeMeta) fill(task *Task) error {
	entry := strings.TrimSpace(m.EntryPoint)
	tests, testErr := texts("meta.test", m.Test)
	examples, examplesErr := texts("meta.examples", m.Examples)
	test := strings.Join(tests, "\n")
	switch err := cmp.Or(testErr, examplesErr); {
	case err != nil:
		return err
	case !identifier.MatchString(entry):
		return errors.New(`a code task needs the function's name in "meta.entry_point"`)
	case test == "":
		return errors.New(`a code task needs its Python checks in "meta.test"`)
	case testClass.MatchString(test):
		return errors.New(`"meta.test" defines a test class, which nothing would run; use assertions or check(candidate)`)
	}
	for i, example := range examples {
		if !strings.Contains(example, "assert") {
			examples[i] = "assert " + example
		}
	}
	task.Problem.EntryPoint, task.Problem.Examples = entry, examples
	task.Gold.Test = runnable(test, entry)
	if name := neverRun(task.Gold.Test, entry); name != "" {
		return fmt.Errorf(`"meta.test" defines %.40s, which nothing would run; call it`, name)
	}
	return nil
}

// runnable opens the __main__ guard of test, which does not run as the main module,
// and adds a call to each test function that it defines but does not call. Without
// them any solution would pass.
func runnable(test, entry string) string {
	if !strings.Contains(test, ".main(") { // a test runner would look for files
		test = mainGuard.ReplaceAllString(test, "if True:")
	}
	called, used := map[string]bool{}, map[string]bool{}
	for _, m := range call.FindAllStringSubmatch(test, -1) {
		called[m[2]], used[m[2]] = called[m[2]] || m[1] == "", true
	}
	var calls strings.Builder
	for _, m := range testFunction.FindAllStringSubmatch(test, -1) {
		switch {
		case called[m[1]]:
		case m[2] == "":
			fmt.Fprintf(&calls, "\n%s()", m[1])
		case !used[m[1]]: // otherwise its argument need not be the entry point
			fmt.Fprintf(&calls, "\n%s(%s)", m[1], entry)
		}
	}
	return test + calls.String() + "\n"
}

// neverRun names a function of test that checks something, and that nothing refers to.
func neverRun(test, entry string) string {
	mentions := map[string]int{}
	for _, word := range pythonWord.FindAllString(test, -1) {
		mentions[word]++
	}
	for _, m := range definition.FindAllStringSubmatch(test, -1) {
		if words := pythonWord.FindAllString(m[0], -1); mentions[m[1]] == 1 && (slices.Contains(words, "assert") || slices.Contains(words, entry)) {
			return m[1]
		}
	}
	return ""
}
