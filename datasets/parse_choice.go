package datasets

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"flowcanvas/internal/answer"
)

// maxOptions is how many options have a letter that graders read.
const maxOptions = 10

var (
	// optionMark matches the letter before an option, within a line of them or on its own.
	optionMark = regexp.MustCompile(`(?i)(?:^|[\s,;])\(?([a-j]) ?[).:]\s`)
	// optionLines matches the first two options in a problem's own text.
	optionLines = regexp.MustCompile(`(?is)(?:^|\s)\(?A ?[).:]\s.*\s\(?B ?[).:]\s`)
)

// readOptions puts the row's options after its question, one on each line.
func (p parser) readOptions(r row, d *draft) error {
	if kind := d.Problem.Kind; kind != "" && kind != Choice {
		return nil
	}
	name, value, err := p.column(r, p.options, optionColumns)
	if err != nil {
		return err
	}
	value = unpacked(value)
	if object := asRow(value); object != nil {
		if value = object["text"]; value == nil {
			value = lettered(object)
		}
	} else if line, ok := value.(string); ok {
		value = splitOptions(strings.TrimSpace(line))
	} else if value == nil {
		value = lettered(r)
	}
	items, _ := value.([]any)
	if len(items) == 0 {
		return nil
	} else if len(items) == 1 || len(items) > maxOptions {
		return fmt.Errorf("%q must list 2 to %d options", name, maxOptions)
	}
	for _, item := range items {
		option, ok := scalar(item)
		if !ok {
			return fmt.Errorf("each option in %q must be text", name)
		}
		d.options = append(d.options, words(option))
	}
	if d.Problem.Kind = Choice; optionLines.MatchString(d.Problem.Text) && showsAll(d.Problem.Text, d.options) {
		return nil
	}
	for i, option := range d.options {
		d.options[i] = withoutLetter(option, i)
		d.Problem.Text += "\n" + letter(i) + ") " + d.options[i]
	}
	return nil
}

func showsAll(text string, options []string) bool {
	return !slices.ContainsFunc(options, func(option string) bool { return !strings.Contains(text, option) })
}

func letter(index int) string { return string(rune('A' + index)) }

// withoutLetter cuts "a )" from the first option, and so on. MathQA sometimes has it twice.
func withoutLetter(option string, index int) string {
	for {
		mark, rest, found := strings.Cut(option, ") ")
		if !found || !strings.EqualFold(strings.Trim(mark, "( "), letter(index)) {
			return option
		}
		option = rest
	}
}

// lettered returns the options in columns named A, B, C or option_a, option_b and so on.
func lettered(r row) (options []any) {
	if r.get("b", "option_b", "choice_b") == nil {
		return nil
	}
	for _, name := range "abcdefghij" {
		option := r.text(string(name), "option_"+string(name), "choice_"+string(name))
		if option == "" {
			break
		}
		options = append(options, option)
	}
	return options
}

// splitOptions reads "a ) 38 , b ) 27", or options between bars or on lines.
func splitOptions(line string) (options []any) {
	start, commas := -1, strings.Contains(line, ", b )")
	for _, at := range optionMark.FindAllStringSubmatchIndex(line+" ", -1) {
		switch name := strings.ToUpper(line[at[2]:at[3]]); {
		case start < 0 && at[0] == 0 && name == "A":
			start = at[2]
		case commas && line[at[0]] != ',' && !strings.HasSuffix(line[:at[0]], ","): // a letter within an option
		case start >= 0 && name == letter(len(options)+1):
			options, start = append(options, optionAfterMark(line[start:at[2]])), at[2]
		}
	}
	if options != nil {
		return append(options, optionAfterMark(line[start:]))
	}
	for option := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == '|' || r == '\n' }) {
		options = append(options, option)
	}
	return options
}

func optionAfterMark(s string) string {
	return strings.TrimRight(s[strings.IndexAny(s, ").:")+1:], " \t\r\n,;(")
}

// position reads an answer as the index of one of d's options.
func (d *draft) position(gold string) (int, bool) {
	i, err := strconv.Atoi(gold)
	return i, err == nil && 0 <= i && i < len(d.options)
}

// optionLetter returns the letter of the option that gold names: by its letter, its
// text or, in a file that counts from zero, its position.
func (d *draft) optionLetter(gold string, fromZero bool) (string, error) {
	if i, ok := d.position(gold); ok && fromZero {
		return letter(i), nil
	}
	named := answer.Choice(gold)
	if named != "" && d.options != nil && int(named[0]-'A') >= len(d.options) {
		named = ""
	}
	if i := slices.IndexFunc(d.options, func(o string) bool { return fold(o) == fold(gold) }); i >= 0 && (named == "" || len(gold) > 1) {
		return letter(i), nil
	}
	if named == "" {
		return "", fmt.Errorf("%q is %.40q, which is not the letter of an option", d.from.answer, gold)
	}
	return named, nil
}
