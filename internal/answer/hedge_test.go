package answer

import "testing"

func TestCandidatesAreNoAnswer(t *testing.T) {
	for _, reply := range []string{
		"It could be 5 or maybe 6.", "The answer is 5, or possibly 6.", "Answer: 5 (or 6)", "Answer: 5, or 6", "Answer: 5 OR 6",
		"It is 5 apples or 6 apples.", "Maybe 5, maybe 6.", "The answer is 5. Or 6.", "It's $5, or $6.",
		`The answer is \boxed{5} or 6.`, `The answer might be \boxed{5}, or it might be \boxed{6}.`, `\boxed{5} \boxed{6}`,
		"3 4 5 6", "The possible answers are 4, 5, and 6.", "Possible answers:\n- 5\n- 6\n",
	} {
		if got := Math(reply); SameMath(got, "5") || SameMath(got, "6") {
			t.Errorf("Math(%q) = %q", reply, got)
		}
	}
	for _, reply := range []string{"Answer: A (or maybe B)", "Answer: A, or possibly B", "Answer: A) red or B) blue", `\boxed{A} or \boxed{B}`} {
		if got := Option(reply, "Which?\nA) red\nB) blue"); got != "" {
			t.Errorf("Option(%q) = %q", reply, got)
		}
	}
	for _, reply := range []string{"Answer: bug (or billing)", "Answer: bug or maybe billing", "- bug\n- billing"} {
		if got := Label(reply, []string{"bug", "billing"}); got != "" {
			t.Errorf("Label(%q) = %q", reply, got)
		}
	}
}

func TestRestatingIsNoHedge(t *testing.T) {
	for reply, want := range map[string]string{
		"The answer is 120 minutes, or 2 hours.":  "120",
		"The answer is 48, or 4 dozen.":           "48",
		`The answer is \boxed{0.5}, or 1/2.`:      "0.5",
		`The answer is \boxed{2.50}, or 2.5.`:     "2.5",
		`He has twice 5, or \boxed{10}.`:          "10",
		"It is 5 or 6.\nChecking both. Answer: 6": "6",
		`The largest of 4, 5 and 6 is \boxed{6}.`: "6",
		"Answer: 1 000 000":                       "1000000",
	} {
		if got := Math(reply); !SameMath(got, want) {
			t.Errorf("Math(%q) = %q, want %q", reply, got, want)
		}
	}
}
