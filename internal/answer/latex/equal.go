package latex

import (
	"math"
	"math/cmplx"
	"slices"
	"strings"
)

// Significant digits that a decimal needs in order to stand for a number that no
// decimal states exactly. A reference with fewer was rounded because the problem
// asked for that.
const replyDigits, referenceDigits = 4, 6

func equal(got, want value) bool {
	if got.kind != want.kind {
		return equalAcrossKinds(got, want)
	}
	switch got.kind {
	case scalar:
		return equalQuantities(got, want)
	case collection:
		return equalInAnyOrder(got.items, want.items)
	case relation:
		return got.text == want.text && (proportional(got, want) || got.name != "" && got.name == want.name && equal(got.items[1], want.items[1]))
	}
	return got.text == want.text && compatible(got.unit, want.unit) && equalInOrder(got.items, want.items)
}

// equalAcrossKinds allows for the different ways to write one answer.
func equalAcrossKinds(got, want value) bool {
	switch {
	case got.kind == relation:
		return got.text == "=" && equal(got.items[1], want)
	case want.kind == relation:
		return want.name != "" && equal(got, want.items[1])
	case got.kind == collection && (len(got.items) == 1 || len(got.items) > 0 && want.kind == scalar): // as in "1/2 or 50%"
		return !slices.ContainsFunc(got.items, func(item value) bool { return !equal(item, want) })
	case want.kind == collection && len(want.items) == 1:
		return equal(got, want.items[0])
	case got.kind == scalar || want.kind == scalar:
		got, want = quotient(got), quotient(want)
		return got.kind == want.kind && equal(got, want)
	}
	a, b := coordinates(got), coordinates(want)
	return a != nil && equalInOrder(a, b)
}

// quotient turns a ratio of two terms, or a time on the hour, into a scalar.
func quotient(v value) value {
	if v.kind == ratio && len(v.items) == 2 && v.items[0].kind == scalar && v.items[1].kind == scalar {
		if same(v.items[1].at[0], integer(0)) {
			v.items[0].unit = v.unit
			return v.items[0]
		}
		return pointwise(divide, v.items[0], v.items[1])
	}
	return v
}

// coordinates returns the entries of what may be a point or a vector, or nil.
func coordinates(v value) (entries []value) {
	switch {
	case v.kind == matrix && len(v.items) == 1:
		return v.items[0].items
	case v.kind == matrix:
		for _, row := range v.items {
			if len(row.items) > 1 {
				return v.items // rows, to compare with nested tuples
			}
			entries = append(entries, row.items[0])
		}
	case v.text == "()" || v.text == ",":
		return v.items
	}
	return entries
}

func equalInOrder(got, want []value) bool { return slices.EqualFunc(got, want, equal) }

func equalInAnyOrder(got, want []value) bool {
	if len(got) != len(want) {
		return false
	}
	want = slices.Clone(want)
	for _, item := range got {
		i := slices.IndexFunc(want, func(w value) bool { return equal(item, w) })
		if i < 0 {
			return false
		}
		want = slices.Delete(want, i, i+1)
	}
	return true
}

// proportional reports whether one relation is the other multiplied by a constant,
// which for an inequality must be positive.
func proportional(a, b value) bool {
	factor := pointwise(divide, pointwise(subtract, a.items[0], a.items[1]), pointwise(subtract, b.items[0], b.items[1]))
	first := factor.at[0]
	if same(first, integer(0)) || (a.text == "<" || a.text == `\le`) && real(first.approx) < 0 {
		return false
	}
	return equalScalars(factor, constant(first))
}

func compatible(a, b unit) bool {
	return a.size == nil || b.size == nil || a.dimension == b.dimension && a.power == b.power
}

// equalQuantities compares scalars with their scales and units. What only one side
// states may be implied by the other: 50% equals 0.5 and 50, and 5 cm equals 5.
func equalQuantities(got, want value) bool {
	if !compatible(got.unit, want.unit) {
		return false
	}
	if len(got.name) == 1 && strings.EqualFold(got.name, want.name) { // an option's letter
		return true
	}
	if got.unit.size != nil && want.unit.size != nil && got.unit.size.Cmp(want.unit.size) != 0 {
		got = got.scaled(power(divide(exactly(got.unit.size), exactly(want.unit.size)), integer(got.unit.power)))
	}
	if got.unit.per != nil && want.unit.per != nil && got.unit.per.Cmp(want.unit.per) != 0 {
		got = got.scaled(divide(exactly(want.unit.per), exactly(got.unit.per)))
	}
	switch {
	case got.scale != nil && want.scale != nil:
		if got.scale != want.scale {
			got = got.scaled(divide(exactly(got.scale), exactly(want.scale)))
		}
	case got.scale != nil && equalScalars(got, want.scaled(divide(integer(1), exactly(got.scale)))):
		return true
	case want.scale != nil && equalScalars(got, want.scaled(exactly(want.scale))):
		return true
	}
	return equalScalars(got, want)
}

func (v value) scaled(by number) value {
	v.at, v.decimal = pointwise(multiply, v, constant(by)).at, ""
	return v
}

func equalScalars(got, want value) bool {
	if got.constant() && want.constant() {
		a, b := got.at[0], want.at[0]
		return same(a, b) || rounds(b, a, got.decimal, replyDigits) || rounds(a, b, want.decimal, referenceDigits)
	}
	compared := 0
	for i := range points {
		a, b := got.sample(i), want.sample(i)
		switch {
		case !a.known() && !b.known() || i >= positivePoints && (a.strayed || b.strayed): // outside the domain
		case same(a, b):
			compared++
		default:
			return false
		}
	}
	return compared > 1
}

// rounds reports whether n, written as the digits in decimal, is exact rounded to
// enough digits, or differs from it only by floating-point noise.
func rounds(exact, n number, decimal string, enough int) bool {
	whole, places, _ := strings.Cut(decimal, ".")
	if decimal == "" || !exact.known() || cmplx.IsInf(exact.approx) || digits(places) != len(places) {
		return false
	}
	gap := cmplx.Abs(exact.approx - n.approx)
	significant := len(strings.TrimLeft(whole+places, "0"))
	if significant >= 14 && len(places) >= 6 && gap <= 1e-12*cmplx.Abs(n.approx) {
		return true
	}
	if exact.exact != nil {
		if _, terminates := exact.exact.FloatPrec(); terminates {
			return false
		}
	}
	lastPlace := math.Pow10(-len(places))
	return significant >= enough && gap <= lastPlace/2 || significant >= referenceDigits && gap < lastPlace // which allows for cutting off
}
