package datasets

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	identifier = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)
	// testFunction matches HumanEval's check(candidate) and pytest's test_name().
	testFunction = regexp.MustCompile(`(?m)^def (check|test\w*) ?\( *(\w*)(?::[^,)]*)? *\)`)
	call         = regexp.MustCompile(`(?m)^([ \t]*)(?:assert )?(\w+)\(`)
	mainGuard    = regexp.MustCompile(`(?m)^if __name__ *== *["']__main__["'] *:`)
	definition   = regexp.MustCompile(`(?m)^(?:async )?def (\w+).*(?:\r?\n(?:[ \t].*)?)*`)
	pythonWord   = regexp.MustCompile(`\w+`)
	testClass    = regexp.MustCompile(`(?m)^class (?:Test\w*|\w+\(.*TestCase\))`)
)

// runnable opens the __main__ guard of test, which does not run as the main module,
// and adds a call to each test function that it defines but does not call. Without
// them any solution would pass.
func runnable(test, entry string) string {
	if !strings.Contains(test, ".main(") { // a test runner would look for files
		test = mainGuard.ReplaceAllString(test, "if True:")
	}
	called, used := map[string]bool{}, map[string]bool{}
	for _, m := range call.FindAllStringSubmatch(test, -1) {
		called[m[2]], used[m[2]] = called[m[2]] || m[1] == "", true
	}
	var calls strings.Builder
	for _, m := range testFunction.FindAllStringSubmatch(test, -1) {
		switch {
		case called[m[1]]:
		case m[2] == "":
			fmt.Fprintf(&calls, "\n%s()", m[1])
		case !used[m[1]]: // otherwise its argument need not be the entry point
			fmt.Fprintf(&calls, "\n%s(%s)", m[1], entry)
		}
	}
	return test + calls.String() + "\n"
}

// neverRun names a function of test that checks something, and that nothing refers to.
func neverRun(test, entry string) string {
	mentions := map[string]int{}
	for _, word := range pythonWord.FindAllString(test, -1) {
		mentions[word]++
	}
	for _, m := range definition.FindAllStringSubmatch(test, -1) {
		if words := pythonWord.FindAllString(m[0], -1); mentions[m[1]] == 1 && (slices.Contains(words, "assert") || slices.Contains(words, entry)) {
			return m[1]
		}
	}
	return ""
}

var (
	calledName  = regexp.MustCompile(`([.\w]+) *\(`)
	definedName = regexp.MustCompile(`(?m)^def +(\w+)`)
	// wrappers are the built-in functions that an assertion puts around the call under test.
	wrappers = list("assert, not, set, sorted, list, tuple, dict, len, abs, round, int, float, str, bool, sum, all, any, isinstance")
)

// testedFunction names the function that an assertion tests: the first that it calls of
// those that reference defines, or else the first that is not built in.
func testedFunction(assertion, reference string) (name string) {
	defined := map[string]bool{}
	for _, m := range definedName.FindAllStringSubmatch(reference, -1) {
		defined[m[1]] = true
	}
	for _, m := range calledName.FindAllStringSubmatch(assertion, -1) {
		if defined[m[1]] {
			return m[1]
		}
		if name == "" && identifier.MatchString(m[1]) && !slices.Contains(wrappers, m[1]) {
			name = m[1]
		}
	}
	return name
}
