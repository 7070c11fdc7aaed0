package datasets

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/width"

	"flowcanvas/internal/answer"
)

// habits are what the rows of a file show only when taken together. Deciding them row
// by row would tell the models something about each answer.
type habits struct {
	kind     Kind     // of the rows that state none
	labels   labelSet // of the rows that list none
	fromZero bool     // choices are answered by position
	abstain  bool     // some question has no answer
	commas   bool     // numbers have decimal commas
	ungraded bool     // see [FileOptions.Ungraded]
}

var (
	mathematical    = regexp.MustCompile(`^\PL*\pN\PL*$|\\[a-z]+|####|^-?[\d.]+[eE][-+]?\d+$`)
	date            = regexp.MustCompile(`^\d+[-/.]\d\d?[-/.]\d+$|^\d+:\d\d`)
	loneLetter      = regexp.MustCompile(`^\(?[A-Ja-j][).]?$`)
	decimalComma    = regexp.MustCompile(`^[-−]?(?:\d+|\d{1,3}(?:[. \x{a0}\x{202f}]\d{3})+),\d+(?:[eE][-+]?\d+)?(?:\PL?[%€])?$`)
	pointGroups     = regexp.MustCompile(`^[-−]?[1-9]\d{0,2}(?:\.\d{3})+$`)
	spaceGroups     = regexp.MustCompile(`^[-−]?\d{1,3}(?:\p{Zs}\d{3})+(?:\.\d+)?$`)
	ambiguousNumber = regexp.MustCompile(`^[-−]?[1-9]\d{0,2}[.,]\d{3}$`)
	accountants     = regexp.MustCompile(`^\(\d+(?:\.\d+)?\)$|^[\d.,]+-$`)
	noNumber        = regexp.MustCompile(`(?i)^(?:nan|n/?a|null)$`)
	cellError       = regexp.MustCompile(`^#(?:N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|ERROR!)$`)
	bareBox         = regexp.MustCompile(`^\\boxed +([^\s${]+)`)
)

func survey(drafts []*draft) (h habits) {
	var open, numbers, letters, classes, positions, zeros, withOptions int
	for _, d := range drafts {
		h.abstain = h.abstain || d.Gold.Unanswerable
		if len(d.Gold.Answers) == 0 {
			continue
		}
		gold := d.Gold.Answers[0]
		h.commas = h.commas || d.at.separator == ';' && (decimalComma.MatchString(gold) || pointGroups.MatchString(gold)) && !ambiguousNumber.MatchString(gold)
		i, isPosition := d.position(gold)
		withOptions += count(d.options != nil)
		positions += count(isPosition)
		zeros += count(isPosition && i == 0)
		if d.Problem.Kind == "" {
			open++
			numbers += count(mathematical.MatchString(gold) && !date.MatchString(gold) || noNumber.MatchString(gold))
			letters += count(loneLetter.MatchString(gold) && optionLines.MatchString(d.Problem.Text))
			classes += count(slices.Contains(classColumns, d.from.answer))
		}
	}
	h.fromZero, h.kind = zeros > 0 && positions == withOptions, QA
	if open > 0 && classes == open && letters < open {
		h.labels = labelsIn(drafts)
	}
	switch n := len(h.labels.names); {
	case open == 0 || h.abstain:
	case letters == open:
		h.kind = Choice
	case n >= 2 && n <= maxLabels && 2*n <= open:
		h.kind = Label
	case 10*numbers >= 9*open:
		h.kind = Math
	}
	return h
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// settle decides d's kind, and reads its answers as that kind's.
func (d *draft) settle(h habits) (err error) {
	p, gold := &d.Problem, &d.Gold
	if p.Kind == "" && len(p.Labels) > 1 {
		p.Kind = Label
	}
	if p.Kind = cmp.Or(p.Kind, h.kind); p.Kind != Label {
		p.Labels = nil
	}
	if p.Kind == QA && d.listsNoAnswer() && !h.ungraded {
		gold.Unanswerable = true
	}
	p.MayAbstain = p.Kind == QA && (p.MayAbstain || h.abstain || gold.Unanswerable)
	if h.ungraded {
		*gold = Gold{}
	}
	if p.Kind == Code {
		return nil
	}
	p.Text = strings.ReplaceAll(p.Text, "\u00a0", " ")
	d.setSource(d.Source)
	switch {
	case h.ungraded && p.Kind == Label:
		return d.settleLabel(h.labels)
	case h.ungraded:
		return nil
	case p.Kind == QA && gold.Unanswerable:
		gold.Answers = nil
		return nil
	case len(gold.Answers) == 0 && p.Kind == QA && d.at.separator == 0:
		return fmt.Errorf("%q is empty; for a question that has no answer, give the list []", d.from.answer)
	case len(gold.Answers) == 0:
		return fmt.Errorf("%q is empty", cmp.Or(d.from.answer, "ground_truth"))
	case cellError.MatchString(gold.Answers[0]):
		return fmt.Errorf("%q holds the spreadsheet error %s", d.from.answer, gold.Answers[0])
	case p.Kind == QA && !d.listed:
		if gold.Answers, err = alternativesIn(d.from.answer, gold.Answers[0]); err != nil {
			return err
		}
	case p.Kind == Label:
		return d.settleLabel(h.labels)
	}
	gold.Unanswerable = false
	for i, given := range gold.Answers {
		switch p.Kind {
		case Math:
			gold.Answers[i], err = d.mathGold(given, h.commas)
		case Choice:
			gold.Answers[i], err = d.optionLetter(given, h.fromZero)
		}
		if err != nil {
			return err
		}
	}
	gold.Answers = unique(gold.Answers)
	return nil
}

// setSource records where d is from. All of MATH is marked as symbolic, so that the
// mark tells nothing about any one answer.
func (d *draft) setSource(source string) {
	d.Source, d.Problem.Symbolic = source, d.Problem.Kind == Math && (d.likeMATH || sourceName(source) == "math")
}

// listsNoAnswer reports whether d is an unanswerable question of SQuAD, as FlowSteer's files write them.
func (d *draft) listsNoAnswer() bool {
	answers := d.Gold.Answers
	return sourceName(d.Source) == "squad_v2" && (len(answers) == 0 || strings.EqualFold(answers[0], "unanswerable"))
}

// alternativesIn reads a cell's accepted answers: a list of text, or text between bars.
func alternativesIn(column, cell string) ([]string, error) {
	items, _ := unpacked(cell).([]any)
	if len(items) == 0 || slices.ContainsFunc(items, func(item any) bool { _, isText := item.(string); return !isText }) {
		items = nil
		for part := range strings.SplitSeq(cell, "|") {
			items = append(items, part)
		}
	}
	answers, err := texts(column, items)
	if answers == nil {
		answers = []string{cell}
	}
	return answers, err
}

// mathGold returns the final answer of a worked solution, or else the answer as given.
func (d *draft) mathGold(given string, commas bool) (string, error) {
	switch box := max(strings.LastIndex(given, `\boxed`), strings.LastIndex(given, `\fbox`)); {
	case box >= 0:
		if m := bareBox.FindStringSubmatch(given[box:]); m != nil {
			return m[1], nil
		}
		boxed, _, _ := strings.Cut(given[box:], " answer") // a later "the answer is" would count as the last mark
		given, _ = answer.Marked(boxed)
	case strings.Contains(given, "####"):
		given = strings.TrimSpace(given[strings.LastIndex(given, "####")+len("####"):])
	case d.from.answer == "solution" && len(strings.Fields(given)) > 10:
		given, _ = answer.Marked(given)
	case noNumber.MatchString(given):
		return "", fmt.Errorf("%q is %s, which is no number", d.from.answer, given)
	case d.at.separator != 0:
		return d.cellNumber(width.Fold.String(given), commas)
	}
	if given == "" {
		return "", fmt.Errorf(`%w: %q marks no final answer with \boxed{} or ####`, errNoGold, d.from.answer)
	}
	return given, nil
}

var toDecimalPoint = strings.NewReplacer(".", "", " ", "", "\u00a0", "", "\u202f", "", ",", ".")

// cellNumber reads a number as a spreadsheet saved it, and refuses what it would have to guess.
func (d *draft) cellNumber(cell string, commas bool) (string, error) {
	switch {
	case spaceGroups.MatchString(cell):
		return strings.Join(strings.Fields(cell), ""), nil
	case accountants.MatchString(cell):
		return "", fmt.Errorf("%s may or may not be negative; write a minus sign before it, or the number alone", cell)
	case strings.EqualFold(d.Problem.Text, "total"):
		return "", errors.New("this looks like a row of totals, not a task; remove it")
	case commas && (decimalComma.MatchString(cell) || pointGroups.MatchString(cell)):
		return toDecimalPoint.Replace(cell), nil
	case d.at.separator == ';' && ambiguousNumber.MatchString(cell) && strings.Contains(cell, ","):
		return "", fmt.Errorf("the comma in %s may mark decimals or thousands; write it with a decimal point, or without the comma", cell)
	}
	return cell, nil
}

// unique drops the repeats from items, in place.
func unique(items []string) []string {
	if len(items) < 2 {
		return items
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(items, func(s string) bool {
		repeat := seen[s]
		seen[s] = true
		return repeat
	})
}
