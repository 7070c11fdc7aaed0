package answer

import "testing"

func TestLabel(t *testing.T) {
	labels := []string{"billing", "billing_dispute", "Bug Report", "spam", "not spam", "C", "C++", "-1", "1", "退款"}
	for reply, want := range map[string]string{
		"billing":                              "billing",
		"**Billing**.":                         "billing",
		"Answer: Billing dispute":              "billing_dispute",
		"bug-report":                           "Bug Report",
		"This is not spam.":                    "not spam",
		"c++":                                  "C++",
		"Answer: -1":                           "-1",
		"这是退款问题":                               "退款",
		"It is a bug report, not billing.":     "Bug Report",
		"This isn't about billing. It's spam.": "spam",
		"Billing\n\nIt might look like spam.":  "billing",
		"Billing. It might look like spam.":    "billing",
		"Category: spam\nIt mentions billing.": "spam",
		"Answer: spam\nFinal answer: billing":  "billing",
		"Answer: spam (it mentions billing)":   "spam",
		`{"label": "billing_dispute"}`:         "billing_dispute",
		"I classify it as spam despite C++.":   "spam",
		"Answer: billing or spam":              "",
		"billing, spam, C":                     "",
		"Maybe spam.\nAnswer: shipping":        "",
		"spammer":                              "",
		"<think>spam":                          "",
		"":                                     "",
	} {
		if got := Label(reply, labels); got != want {
			t.Errorf("Label(%q) = %q, want %q", reply, got, want)
		}
	}
}
