package executor

import (
	"errors"
	"strings"
	"testing"

	"flowcanvas/internal/lm/lmtest"
)

func TestLocalRefusesAPromptTooLong(t *testing.T) {
	e, err := NewLocal(t.Context(), lmtest.Write(t, "llama"), nil)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := e.Complete(t.Context(), question("2+2")); err != nil {
		t.Errorf("a short prompt: %v", err)
	}
	if reply, err := e.Complete(t.Context(), question(strings.Repeat("7 ", 5000))); !errors.Is(err, ErrTooLong) {
		t.Errorf("%+v, %v", reply, err)
	}
}
