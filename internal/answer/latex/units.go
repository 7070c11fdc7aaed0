package latex

import (
	"cmp"
	"math/big"
	"strings"
)

// unit is a known measure. The zero unit is none, or an unknown one such as "apples".
type unit struct {
	dimension string
	size      *big.Rat // in the dimension's base unit
	power     int64
	per       *big.Rat // the size of the unit that a rate is divided by
}

var (
	units = func() map[string]unit {
		table := map[string]unit{}
		// Each entry is a size and its spellings. Plurals in -s are implied.
		for dimension, entries := range map[string]string{
			"length": "1/1000 mm millimeter millimetre, 1/100 cm centimeter centimetre, 1 m meter metre, 1000 km kilometer kilometre," +
				"0.0254 in inch inches, 0.3048 ft foot feet, 0.9144 yd yard, 1609.344 mi mile",
			"mass":   "1/1000 mg milligram, 1 g gram, 1000 kg kilogram, 28.349523125 oz ounce, 453.59237 lb pound",
			"time":   "1/1000 ms millisecond, 1 s sec second, 60 min minute, 3600 h hr hour, 86400 day, 604800 week",
			"months": "1 month, 12 yr year",
			"volume": "1/1000 ml milliliter millilitre, 1 l liter litre, 3.785411784 gal gallon",
			"money":  "1/100 cent, 1 dollar usd",
			"euros":  "1 euro eur", "degrees": "1 deg degree", "radians": "1 rad radian", "am": "1 am", "pm": "1 pm",
		} {
			for entry := range strings.SplitSeq(entries, ",") {
				fields := strings.Fields(entry)
				size, _ := new(big.Rat).SetString(fields[0])
				for _, name := range fields[1:] {
					if table[name] = (unit{dimension: dimension, size: size, power: 1}); len(name) > 1 {
						table[name+"s"] = table[name]
					}
				}
			}
		}
		table["mph"] = unit{"length", table["mile"].size, 1, table["hour"].size}
		return table
	}()
	ordinals   = set("st nd rd th")
	unitPowers = map[string]int64{"square": 2, "sq": 2, "squared": 2, "cubic": 3, "cubed": 3}
	scales     = map[string]*big.Rat{
		"%": big.NewRat(1, 100), "hundred": big.NewRat(100, 1), "thousand": big.NewRat(1e3, 1),
		"million": big.NewRat(1e6, 1), "billion": big.NewRat(1e9, 1), "trillion": big.NewRat(1e12, 1),
	}
	// operations are words that change the number before them, so they are no unit.
	operations = set("and or to plus minus over divided squared cubed factorial halves thirds fourths quarters fifths tenths")
)

// notation is a unit that converts to no other, such as a number's base.
func notation(name string) unit { return unit{dimension: name, size: big.NewRat(1, 1), power: 1} }

// atUnit reports whether the next token opens a unit rather than another factor.
// A lone letter is a unit only after a space, and only when it ends a constant.
func (p *parser) atUnit(afterConstant bool) bool {
	t := p.peek()
	lower := strings.ToLower(t.text)
	_, known := units[lower]
	switch {
	case t.kind != word && t.kind != letters || operations[lower] && lower != "quarters":
		return false
	case t.kind == word:
		return t.text != "i"
	case len(t.text) > maxVariables:
		return true
	case p.literal || !afterConstant:
		return false
	case len(t.text) == 1:
		after := p.ahead(1).text
		return known && t.spaced && (after == "" || after == "/" && p.ahead(2).kind == letters || after == "^" && lower == "m")
	}
	return known || ordinals[lower] || unitPowers[lower] > 0 || t.spaced && len(t.text) > 2 && strings.ContainsAny(lower, "aeiou") && lower != "abc"
}

// suffix reads the scale, degree sign or unit that follows v.
func (p *parser) suffix(v value) value {
	if scale, ok := scales[strings.ToLower(p.peek().text)]; ok {
		v.scale = scale
		p.pos++
	}
	degrees := p.degreeSign()
	if degrees {
		v.unit = units["degree"]
	}
	if !p.atUnit(true) && (!degrees || p.peek().text != "C" && p.peek().text != "F") {
		return v
	}
	exponent, rate := int64(1), false
	for {
		t := p.peek()
		lower := strings.ToLower(t.text)
		switch {
		case lower == "and" || lower == "or" || lower == "to":
		case p.atWord():
			p.pos++
			if known, ok := units[lower]; rate {
				v.unit.per = cmp.Or(v.unit.per, known.size)
			} else if preposition := lower == "in" && p.atWord(); ok && v.unit.size == nil && !preposition {
				v.unit = known
			}
			exponent, rate = max(exponent, unitPowers[lower]), rate || lower == "per"
			continue
		case (t.text == "/" || t.text == "-" || t.text == ".") && (p.ahead(1).kind == word || p.ahead(1).kind == letters && !p.ahead(1).spaced):
			p.pos++
			rate = rate || t.text == "/"
			continue
		case p.accept("^"):
			if n, ok := p.number(p.argument()).small(); ok && !rate {
				exponent = n
			}
			continue
		}
		v.unit.power = exponent
		return v
	}
}

func (p *parser) atWord() bool { return p.peek().kind == word || p.peek().kind == letters }

// degreeSign reads one, if it comes next.
func (p *parser) degreeSign() bool {
	return p.accept(`\circ`) || p.accept("^", `\circ`) || p.accept("^", "{", `\circ`, "}")
}
