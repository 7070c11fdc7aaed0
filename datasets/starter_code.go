package datasets

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A function is a small programming task with one parameter.
type function struct {
	name, parameter string
	returns         string                         // a template for what it returns; also the task's key
	try             func(d draw) (input, want any) // draws a test case
}

const (
	publicCases  = 2
	privateCases = 8
)

var functionWordings = []string{
	"<Write|Define|Implement> a <|Python >function {signature} that returns {returns}.",
	"<Write|Define|Implement> {signature} in Python. It <should return|must return|returns> {returns}.",
	"The function {signature} <should|must> return {returns}. <Write|Implement> it.",
}

func functionTask(d draw) (Task, string) {
	f := pick(d, []func(draw) function{listFunction, listFunction, mapFunction, stringFunction, wordsFunction, numberFunction})(d)
	text := d.fill(pick(d, functionWordings), slots{"signature": f.name + "(" + f.parameter + ")", "returns": d.fill(f.returns, nil)})
	examples := f.assertions(d, publicCases, nil)
	return Task{
		Problem: Problem{Kind: Code, Text: text, EntryPoint: f.name, Examples: examples},
		Gold:    Gold{Test: strings.Join(f.assertions(d, privateCases, examples), "\n") + "\n"},
	}, f.returns
}

// assertions draws n cases that are not among taken and do not all have one result.
func (f function) assertions(d draw, n int, taken []string) []string {
	var cases []string
	results := map[string]bool{}
	for len(cases) < n {
		input, want := f.try(d)
		result := python(want)
		line := fmt.Sprintf("assert %s(%s) == %s", f.name, python(input), result)
		constant := len(cases) == n-1 && len(results) == 1 && results[result]
		if !constant && !slices.Contains(cases, line) && !slices.Contains(taken, line) {
			cases, results[result] = append(cases, line), true
		}
	}
	return cases
}

// python writes a value as a Python literal.
func python(v any) string {
	switch v := v.(type) {
	case bool:
		return map[bool]string{true: "True", false: "False"}[v]
	case string:
		return "'" + v + "'"
	case []int:
		return "[" + strings.Join(mapped(v, strconv.Itoa), ", ") + "]"
	case []string:
		return "[" + strings.Join(mapped(v, func(s string) string { return python(s) }), ", ") + "]"
	default:
		return fmt.Sprint(v)
	}
}

func mapped[T, U any](in []T, f func(T) U) []U {
	out := make([]U, len(in))
	for i, v := range in {
		out[i] = f(v)
	}
	return out
}

func kept[T any](in []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(in), func(v T) bool { return !keep(v) })
}

func total(nums []int) (sum int) {
	for _, n := range nums {
		sum += n
	}
	return sum
}

// numbersNear draws three numbers, among which k and its multiples are common.
func (d draw) numbersNear(k int) []int {
	return mapped(make([]int, 3), func(int) int {
		return pick(d, []int{k, k * d.between(2, 3), d.between(1, 2*k), d.between(1, 2*k), d.between(1, 9)})
	})
}

// variant is one member of a family: its name, what it returns, and how.
type variant[T any] struct {
	name, returns string
	of            func(T) any
}

// with completes v. In its description, # stands for the family's constant.
func (v variant[T]) with(parameter string, constant any, input func(draw) T) function {
	return function{v.name, parameter, strings.ReplaceAll(v.returns, "#", fmt.Sprint(constant)), func(d draw) (any, any) {
		in := input(d)
		return in, v.of(in)
	}}
}

func listFunction(d draw) function {
	k := d.between(3, 20)
	filter := pick(d, []struct {
		name, phrase string
		keep         func(int) bool
	}{
		{"above", "<greater|larger> than", func(n int) bool { return n > k }},
		{"below", "<less|smaller> than", func(n int) bool { return n < k }},
		{"multiples", "<divisible by|multiples of>", func(n int) bool { return n%k == 0 }},
		{"others", "not divisible by", func(n int) bool { return n%k != 0 }},
	})
	v := pick(d, []variant[[]int]{
		{"keep_", "a list of the numbers in nums that are #", func(ns []int) any { return kept(ns, filter.keep) }},
		{"sum_", "the <sum|total> of the numbers in nums that are #", func(ns []int) any { return total(kept(ns, filter.keep)) }},
		{"count_", "how many numbers in nums are #", func(ns []int) any { return len(kept(ns, filter.keep)) }},
		{"any_", "<whether|True if> any number in nums is #", func(ns []int) any { return slices.ContainsFunc(ns, filter.keep) }},
		{"sorted_", "a sorted list of the numbers in nums that are #", func(ns []int) any { return slices.Sorted(slices.Values(kept(ns, filter.keep))) }},
		{"double_", "twice the sum of the numbers in nums that are #", func(ns []int) any { return 2 * total(kept(ns, filter.keep)) }},
	})
	v.name += filter.name
	return v.with("nums", fmt.Sprint(filter.phrase, " ", k), func(d draw) []int { return d.numbersNear(k) })
}

func mapFunction(d draw) function {
	k := d.between(3, 20)
	each := func(f func(int) int) func([]int) any { return func(ns []int) any { return mapped(ns, f) } }
	return pick(d, []variant[[]int]{
		{"add_to_all", "a list with # added to <each|every> number in nums", each(func(n int) int { return n + k })},
		{"scale", "a list with <each|every> number in nums multiplied by #", each(func(n int) int { return n * k })},
		{"remainders", "a list of the remainders when <each|every> number in nums is divided by #", each(func(n int) int { return n % k })},
		{"cap", "nums with <each|every> number above # replaced by #", each(func(n int) int { return min(n, k) })},
		{"drop", "nums without any occurrence of the number #", func(ns []int) any { return kept(ns, func(n int) bool { return n != k }) }},
		{"top_plus", "the <largest|biggest> number in nums plus #", func(ns []int) any { return slices.Max(ns) + k }},
		{"low_times", "the <smallest|lowest> number in nums multiplied by #", func(ns []int) any { return slices.Min(ns) * k }},
		{"sum_minus", "the <sum|total> of nums minus #", func(ns []int) any { return total(ns) - k }},
	}).with("nums", k, func(d draw) []int { return d.numbersNear(k) })
}

var sampleWords = list("apple, banana, cellar, dinner, error, garden, hammer, indigo, lemon, mirror, noon, orbit, pepper, " +
	"rabbit, sunset, tomato, umbrella, cat, dog, hill, up, echo, magic, bus, sand, tree")

// wordWith draws a word that holds letter, more often than not.
func (d draw) wordWith(letter string) string {
	w := pick(d, sampleWords)
	return pick(d, []string{w, w + letter, letter + w, pick(d, kept(sampleWords, func(w string) bool { return strings.Contains(w, letter) }))})
}

func (d draw) letter() string { return string(pick(d, []byte("abcdeghilmnoprstu"))) }

func stringFunction(d draw) function {
	c := d.letter()
	return pick(d, []variant[string]{
		{"count_letter", "<how many|the number of> times the letter # <appears|occurs> in s", func(s string) any { return strings.Count(s, c) }},
		{"remove_letter", "s with every letter # removed", func(s string) any { return strings.ReplaceAll(s, c, "") }},
		{"mask", "s with every letter # replaced by '*'", func(s string) any { return strings.ReplaceAll(s, c, "*") }},
		{"first_index", "the index of the first # in s, or -1 if there is none", func(s string) any { return strings.Index(s, c) }},
		{"ends_with", "<whether|True if> s ends with the letter #", func(s string) any { return strings.HasSuffix(s, c) }},
		{"shout", "s in upper case, after removing every #", func(s string) any { return strings.ToUpper(strings.ReplaceAll(s, c, "")) }},
		{"count_others", "how many characters of s are not #", func(s string) any { return len(s) - strings.Count(s, c) }},
	}).with("s", python(c), func(d draw) string { return d.wordWith(c) })
}

func wordsFunction(d draw) function {
	c := d.letter()
	that := func(is func(s, letter string) bool, words []string) []string {
		return kept(words, func(w string) bool { return is(w, c) })
	}
	return pick(d, []variant[[]string]{
		{"starting", "a list of the words that <start|begin> with #", func(ws []string) any { return that(strings.HasPrefix, ws) }},
		{"ending", "a list of the words that end with #", func(ws []string) any { return that(strings.HasSuffix, ws) }},
		{"containing", "a list of the words that contain #", func(ws []string) any { return that(strings.Contains, ws) }},
		{"count_starting", "how many of the words <start|begin> with #", func(ws []string) any { return len(that(strings.HasPrefix, ws)) }},
		{"count_containing", "how many of the words contain #", func(ws []string) any { return len(that(strings.Contains, ws)) }},
		{"add_suffix", "a list with # added to the end of each word", func(ws []string) any { return mapped(ws, func(w string) string { return w + c }) }},
	}).with("words", python(c), func(d draw) []string { return []string{d.wordWith(c), d.wordWith(c)} })
}

func numberFunction(d draw) function {
	k := d.between(3, 20)
	return pick(d, []variant[int]{
		{"square_plus", "the square of n plus #", func(n int) any { return n*n + k }},
		{"is_multiple", "<whether|True if> n is a multiple of #", func(n int) any { return n%k == 0 }},
		{"distance", "the absolute difference between n and #", func(n int) any { return max(n-k, k-n) }},
		{"round_down", "the largest multiple of # that is at most n", func(n int) any { return n / k * k }},
		{"at_least", "n if it is greater than #, and 0 otherwise", func(n int) any { return total(kept([]int{n}, func(n int) bool { return n > k })) }},
		{"full_boxes", "how many whole times # fits into n", func(n int) any { return n / k }},
	}).with("n", k, func(d draw) int { return pick(d, []int{k * d.between(1, 5), d.between(1, k), d.between(1, 6*k)}) })
}
