package stress

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"flowcanvas/datasets"
	"flowcanvas/executor"
	"flowcanvas/internal/answer"
)

const (
	paraphraseTries = 2
	leastOverlap    = 0.5 // token F1 with the original, below which it may ask something else
)

var (
	// request is a sentence of plain prose that starts a line or follows another.
	request = regexp.MustCompile(`(?m)(?:^|[.!?:] +)(\pL(?:[^.!?:\n\x60]|[.:]\d){15,400}(?:[.?]|$))`)
	// fact is what a paraphrase must keep: a number, a formula, an identifier, a name or a negation.
	fact = regexp.MustCompile(`\$[^$]+\$|\d+(?:[.,]\d+)*|\w+_\w+| \p{Lu}\pL*|\b(?:not|no|never|except)\b`)
)

// Paraphrase returns a problem's text with its question in other words: its last
// sentence that asks something, or else its first. The executor writes them. If they
// lose or add a fact, or there is no such sentence, the result is [Reframe]'s.
func Paraphrase(ctx context.Context, writer executor.Executor, p datasets.Problem) (string, error) {
	own := strings.TrimPrefix(p.Text, p.Preamble)
	from, to := question(own)
	if from == to || isSource(p) {
		return Reframe(p), nil
	}
	original := own[from:to]
	for try := range paraphraseTries {
		reply, err := writer.Complete(ctx, executor.Request{
			Messages: []executor.Message{
				{Role: "system", Content: "Say the sentence in other words. Keep its meaning, names and numbers. Do not answer it."},
				{Role: "user", Content: "How many of the 12 chairs does Nora have left?"},
				{Role: "assistant", Content: "Of the 12 chairs, how many does Nora still have?"},
				{Role: "user", Content: "Who designed the Alder Bridge?"},
				{Role: "assistant", Content: "Who was the designer of the Alder Bridge?"},
				{Role: "user", Content: original},
			},
			MaxTokens: 16 + len(original)/2, Temperature: 0.7 * float64(try), Seed: int64(try), Until: `\S *\n`,
		})
		if errors.Is(err, executor.ErrTooLong) {
			break
		} else if err != nil {
			return "", err
		}
		if text := strings.TrimSpace(reply.Text); !reply.Truncated && faithful(original, text) {
			return p.Text[:len(p.Text)-len(own)+from] + text + own[to:], nil
		}
	}
	return Reframe(p), nil
}

// question finds the sentence to reword.
func question(text string) (from, to int) {
	for at := 0; at < len(text); {
		found := request.FindStringSubmatchIndex(text[at:])
		if found == nil {
			break
		}
		if start, end := at+found[2], at+found[3]; from == to || text[end-1] == '?' {
			from, to = start, end
		}
		at += found[3] - 1 // its closing mark opens the next match
	}
	return from, to
}

func faithful(original, text string) bool {
	facts := func(s string) []string { return slices.Sorted(slices.Values(fact.FindAllString(s, -1))) }
	merelyAdds := strings.Contains(answer.Normalize(text), answer.Normalize(original))
	return !merelyAdds && answer.F1(text, original) >= leastOverlap &&
		slices.Equal(facts(original), facts(text)) && (!strings.HasSuffix(original, "?") || strings.HasSuffix(text, "?"))
}

// Reframe puts a problem as a person might, without touching its own words.
func Reframe(p datasets.Problem) string {
	if p.Kind == datasets.Label { // a tone of its own could change the right label
		return preface(p, "What follows is quoted in full.")
	}
	return preface(p, "I have been stuck on this for a while. Could you work it out for me?")
}

// isSource reports whether a problem is Python that runs with its solution, and so can take only comments.
func isSource(p datasets.Problem) bool {
	return p.EntryPoint != "" && strings.Contains(p.Text, "def "+p.EntryPoint)
}

// preface puts lines of prose before a problem.
func preface(p datasets.Problem, prose string) string {
	if isSource(p) {
		prose = "# " + strings.ReplaceAll(prose, "\n", "\n# ")
	}
	return prose + "\n" + p.Text
}
