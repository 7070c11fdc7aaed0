package latex

import (
	"math"
	"math/big"
	"slices"
	"strings"
)

// maxVariables is the longest run of letters that is a product and not a word.
const maxVariables = 4

var (
	greek = set(`\alpha \beta \gamma \delta \epsilon \theta \lambda \mu \rho \sigma \tau \phi \psi \omega \ell \Delta`)
	// openers are the other symbols that can start a factor written without a sign.
	openers = set(`( [ { \frac \sqrt \surd \cbrt \binom \pi \lfloor \lceil \begin`)
)

// apply combines two scalars, and counts the work.
func (p *parser) apply(f func(a, b number) number, a, b value) value {
	if p.work > maxWork || a.kind != scalar || b.kind != scalar {
		return p.fail()
	}
	v := pointwise(f, a, b)
	for _, n := range v.at {
		if p.work++; n.exact != nil {
			p.work += bits(n.exact) / 64
		} else if !n.known() && v.constant() {
			return p.fail()
		}
	}
	return v
}

func (p *parser) apply1(f func(number) number, a value) value {
	return p.apply(func(a, _ number) number { return f(a) }, a, a)
}

// times multiplies by a scalar, entry by entry if b is a matrix.
func (p *parser) times(a, b value) value {
	if b.kind != matrix {
		return p.apply(multiply, a, b)
	}
	for _, row := range b.items {
		for i, entry := range row.items {
			row.items[i] = p.apply(multiply, a, entry)
		}
	}
	return b
}

// number returns the value of what must be a constant.
func (p *parser) number(v value) number {
	if !v.constant() {
		v = p.fail()
	}
	return v.at[0]
}

// sign reads a sign, if one comes next, and reports whether it is minus.
func (p *parser) sign() (minus, found bool) {
	text := p.peek().text
	switch text {
	case "+", "-":
		minus = text == "-"
	case `\pm`, `\mp`:
		minus, p.ambiguous = p.minus == (text == `\pm`), true
	default:
		return false, false
	}
	p.pos++
	return minus, true
}

func (p *parser) sum() value {
	v := p.product()
	for {
		minus, found := p.sign()
		switch {
		case !found:
			return v
		case minus:
			v = p.apply(subtract, v, p.product())
		default:
			v = p.apply(add, v, p.product())
		}
	}
}

func (p *parser) product() value {
	v := p.factor()
	for {
		switch {
		case p.accept("*"):
			v = p.times(v, p.factor())
		case p.accept("/"):
			v = p.apply(divide, v, p.factor())
		case p.atFactor(v):
			v = p.times(v, p.factor())
		default:
			return v
		}
	}
}

// atFactor reports whether a factor follows v with no sign between them.
func (p *parser) atFactor(v value) bool {
	t := p.peek()
	switch {
	case v.kind != scalar:
		return false
	case t.kind == numeral: // as in (x+1)2, but not x2 or 1 2
		return p.tokens[p.pos-1].text == ")"
	case t.kind == symbol:
		return openers[t.text] || greek[t.text] || functions[t.text] != nil || t.text == "|" && p.bars == 0
	}
	lower := strings.ToLower(t.text)
	return !operations[lower] && scales[lower] == nil && !p.atUnit(v.constant())
}

// factor reads a primary with its sign, exponent and factorial.
func (p *parser) factor() value {
	p.work++
	if p.depth++; p.depth > maxDepth || p.work > maxWork {
		p.fail()
	}
	defer func() { p.depth-- }()
	if minus, found := p.sign(); found {
		switch v := p.factor(); {
		case !minus:
			return v
		case v.kind == infinity && v.text == "+":
			return minusInfinity
		default:
			negated := p.times(constant(integer(-1)), v)
			negated.decimal, negated.unit = v.decimal, v.unit
			return negated
		}
	}
	v := p.primary()
	if p.accept("!") {
		v = p.apply1(factorial, v)
	}
	if start := p.pos; p.degreeSign() {
		p.pos = start
	} else if p.accept("^") {
		v = p.apply(power, v, p.factor()) // x^10 is read as it is meant, not as TeX sets it
	}
	return v
}

// argument reads a command's argument: a group, or else one character.
func (p *parser) argument() value {
	p.split()
	if t := p.peek(); t.kind == numeral {
		p.pos++
		return p.decimal(t.text)
	}
	if p.depth++; p.depth > maxDepth {
		p.fail()
	}
	defer func() { p.depth-- }()
	return p.primary()
}

func (p *parser) primary() value {
	t := p.peek()
	if t.kind == numeral {
		return p.numeral()
	} else if t.kind != symbol || greek[t.text] {
		return p.variable()
	}
	p.pos++
	switch t.text {
	case "{":
		return p.braced()
	case "(", "[":
		return p.bracketed(t.text)
	case `\{`:
		return p.set()
	case `\begin`:
		return p.matrix()
	case `\emptyset`:
		return emptySet
	case `\mathbb`:
		if p.rawGroup() == "R" {
			return realLine
		}
	case `\infty`:
		return plusInfinity
	case `\pi`:
		return constant(inexactly(math.Pi))
	case `\frac`:
		return p.apply(divide, p.argument(), p.argument())
	case `\binom`:
		return p.apply(binomial, p.argument(), p.argument())
	case `\sqrt`, `\surd`, `\cbrt`:
		return p.root(t.text)
	case "|":
		p.bars++
		defer func() { p.bars-- }()
		return p.enclosed(absolute, "|")
	case `\lfloor`:
		return p.enclosed(floor, `\rfloor`)
	case `\lceil`:
		return p.enclosed(ceiling, `\rceil`)
	}
	if functions[t.text] != nil {
		return p.call(t.text)
	}
	return p.fail()
}

// braced reads a group after its opening brace. With commas, it is a set.
func (p *parser) braced() value {
	v := p.item()
	switch {
	case p.accept(`\over`):
		v = p.apply(divide, v, p.sum())
	case p.accept(`\choose`):
		v = p.apply(binomial, v, p.sum())
	case p.accept(","):
		v = value{kind: collection, items: append(p.list().items, v)}
	}
	p.expect("}")
	return v
}

func (p *parser) enclosed(f func(number) number, closing string) value {
	v := p.apply1(f, p.sum())
	p.expect(closing)
	return v
}

func (p *parser) root(command string) value {
	degree := constant(integer(2))
	if command == `\cbrt` {
		degree = constant(integer(3))
	} else if p.accept("[") {
		degree = p.bracketed("[")
	}
	if t := p.peek(); t.kind == numeral { // all of √12 is under the root
		p.pos++
		return p.apply(root, p.decimal(t.text), degree)
	}
	return p.apply(root, p.argument(), degree)
}

// call reads a function's base, power and argument, after its name.
func (p *parser) call(name string) value {
	var base, exponent value
	if name == `\log` {
		if base = constant(integer(10)); p.accept("_") {
			base = p.argument()
		}
	}
	if inverse := `\arc` + name[1:]; functions[inverse] != nil && p.accept("^", "{", "-", "1", "}") {
		name = inverse
	} else if p.accept("^") {
		exponent = p.argument()
	}
	var v value
	if p.accept("(") {
		v = p.bracketed("(")
	} else {
		for v = p.factor(); p.atFactor(v) && functions[p.peek().text] == nil; { // \sin 2x
			v = p.times(v, p.factor())
		}
	}
	if p.degreeSign() || v.unit.dimension == "degrees" {
		v = p.times(constant(inexactly(math.Pi/180)), v)
	}
	if v = p.apply1(functions[name], v); base.at != nil {
		v = p.apply(divide, v, p.apply1(logarithm, base))
	}
	if exponent.at != nil {
		v = p.apply(power, v, exponent)
	}
	return v
}

// variable reads one letter, with its subscript, or a function's value such as f(x).
func (p *parser) variable() value {
	if t := p.peek(); t.kind == word && len(t.text) > 1 || t.kind == letters && (len(t.text) > maxVariables || operations[t.text]) {
		return p.fail()
	}
	p.split()
	name := p.peek().text
	p.pos++
	switch {
	case p.accept("_"):
		name += "_" + p.rawGroup()
	case name == "i":
		return value{name: name, at: []number{{approx: 1i}}}
	case name == "e":
		return value{name: name, at: []number{inexactly(math.E)}}
	}
	isFunction := slices.Contains([]string{"f", "g", "h"}, name) || p.ahead(3).text == "=" && p.pos == 1
	if isFunction && p.peek().text == "(" && p.ahead(2).text == ")" {
		name += "(" + p.ahead(1).text + ")"
		p.pos += 3
	}
	p.work += points
	return variable(name)
}

// numeral reads a number, with its recurring digits, its base or its fractional part.
func (p *parser) numeral() value {
	t := p.peek()
	p.pos++
	v := p.decimal(t.text)
	_, places, hasPoint := strings.Cut(t.text, ".")
	switch {
	case hasPoint && (p.accept(`\overline`) || p.accept(`\bar`)):
		cycle := p.rawGroup()
		period := p.decimal(strings.Repeat("9", len(cycle)) + strings.Repeat("0", len(places)))
		return p.apply(add, v, p.apply(divide, p.decimal(cycle), period))
	case p.accept("_"): // digits in another base are compared as written
		base := p.peek().text
		if p.peek().kind == numeral {
			p.pos++
		} else {
			base = p.rawGroup()
		}
		v.unit = notation("base " + base)
	case whole(t) && p.atFraction():
		if p.accept(`\frac`) {
			return p.apply(add, v, p.apply(divide, p.argument(), p.argument()))
		}
		p.pos += 3
		return p.apply(add, v, p.apply(divide, p.decimal(p.tokens[p.pos-3].text), p.decimal(p.tokens[p.pos-1].text)))
	case hasPoint:
		v.decimal = t.text
	}
	return v
}

// atFraction reports whether a fraction of whole numbers comes next, as in a mixed number.
func (p *parser) atFraction() bool {
	if p.peek().text != `\frac` {
		return whole(p.peek()) && p.ahead(1).text == "/" && whole(p.ahead(2))
	}
	for i, arguments := 1, 0; arguments < 2; {
		switch t := p.ahead(i); {
		case whole(t):
			i, arguments = i+1, arguments+len(t.text)
		case t.text == "{" && whole(p.ahead(i+1)) && p.ahead(i+2).text == "}":
			i, arguments = i+3, arguments+1
		default:
			return false
		}
	}
	return true
}

func (p *parser) decimal(text string) value {
	if e := strings.IndexAny(text, "eE"); e >= 0 && len(strings.TrimLeft(text[e+1:], "+-")) > 3 || digits(strings.TrimPrefix(text, ".")) == 0 {
		return p.fail()
	}
	r, ok := new(big.Rat).SetString(text)
	if !ok {
		return p.fail()
	}
	return constant(exactly(r))
}
