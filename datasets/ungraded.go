package datasets

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// guessBytes is how much of each end of a problem is read for its kind.
const guessBytes = 2000

const asksToWrite = `\b(?:write|implement|create|define|code)(?: me)? an? (?:[\w-]+ ){0,2}`

// A cue is wording that shows a problem's kind, in lower case.
type cue struct {
	needs   []string // any match holds one of these, and looking for them is much quicker
	pattern *regexp.Regexp
}

func (c cue) in(text string) bool {
	return slices.ContainsFunc(c.needs, func(part string) bool { return strings.Contains(text, part) }) && c.pattern.MatchString(text)
}

var (
	wantsFunction = cue{list("function, method, python, def "), regexp.MustCompile(asksToWrite + `(?:function|method)\b|` +
		`\b(?:implement|write)\b.*\b(?:in python|python code)\b|\bfunction \w{2,}\(.*\) (?:must|should|that) return|` +
		`(?m:^\s*def \w+\(.*:\s*(?:"""|'''|` + "```))")}
	wantsScript = cue{list("program, script, -input-"), regexp.MustCompile(asksToWrite + `(?:program|python script)\b|-----input-----`)}
	optionList  = cue{[]string{"b)", "b )", "\nb"}, regexp.MustCompile(`(?sm)(?:^a[.:]|(?:^|\s)\(?a ?\))\s.*(?:^b[.:]|\s\(?b ?\))\s`)}
	formula     = cue{list(`\, $, +, *, ×, ÷, ^, =, -, /,  x , %, percent, plus, minus, times, divided`), regexp.MustCompile(
		`\\[a-z]{3}|\$[a-z][^$\s]*\$|\$[^$\n]*[=^_][^$\n]*\$|[\d)] ?[+*×÷^=] ?[-\d(a-z]|\d [-/x] \d|\d ?(?:%|percent) of \$?\d|\d (?:plus|minus|times|divided by) \d`)}

	numberWords = list("two, three, four, five, six, seven, eight, nine, ten, eleven, twelve, twenty, thirty, forty, fifty, hundred, dozen, half, twice, double, triple")
	// Questions with these words ask for a calculation, given one number or, for the others, two.
	arithmeticWords = list("integer, divisor, factorial, digit")
	amountWords     = list("many, much, long, far, old, fast, tall, big, calculate, compute, solve, simplify, evaluate, find, total, sum, product, " +
		"average, difference, percent, percentage, probability, cost, price, profit, value, remainder, area, perimeter, distance, speed, weight, amount, number")

	functionName = regexp.MustCompile("(?i)\\bfunction,? (?:(?:named|called) `?([a-z_]\\w*)|`?([a-z_]\\w*)\\()|\\bassert ([a-z_]\\w*)\\(")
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
	switch text = strings.ToLower(text); {
	case wantsScript.in(text):
		return Code
	case optionList.in(text):
		return Choice
	case wantsFunction.in(text):
		return Code
	case strings.Contains(text, "\nquestion:"): // about the passage before it
		return QA
	case asksForNumber(text) || formula.in(text):
		return Math
	}
	return QA
}

// asksForNumber reports whether a text gives enough numbers for what its last sentence asks.
func asksForNumber(text string) bool {
	numbers, needed, ended := 0, math.MaxInt, false
	for field := range strings.FieldsSeq(text) {
		if ended {
			needed = math.MaxInt
		}
		ended = strings.ContainsAny(field[len(field)-1:], ".?!")
		word := strings.TrimFunc(field, unicode.IsPunct)
		switch singular := strings.TrimSuffix(word, "s"); {
		case strings.ContainsAny(word, "0123456789") || slices.Contains(numberWords, word):
			numbers++
		case slices.Contains(arithmeticWords, singular):
			needed = 1
		case slices.Contains(amountWords, singular):
			needed = min(needed, 2)
		}
	}
	return numbers >= needed
}

// guessCode fills in what the text of a code task shows: its form, its function and the examples of it.
func (p *Problem) guessCode() {
	if all := definition.FindAllStringSubmatch(p.Text, -1); all != nil {
		p.EntryPoint = cmp.Or(p.EntryPoint, all[len(all)-1][1])
	} else if m := functionName.FindStringSubmatch(p.Text); m != nil {
		p.EntryPoint = cmp.Or(p.EntryPoint, strings.Join(m[1:], ""))
	}
	switch {
	case p.EntryPoint == "" && wantsScript.in(strings.ToLower(p.Text)):
		p.Form = Script
	case p.EntryPoint != "" && p.Examples == nil:
		if p.Examples = assertion.FindAllString(p.Text, maxDocExamples); p.Examples == nil {
			p.Examples = docExamples(p.Text, p.EntryPoint)
		}
	}
}
