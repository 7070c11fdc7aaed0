package datasets

import (
	"regexp"
	"time"

	"flowcanvas/internal/answer"
	"flowcanvas/internal/sandbox"
)

// manyAnswers matches a problem's saying that more than one output is right.
var manyAnswers = regexp.MustCompile(`(?i)\b(?:any|arbitrary) (?:order|of them|one of|suitable|valid|possible|such)\b|` +
	`\b(?:print|output|find) any\b|\b(?:several|multiple|many|more than one)(?: \w+){0,2} (?:answers?|solutions?)\b`)

// extractCode returns the script or snippet that reply gives.
func (p Problem) extractCode(reply string) string {
	if p.Form == Snippet {
		return answer.Snippet(reply, p.Text)
	}
	return answer.Script(reply)
}

// Program returns the run of a contest solution on the case. It holds the input but not
// the output. The time limit is APPS's, and the memory the most that judges allow.
func (c Case) Program(code string) sandbox.Program {
	return sandbox.Program{
		Code: answer.Contest(code), Main: true, Body: true, Stdin: c.Input,
		Timeout: 4 * time.Second, Memory: 1 << 30,
		Output: sandbox.DefaultOutput * (1 + 4*len(c.Output)/sandbox.DefaultOutput),
	}
}

// Printed reports whether a script's run ended well and gave an output that p accepts for want.
func (p Problem) Printed(result sandbox.Result, want string) bool {
	if !result.Ended() {
		return false
	}
	return answer.SameOutput(result.Stdout, want) || answer.SameUnordered(result.Stdout, want) && manyAnswers.MatchString(p.Text)
}
