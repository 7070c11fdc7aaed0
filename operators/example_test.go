package operators

import (
	"testing"

	"flowcanvas/internal/sandbox"
)

func TestExamplesReplaceASolversOwnForTheirKind(t *testing.T) {
	box := sandbox.New()
	defer box.Close()
	examples := []Example{ExampleOf(sum, Value{Text: "42", Code: "print(6 * 7)"}), ExampleOf(question, Value{Text: "Answer: Oslo"})}
	rt := &scripted{Runner: box, replies: []string{block("print(42)")}}
	op, _ := Builtin().Find("Programmer")
	if _, err := op.Run(t.Context(), Call{Runtime: rt, Problem: sum, Examples: examples}); err != nil {
		t.Fatal(err)
	}
	if sent := rt.requests[0].Messages; len(sent) != 4 || sent[1].Content != sum.Text || sent[2].Content != block("print(6 * 7)") {
		t.Errorf("sent %q", sent)
	}
}
