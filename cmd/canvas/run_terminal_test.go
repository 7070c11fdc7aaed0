package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"flowcanvas/internal/job"
)

func TestKeysForAPauseThatIsOverDecideNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		screen, err := os.Create(filepath.Join(t.TempDir(), "screen"))
		if err != nil {
			t.Fatal(err)
		}
		defer screen.Close()
		keys, keyboard := io.Pipe()
		person := newTerminal(screen, keys)
		ctx, stop := context.WithCancelCause(t.Context())
		go func() {
			synctest.Wait()
			stop(job.ErrDecided)
			synctest.Wait()
			_, _ = io.WriteString(keyboard, "a\nr\n")
		}()
		_, first := person.ask(ctx, job.Pause{Number: 1})
		d, err := person.ask(t.Context(), job.Pause{Number: 2})
		if shown, _ := os.ReadFile(screen.Name()); first == nil || err != nil || d.Verdict != job.Reject || !strings.Contains(string(shown), "Pause 1 is over") {
			t.Errorf("%v, then %+v and %v:\n%s", first, d, err, shown)
		}
	})
}

func TestHiddenCharactersAreSpeltOut(t *testing.T) {
	if got, want := visible("a\u200b\u202e\U000e0041\x1b\r\tمی\u200cرود\n"), `a\u200b\u202e\U000e0041\x1b\r`+"\tمی\u200cرود\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
