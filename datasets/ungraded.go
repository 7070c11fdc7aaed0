package datasets

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// guessBytes is how much of each end of a problem is read for its kind.
const guessBytes = 2000

const (
	numberWords = `two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|thirty|forty|fifty|hundred|dozen|half|twice|double|triple`
	asksToWrite = `(?i)\b(?:write|implement|create|define|code)(?: me)? an? (?:[\w-]+ ){0,2}`
)

// What the wording of a problem shows of its kind.
var (
	wantsCode = regexp.MustCompile(asksToWrite + `(?:function|method)\b|\b(?:implement|write)\b.*\b(?:in python|python code)\b|` +
		`\bfunction \w{2,}\(.*\) (?:must|should|that) return|(?m:^\s*def \w+\(.*:\s*(?:"""|'''|` + "```" + `))`)
	wantsScript  = regexp.MustCompile(asksToWrite + `(?:program|(?:python|py) script)\b|-----Input-----`)
	functionName = regexp.MustCompile("(?i)\\bfunction,? (?:(?:named|called) `?([a-z_]\\w*)|`?([a-z_]\\w*)\\()|\\bassert ([a-z_]\\w*)\\(")
	optionList   = regexp.MustCompile(`(?ism)(?:^A[.:]|(?:^|\s)\(?A ?\))\s.*(?:^B[.:]|\s\(?B ?\))\s`)
	formula      = regexp.MustCompile(`\\[a-z]{3}|\$[a-zA-Z][^$\s]*\$|\$[^$\n]*[=^_][^$\n]*\$|[\d)] ?[+*×÷^=] ?[-\d(a-z]|\d [-/x] \d|\d ?(?:%|percent) of \$?\d|\d (?:plus|minus|times|divided by) \d`)
	quantity     = regexp.MustCompile(`(?i)\d+(?:[.,]\d+)*|\b(?:` + numberWords + `)\b`)
	wantsNumber  = regexp.MustCompile(`(?i)\b(?:how (?:many|much|long|far|old|fast|tall|big)|calculate|compute|solve|simplify|evaluate|find|total|sum|product|` +
		`average|difference|percent(?:age)?|probability|cost|price|profit|value|remainder|area|perimeter|distance|speed|weight|amount|number)s?\b`)
	arithmetic  = regexp.MustCompile(`(?i)\b(?:integer|divisor|prime number|square root|factorial|digit)s?\b`)
	sentenceEnd = regexp.MustCompile(`[.?!]\s+\S`)
)

// Pose makes a task, with no gold, of a problem as a person put it. Of the options, it
// heeds the kind, the labels and the instruction. With no kind it goes by the wording.
func Pose(text string, opt FileOptions) (Task, error) {
	switch {
	case strings.TrimSpace(text) == "":
		return Task{}, errors.New("the problem is empty")
	case !utf8.ValidString(text + opt.Instruction):
		return Task{}, errors.New("the problem is not UTF-8 text")
	}
	d, err := parser{ungraded: true, kind: opt.Kind}.parse(row{"problem": text})
	if err != nil {
		return Task{}, err
	}
	h := habits{ungraded: true, labels: newLabelSet(opt.Labels)}
	guessKinds([]*draft{d}, h)
	if err := d.settle(h); err != nil {
		return Task{}, err
	}
	d.ID = d.Problem.name()
	d.Problem.instruct(opt.Instruction)
	return d.Task, nil
}

// readUngraded reads a row as if it were to be graded, as far as it has the means.
func (p parser) readUngraded(r row, d *draft) error {
	if d.Problem.Kind != Code {
		return p.readAnswers(r, d)
	}
	if err := readCode(r, &d.Task); !errors.Is(err, errNoGold) {
		return err
	}
	r = codeFields(r)
	examples, err := r.texts("examples")
	if err != nil {
		return err
	}
	switch form := Form(columnName(r.text("form"))); {
	case form == Script || form == Snippet:
		d.Problem.Form, d.Problem.EntryPoint = form, ""
		d.Problem.Samples, err = cases(r, "samples", false)
	case d.Problem.EntryPoint != "" && !identifier.MatchString(d.Problem.EntryPoint):
		err = fmt.Errorf(`"meta.entry_point" is %.40q, which is no function's name`, d.Problem.EntryPoint)
	default:
		d.Problem.Examples = asAssertions(examples)
		d.Problem.guessCode()
	}
	return err
}

// guessKinds gives a kind to each draft that states none: the one that the file's answers
// suggest or, if it has none, the one that its own wording does.
func guessKinds(drafts []*draft, h habits) {
	answered := slices.ContainsFunc(drafts, func(d *draft) bool { return d.Problem.Kind == "" && d.Gold.Answers != nil })
	for _, d := range drafts {
		switch p := &d.Problem; {
		case p.Kind != "":
		case len(p.Labels) > 1:
			p.Kind = Label
		case answered:
			p.Kind = h.kind
		case d.passage != "":
			p.Kind = QA
		default:
			if p.Kind = guessKind(p.Text); p.Kind == Code {
				p.guessCode()
			}
		}
	}
}

func guessKind(text string) Kind {
	if len(text) > 2*guessBytes {
		text = text[:guessBytes] + "\n" + text[len(text)-guessBytes:]
	}
	question := text
	if ends := sentenceEnd.FindAllStringIndex(text, -1); ends != nil {
		question = text[ends[len(ends)-1][1]-1:]
	}
	switch quantities := len(quantity.FindAllString(text, 2)); {
	case optionList.MatchString(text) && !wantsScript.MatchString(text):
		return Choice
	case wantsCode.MatchString(text) || wantsScript.MatchString(text):
		return Code
	case strings.Contains(text, "\nQuestion:"): // about the passage before it
		return QA
	case formula.MatchString(text) || quantities > 0 && arithmetic.MatchString(question) || quantities > 1 && wantsNumber.MatchString(question):
		return Math
	}
	return QA
}

// guessCode fills in what the text of a code task shows: its form, its function and the examples of it.
func (p *Problem) guessCode() {
	if all := definition.FindAllStringSubmatch(p.Text, -1); all != nil {
		p.EntryPoint = cmp.Or(p.EntryPoint, all[len(all)-1][1])
	} else if m := functionName.FindStringSubmatch(p.Text); m != nil {
		p.EntryPoint = cmp.Or(p.EntryPoint, strings.Join(m[1:], ""))
	}
	switch {
	case p.EntryPoint == "" && wantsScript.MatchString(p.Text):
		p.Form = Script
	case p.EntryPoint != "" && p.Examples == nil:
		if p.Examples = assertion.FindAllString(p.Text, maxDocExamples); p.Examples == nil {
			p.Examples = docExamples(p.Text, p.EntryPoint)
		}
	}
}
