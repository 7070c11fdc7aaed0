package operators

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	operand  = `\d+(?:\.\d+)?`
	maxSlips = 3
)

var (
	// equation matches "a * b + c = d" in its second and third groups. If the first or
	// the last matches too, that is only a piece of a larger equation.
	equation = regexp.MustCompile(`([-+*/^] *|\d |of )?\b(` + operand + `(?: *[-+*/] *` + operand + `)+) *= *(` + operand + `)( *[-+*/%]| \d)?`)
	term     = regexp.MustCompile(`([-+*/]?) *(` + operand + `)`)
	dressing = regexp.MustCompile(`\$|,(\d{3})`)
	signs    = strings.NewReplacer("×", "*", " x ", " * ", "÷", "/")
)

// slips corrects the first few wrong equations in text. It returns "" if there are none.
func slips(text string) string {
	text = signs.Replace(dressing.ReplaceAllString(equationLines(text), "$1"))
	var found []string
	for _, m := range equation.FindAllStringSubmatch(text, -1) {
		exact := evaluate(m[2])
		stated, _ := strconv.ParseFloat(m[3], 64)
		_, decimals, _ := strings.Cut(m[3], ".")
		rounded := math.Abs(exact-stated) < 0.999*math.Pow10(-len(decimals))
		if slip := fmt.Sprintf("%s = %.15g.", m[2], exact); m[1]+m[4] == "" && !rounded && !slices.Contains(found, slip) {
			if found = append(found, slip); len(found) == maxSlips {
				break
			}
		}
	}
	return strings.Join(found, " ")
}

// equationLines returns the lines of text that have an equals sign.
func equationLines(text string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if strings.Contains(line, "=") {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// evaluate computes a sum of products that has no brackets.
func evaluate(expression string) float64 {
	var sum, product float64
	for _, m := range term.FindAllStringSubmatch(expression, -1) {
		n, _ := strconv.ParseFloat(m[2], 64)
		switch m[1] {
		case "*":
			product *= n
		case "/":
			product /= n
		case "-":
			sum, product = sum+product, -n
		default:
			sum, product = sum+product, n
		}
	}
	return sum + product
}
