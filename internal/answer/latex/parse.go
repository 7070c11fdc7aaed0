package latex

import (
	"slices"
	"strconv"
	"strings"
)

const (
	maxDepth = 64      // nested factors
	maxWork  = 1 << 12 // operations, with those on long numbers counting for more
)

// parser reads the structure of an answer; expression.go has its arithmetic.
//
//	list     = item {("," | "and" | "or" | \cup) item}
//	item     = words | quantity {comparison quantity}
//	quantity = sum {":" sum} [unit]
//
// After a failure every token reads as the end, so that all loops stop.
type parser struct {
	tokens      []token
	pos         int
	literal     bool // letters are variables wherever they can be
	failed      bool
	depth, work int
	bars        int  // open absolute values
	minus       bool // read ± as −
	ambiguous   bool // a ± has been read
}

func parse(tokens []token, literal bool) (value, bool) {
	p := parser{tokens: slices.Clone(tokens), literal: literal}
	v := p.list()
	if len(v.items) == 1 {
		v = v.items[0]
	}
	return v, !p.failed && p.pos == len(p.tokens)
}

func (p *parser) fail() value {
	p.failed = true
	return constant(undefined)
}

func (p *parser) peek() token { return p.ahead(0) }

func (p *parser) ahead(n int) token {
	if p.failed || p.pos+n >= len(p.tokens) {
		return token{}
	}
	return p.tokens[p.pos+n]
}

// accept reads the given tokens if they all come next.
func (p *parser) accept(texts ...string) bool {
	for i, text := range texts {
		if p.ahead(i).text != text {
			return false
		}
	}
	p.pos += len(texts)
	return true
}

func (p *parser) expect(texts ...string) {
	if !p.accept(texts...) {
		p.fail()
	}
}

// list reads items in no particular order. One with a ± counts as two.
func (p *parser) list() value {
	out := value{kind: collection, text: ","}
	minus, ambiguous := p.minus, p.ambiguous
	for more := true; more; more = p.separator() {
		start, tokens := p.pos, p.tokens
		p.minus, p.ambiguous = false, false
		if out.include(p.item()); p.ambiguous {
			p.pos, p.tokens, p.minus = start, tokens, true
			out.include(p.item())
		}
	}
	p.minus, p.ambiguous = minus, ambiguous
	return out
}

// include adds an item to a collection, or the parts of an item that is itself a list.
func (v *value) include(item value) {
	if item.kind == collection && item.text == "," {
		v.items = append(v.items, item.items...)
	} else {
		v.items = append(v.items, item)
	}
}

func (p *parser) separator() bool {
	comma := p.accept(",")
	return p.accept("and") || p.accept("or") || p.accept(`\cup`) || p.accept("U") || comma
}

// flipped gives each comparison as it reads from the other side.
var flipped = pairs(`= = \ne \ne < > > < \le \ge \ge \le \in \in \approx \approx`)

func (p *parser) item() value {
	sides, signs := []value{p.quantity()}, []string{}
	for flipped[p.peek().text] != "" {
		sign := p.peek().text
		p.pos++
		side := p.quantity()
		if last := sides[len(sides)-1]; sign != `\approx` {
			sides, signs = append(sides, side), append(signs, sign)
		} else if !last.constant() { // otherwise the exact value stands
			sides, signs = append(sides, side), append(signs, "=")
		}
	}
	first, last := sides[0], sides[len(sides)-1]
	switch {
	case len(signs) == 0:
		return first
	case slices.ContainsFunc(signs, func(s string) bool { return s != "=" && s != `\in` }):
		return p.inequality(sides, signs)
	case first.kind == scalar && last.kind == scalar && !first.constant():
		return value{kind: relation, text: "=", name: first.name, items: []value{first, last}}
	case first.constant() && last.kind == scalar && !last.constant():
		return value{kind: relation, text: "=", name: last.name, items: []value{last, first}}
	}
	return last
}

// inequality turns bounds on one variable into an interval, and leaves others as a relation.
func (p *parser) inequality(sides []value, signs []string) value {
	if signs[0] == ">" || signs[0] == `\ge` {
		slices.Reverse(sides)
		slices.Reverse(signs)
		for i, sign := range signs {
			signs[i] = flipped[sign]
		}
	}
	opening, closing := map[string]string{"<": "(", `\le`: "["}[signs[0]], map[string]string{"<": ")", `\le`: "]"}[signs[len(signs)-1]]
	a, b := sides[0], sides[1]
	switch {
	case len(sides) == 2 && signs[0] == `\ne` && a.name != "" && b.constant():
		return value{kind: collection, text: ",", items: []value{interval("()", minusInfinity, b), interval("()", b, plusInfinity)}}
	case len(sides) > 3 || (opening == "" || closing == "") && (len(sides) == 3 || signs[0] != `\ne`):
	case len(sides) == 3 && b.name != "":
		return interval(opening+closing, a, sides[2])
	case len(sides) == 3:
	case a.name != "" && b.constant():
		return interval("("+closing, minusInfinity, b)
	case b.name != "" && a.constant() && opening != "":
		return interval(opening+")", a, plusInfinity)
	case a.kind == scalar && b.kind == scalar:
		return value{kind: relation, text: signs[0], items: sides}
	}
	return p.fail()
}

func (p *parser) quantity() value {
	if v, ok := p.phrase(); ok {
		return v
	}
	v := p.sum()
	if p.peek().text == ":" {
		v = value{kind: ratio, items: []value{v}}
		for p.accept(":") {
			v.items = append(v.items, p.sum())
		}
	}
	if p.accept(`\pmod`) {
		modulus := p.rawGroup()
		v.unit = notation("modulo " + modulus)
	}
	return p.suffix(v)
}

// phrases are the answers in words that have a value.
var phrases = map[string]value{"all real numbers": realLine, "all reals": realLine, "no solution": emptySet, "no solutions": emptySet, "empty set": emptySet}

// phrase reads an item that is only words. As a product, "CAB" would equal "ABC".
func (p *parser) phrase() (value, bool) {
	var parts []string
	isWords := false
	for t := p.peek(); (t.kind == word || t.kind == letters) && t.text != "and" && t.text != "or"; t = p.ahead(len(parts)) {
		parts = append(parts, strings.ToLower(t.text))
		isWords = isWords || len(t.text) > 2 || len(t.text) == 2 && (t.kind == word || parts[0] == "no" || t.text[0] < 'a')
	}
	after := p.ahead(len(parts)).text
	if !isWords || !slices.Contains([]string{"", ",", "and", "or", "=", ")", "}", `\}`}, after) {
		return value{}, false
	}
	p.pos += len(parts)
	text := strings.Join(parts, " ")
	if v, ok := phrases[text]; ok {
		return v, true
	}
	return value{kind: words, text: text}, true
}

// bracketed reads a group, a tuple or an interval, after its opening bracket.
func (p *parser) bracketed(opening string) value {
	bars := p.bars
	p.bars = 0
	v := value{kind: tuple, items: []value{p.item()}}
	for p.accept(`\cup`) { // a union in brackets
		union := value{kind: collection, text: ","}
		union.include(v.items[0])
		union.include(p.item())
		v.items[0] = union
	}
	for p.accept(",") {
		v.items = append(v.items, p.item())
	}
	p.bars = bars
	closing := p.peek().text
	if !p.accept(")") {
		p.expect("]")
	}
	if v.text = opening + closing; len(v.items) == 1 {
		return v.items[0]
	}
	return v
}

// set reads one after its opening brace, as a list or as a condition.
func (p *parser) set() value {
	if p.accept(`\}`) {
		return emptySet
	}
	condition := p.peek().kind == letters && (p.ahead(1).text == "|" || p.ahead(1).text == ":")
	if condition {
		p.pos += 2
	}
	v := p.list()
	p.expect(`\}`)
	if !condition {
		v.text = ""
	}
	return v
}

// matrix reads an environment after its \begin.
func (p *parser) matrix() value {
	name := p.rawGroup()
	if name == "array" {
		p.rawGroup()
	} else if !strings.HasSuffix(name, "matrix") || name == "vmatrix" {
		return p.fail()
	}
	v := value{kind: matrix}
	for p.peek().text != `\end` && !p.failed {
		row := value{kind: tuple, text: "()", items: []value{p.sum()}}
		for p.accept("&") {
			row.items = append(row.items, p.sum())
		}
		if v.items = append(v.items, row); !p.accept(`\\`) {
			break
		}
		if p.peek().text == "[" && p.ahead(3).text == "]" { // extra space, such as [2pt]
			p.pos += 4
		}
	}
	p.expect(`\end`)
	p.rawGroup()
	return v
}

// rawGroup returns an argument's spelling, without evaluating it.
func (p *parser) rawGroup() string {
	if !p.accept("{") {
		p.split()
		text := p.peek().text
		p.expect(text)
		return text
	}
	var text strings.Builder
	for ; p.peek().text != "}" && p.peek().text != ""; p.pos++ {
		text.WriteString(p.peek().text)
	}
	p.expect("}")
	return text.String()
}

// split makes a token of the next token's first character, as TeX reads \frac12.
// It leaves the old slice alone, since a list may go back to it.
func (p *parser) split() {
	if t := p.peek(); t.kind != symbol && len(t.text) > 1 && t.text[0] < 0x80 {
		parts := []token{{t.kind, t.spaced, t.text[:1]}, {t.kind, false, t.text[1:]}}
		p.tokens = slices.Concat(p.tokens[:p.pos], parts, p.tokens[p.pos+1:])
		p.work += len(p.tokens) / 64
	}
}

// whole reports whether t is a whole number.
func whole(t token) bool {
	_, err := strconv.ParseUint(t.text, 10, 64)
	return err == nil
}
