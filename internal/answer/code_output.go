package answer

import (
	"encoding/json"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var wholeNumber = regexp.MustCompile(`^[-+]?\d+$`)

// SameOutput reports whether a script printed what it should. Blank lines and the
// spacing within a line do not count. Numbers with a fraction need only be close.
func SameOutput(got, want string) bool {
	for {
		var a, b string
		a, got, _ = strings.Cut(strings.TrimSpace(got), "\n")
		b, want, _ = strings.Cut(strings.TrimSpace(want), "\n")
		if same := slices.EqualFunc(strings.Fields(a), strings.Fields(b), sameToken); !same || a == "" {
			return same
		}
	}
}

// SameUnordered is APPS's last resort: the outputs have the same set of lines, where a
// line is the set of its words.
func SameUnordered(got, want string) bool { return maps.Equal(lineSet(got), lineSet(want)) }

func lineSet(output string) map[string]bool {
	set := map[string]bool{}
	for line := range strings.Lines(output) {
		if words := strings.Fields(line); len(words) > 0 {
			slices.Sort(words)
			set[strings.Join(slices.Compact(words), " ")] = true
		}
	}
	return set
}

// sameToken allows the two tolerances of APPS: numpy.allclose's, and three decimal places.
func sameToken(got, want string) bool {
	if got == want || wholeNumber.MatchString(got) && wholeNumber.MatchString(want) {
		return got == want
	}
	x, errX := strconv.ParseFloat(got, 64)
	y, errY := strconv.ParseFloat(want, 64)
	if errX != nil || errY != nil || math.IsInf(y, 0) {
		return false
	}
	return math.Abs(x-y) <= 1e-8+1e-5*math.Abs(y) || math.Round(x*1000) == math.Round(y*1000)
}

// SameResult reports whether two JSON values are equal as Python's would be. APPS often
// wraps the expected result in a list of one, so that is accepted too.
func SameResult(got, want string) bool {
	x, errX := decodeResult(got)
	y, errY := decodeResult(want)
	if errX != nil || errY != nil { // Python also writes NaN and Infinity
		return got == want || "["+got+"]" == want
	}
	return equalInPython(x, y) || equalInPython([]any{x}, y)
}

func decodeResult(text string) (value any, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}

func equalInPython(x, y any) bool {
	switch x := asNumber(x).(type) {
	case []any:
		y, ok := y.([]any)
		return ok && slices.EqualFunc(x, y, equalInPython)
	case map[string]any:
		y, ok := y.(map[string]any)
		return ok && maps.EqualFunc(x, y, equalInPython)
	case json.Number:
		y, ok := asNumber(y).(json.Number)
		if !ok || wholeNumber.MatchString(string(x)) && wholeNumber.MatchString(string(y)) {
			return x == y
		}
		a, errA := x.Float64()
		b, errB := y.Float64()
		return errA == nil && errB == nil && a == b
	default:
		return x == y
	}
}

// asNumber turns a truth value into the number that it equals.
func asNumber(value any) any {
	switch value {
	case true:
		return json.Number("1")
	case false:
		return json.Number("0")
	}
	return value
}
