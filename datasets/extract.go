package datasets

import "flowcanvas/internal/answer"

// Extract returns the answer that reply finally gives to p: a number, a phrase, an
// option letter, a label or Python source, according to p's kind. It is empty if there is none.
// Where p allows abstaining, every way to do so gives [answer.Unanswerable].
func (p Problem) Extract(reply string) string {
	switch p.Kind {
	case Math:
		return answer.Bare(answer.Stated(reply, p.Text))
	case Choice:
		return answer.Option(reply, p.Text)
	case Label:
		return answer.Label(reply, p.Labels)
	case Code:
		if p.Form == Function {
			return answer.Code(reply, p.EntryPoint)
		}
		return p.extractCode(reply)
	}
	phrase := answer.Short(reply)
	if p.MayAbstain && answer.Abstains(phrase) {
		return answer.Unanswerable
	}
	return phrase
}

// Match scores an extracted answer against another answer to p, from 0 to 1.
// Phrases score their token F1. Code is only compared as text.
func (p Problem) Match(got, want string) float64 {
	same := got == want
	switch {
	case got == "":
		return 0
	case p.Kind == Math:
		same = answer.SameMath(got, want)
	case p.Kind == Choice:
		same = got == answer.Choice(want)
	case p.Kind == Label:
		same = same || got == answer.Label(want, p.Labels)
	case p.Kind == QA:
		return answer.F1(got, want)
	}
	if same {
		return 1
	}
	return 0
}

// PhraseRules returns the official rules for phrases of the benchmark that t is from.
func (t Task) PhraseRules() answer.Rules { return answer.RulesFor(sourceName(t.Source)) }
