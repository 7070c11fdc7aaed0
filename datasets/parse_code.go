package datasets

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// errNoGold marks a row that is well formed, but has nothing to grade by.
var errNoGold = errors.New("there is nothing to grade by")

// codeFields returns r with the fields of its "meta" beside its own columns.
func codeFields(r row) row {
	fields := row{}
	for _, from := range []row{r, asRow(unpacked(r["meta"]))} {
		for name, value := range from {
			if value != nil && value != "" {
				fields[name] = value
			}
		}
	}
	return fields
}

func hasTests(r row) bool {
	return r.get("entry_point", "test_list", "code_context", "input_output", "cases", "meta") != nil &&
		codeFields(r).get("entry_point", "test_list", "code_context", "input_output", "cases") != nil
}

// readCode fills in a code task, from a task line's "meta" or from the columns of
// HumanEval, MBPP, APPS or DS-1000.
func readCode(r row, task *Task) error {
	r = codeFields(r)
	p, gold := &task.Problem, &task.Gold
	p.EntryPoint = r.text("entry_point", "fn_name")
	gold.Reference = reference(r, p.Text)
	tests, testErr := r.texts("test", "test_list", "code_context")
	examples, examplesErr := r.texts("examples")
	setup, setupErr := r.texts("test_setup_code", "test_imports")
	if err := cmp.Or(testErr, examplesErr, setupErr, readCases(r, task)); err != nil {
		return err
	}
	gold.Test = strings.Join(slices.Concat(setup, tests), "\n")
	if starter := r.text("starter_code"); starter != "" && !strings.Contains(p.Text, starter) {
		p.Text = strings.TrimSpace(p.Text) + "\n\nStart from this code:\n```python\n" + starter + "\n```"
	}
	form := columnName(r.text("form"))
	switch {
	case tests == nil && gold.Cases == nil:
		return fmt.Errorf(`%w: a code task needs Python checks in "meta.test", or "meta.cases"`, errNoGold)
	case form == string(Snippet) || form == "" && strings.Contains(gold.Test, "def test_execution("):
		p.Form, p.EntryPoint = Snippet, ""
		if !strings.Contains(gold.Test, "def test_execution(") {
			return errors.New(`a snippet's "meta.test" must define test_execution(solution), as in DS-1000`)
		}
		return nil
	case form == string(Script) || form == "" && p.EntryPoint == "" && tests == nil:
		if p.Form = Script; tests != nil || p.EntryPoint != "" {
			return errors.New(`a script is graded by "meta.cases" alone, and has no "meta.test" or "meta.entry_point"`)
		}
		var err error
		if p.Samples, err = cases(r, "samples", false); p.Samples == nil {
			p.Samples = shownCases(p.Text, gold.Cases)
		}
		return err
	case form != "" && form != "function":
		return fmt.Errorf(`"meta.form" is %.40q; it must be function, script or snippet`, form)
	}
	return readFunction(r, task, tests, setup, examples)
}

func readFunction(r row, task *Task, tests, setup, examples []string) error {
	p, gold := &task.Problem, &task.Gold
	mbpp := r["test_list"] != nil || sourceName(task.Source) == "mbpp"
	if len(tests) == 1 {
		tests = assertion.FindAllString(tests[0], -1)
	}
	if mbpp && tests != nil {
		p.EntryPoint = cmp.Or(p.EntryPoint, testedFunction(tests[0], gold.Reference))
		if r["examples"] == nil && len(tests) > 1 { // its text does not name the function, so the first test is shown
			examples = []string{strings.Join(append(setup, tests[0]), "\n")}
		}
	}
	switch {
	case !identifier.MatchString(p.EntryPoint):
		return errors.New(`a code task needs the function's name in "meta.entry_point"`)
	case testClass.MatchString(gold.Test):
		return errors.New(`"meta.test" defines a test class, which nothing would run; use assertions or check(candidate)`)
	case examples == nil && gold.Cases == nil:
		examples = docExamples(p.Text, p.EntryPoint)
	}
	if p.Examples = asAssertions(examples); gold.Test == "" {
		return nil
	}
	gold.Test = runnable(gold.Test, p.EntryPoint)
	if name := neverRun(gold.Test, p.EntryPoint); name != "" {
		return fmt.Errorf(`"meta.test" defines %.40s, which nothing would run; call it`, name)
	}
	return nil
}

func asAssertions(examples []string) []string {
	for i, example := range examples {
		if !strings.Contains(example, "assert") {
			examples[i] = "assert " + example
		}
	}
	return examples
}

var assertion = regexp.MustCompile(`(?m)^assert\b.*`)

// reference returns the row's own solution, if it has one.
func reference(r row, prompt string) string {
	if body, _ := scalar(r["canonical_solution"]); body != "" && strings.HasPrefix(body, " ") {
		return prompt + body
	}
	value := r.get("reference", "reference_code", "canonical_solution", "code")
	if solutions, _ := unpacked(r["solutions"]).([]any); value == nil && len(solutions) > 0 {
		value = solutions[0]
	}
	code, _ := scalar(value)
	return code
}

// readCases reads a task line's cases, or APPS's "input_output".
func readCases(r row, task *Task) (err error) {
	p := &task.Problem
	if r["input_output"] == nil {
		task.Gold.Cases, err = cases(r, "cases", p.EntryPoint != "")
		return err
	}
	data, isText := r["input_output"].(string)
	if !isText {
		data = jsonText(r["input_output"])
	}
	var in struct { // raw, to keep the order of a dictionary's keys
		Inputs, Outputs []json.RawMessage
		Function        string `json:"fn_name"`
	}
	if json.Unmarshal([]byte(data), &in) != nil || len(in.Inputs) != len(in.Outputs) {
		return fmt.Errorf(`%w: "input_output" must be JSON with as many "inputs" as "outputs"`, errNoGold)
	}
	p.EntryPoint = cmp.Or(in.Function, p.EntryPoint)
	for i := range in.Inputs {
		c := Case{string(in.Inputs[i]), string(in.Outputs[i])}
		if p.EntryPoint == "" {
			input, _ := decodeJSON(in.Inputs[i]) // both were read as JSON above
			output, _ := decodeJSON(in.Outputs[i])
			c = Case{streamText(input), streamText(output)}
		}
		task.Gold.Cases = append(task.Gold.Cases, c)
	}
	return nil
}

// cases reads a list of {"input", "output"}: text for a script, and for a function
// the list of arguments and the result.
func cases(r row, column string, function bool) (out []Case, err error) {
	items, isList := unpacked(r[column]).([]any)
	if !isList && r[column] != nil {
		items = []any{nil}
	}
	for _, item := range items {
		c := asRow(item)
		input, hasInput := c["input"]
		output, hasOutput := c["output"]
		_, arguments := input.([]any)
		switch {
		case !hasInput || !hasOutput:
			return nil, fmt.Errorf(`"meta.%s" must be a list of {"input": ..., "output": ...}`, column)
		case !function:
			out = append(out, Case{streamText(input), streamText(output)})
		case !arguments:
			return nil, fmt.Errorf(`each "input" in "meta.%s" must be the list of the function's arguments`, column)
		default:
			out = append(out, Case{jsonText(input), jsonText(output)})
		}
	}
	return out, nil
}

// streamText is a script's input or output, which may be given as a list of lines.
func streamText(value any) string {
	if lines, isList := value.([]any); isList {
		var text strings.Builder
		for _, line := range lines {
			text.WriteString(streamText(line) + "\n")
		}
		return text.String()
	}
	if text, ok := scalar(value); ok {
		return text
	}
	return jsonText(value)
}

// sampleHeading matches the line before a sample's input or output.
var sampleHeading = regexp.MustCompile(`(?im)^[^\w\n]*(?:(?:sample|example) )?(input|output)(?: *#?\d+)?[^\w\n]*$`)

// shownCases returns the cases that text gives as an input followed by its output.
// A hidden case whose numbers merely occur in the text is not among them.
func shownCases(text string, all []Case) (shown []Case) {
	headings := sampleHeading.FindAllStringSubmatchIndex(text, -1)
	headings = append(headings, []int{len(text), len(text), 0, 0})
	outputs := map[string]string{}
	for i := 0; i+2 < len(headings); i++ {
		in, out, next := headings[i], headings[i+1], headings[i+2]
		if strings.EqualFold(text[in[2]:in[3]], "input") && strings.EqualFold(text[out[2]:out[3]], "output") {
			outputs[words(text[in[1]:out[0]])] = words(text[out[1]:next[0]]) + " "
		}
	}
	for _, c := range all {
		if len(c.Input) > 2*len(text) {
			continue
		}
		if input := words(c.Input); strings.HasPrefix(outputs[input], words(c.Output)+" ") {
			shown = append(shown, c)
			delete(outputs, input)
		}
	}
	return shown
}
