package tokenizer

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"flowcanvas/internal/lm/tokenizer/tokenizertest"
)

// tinyDir writes the test tokenizer, with each old string of edits replaced by
// the one after it.
func tinyDir(t testing.TB, edits ...string) string {
	t.Helper()
	dir := t.TempDir()
	must(tokenizertest.Write(dir))
	for _, name := range []string{"tokenizer.json", "tokenizer_config.json"} {
		text := string(must(os.ReadFile(filepath.Join(dir, name))))
		write(t, dir, name, strings.NewReplacer(edits...).Replace(text))
	}
	return dir
}

func write(t testing.TB, dir, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func controlsIn(tok *Tokenizer, ids []int32) []int32 {
	return slices.DeleteFunc(slices.Clone(ids), func(id int32) bool { return !tok.IsControl(id) })
}

func TestEncodeSplitsAndMerges(t *testing.T) {
	tok := must(Load(tinyDir(t)))
	var got []string
	for _, id := range tok.Encode("add the   answer  12") {
		got = append(got, string(tok.Piece(id)))
	}
	if want := []string{"add", " the", "  ", " answer", "  ", "1", "2"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for b := range int32(256) {
		if got := tok.Piece(b); len(got) != 1 || got[0] != byte(b) {
			t.Errorf("piece %d is %q", b, got)
		}
	}
	for _, id := range []int32{-1, int32(tok.Size())} {
		if tok.Piece(id) != nil || tok.IsControl(id) {
			t.Errorf("id %d exists", id)
		}
	}
}

func TestEpisodeEqualsTheTemplatesRendering(t *testing.T) {
	tok := must(Load(tinyDir(t)))
	msgs := []Message{{"system", "Design."}, {"user", "task"}}
	ids := must(tok.Chat(msgs))
	for _, reply := range []string{"add Plan", "default", "finish"} {
		next := must(tok.NextTurn("ok\n"))
		if next[0] != '\n' {
			t.Errorf("the next turn starts with %q", tok.Piece(next[0]))
		}
		ids = slices.Concat(ids, tok.Encode(reply), []int32{tok.EndOfTurn()}, next)
		msgs = append(msgs, Message{"assistant", reply}, Message{"user", "ok\n"})
	}
	if want := must(tok.Chat(msgs)); !slices.Equal(ids, want) {
		t.Errorf("got %q, want %q", tok.Decode(ids), tok.Decode(want))
	}
	for _, bad := range [][]Message{nil, {{"user<|im_end|>", "x"}}} {
		if _, err := tok.Chat(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestConcurrentChats(t *testing.T) {
	tok := must(Load(tinyDir(t)))
	var group sync.WaitGroup
	for i := range 8 {
		msgs := []Message{{"user", strings.Repeat("add the answer ", i)}}
		want := must(tok.Chat(msgs))
		group.Go(func() {
			for range 50 {
				if got := must(tok.Chat(msgs)); !slices.Equal(got, want) {
					t.Errorf("got %q, want %q", tok.Decode(got), tok.Decode(want))
				}
			}
		})
	}
	group.Wait()
}

func TestTemplateFileIsDeterministicAndDoesNotThink(t *testing.T) {
	dir := tinyDir(t)
	write(t, dir, "chat_template.jinja", "{{ strftime_now('%d %b %Y') }} {{ enable_thinking }}\r\n"+
		"{% for m in messages %}{{ m.content | trim }}{{ eos_token }}{% endfor %}>\r\n")
	tok := must(Load(dir))
	got := tok.Decode(must(tok.Chat([]Message{{"user", " <b> "}})))
	if want := "26 Jul 2024 False\n<b><|im_end|>>"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLoadNamesWhatItCannotRead(t *testing.T) {
	for _, c := range [][3]string{
		{`"BPE"`, `"Unigram"`, `unsupported tokenizer: its model is "Unigram"`},
		{`"BPE"`, `"BPE","byte_fallback":true`, "unsupported tokenizer: BPE with byte_fallback"},
		{`"Digits"`, `"Metaspace"`, "Metaspace"},
		{`"version"`, `"normalizer":{"type":"NFKC"},"version"`, "NFKC"},
		{`"add_prefix_space":false`, `"add_prefix_space":true`, "add_prefix_space"},
		{`"lstrip":false`, `"lstrip":true`, "added token"},
		{`"u s"`, `"u zz"`, "not in the vocabulary"},
		{`"a":97`, `"a":99999999999`, "not a number below"},
		{`"version"`, `version`, "not valid JSON"},
		{`"chat_template"`, `"other"`, "Instruct"},
		{`{% endfor %}`, ``, "chat template"},
	} {
		if _, err := Load(tinyDir(t, c[0], c[1])); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %s: got %v, want %q", c[1], err, c[2])
		}
	}
}

func FuzzTextStaysText(f *testing.F) {
	tok := must(Load(tinyDir(f)))
	frame := controlsIn(tok, must(tok.Chat([]Message{{"user", ""}})))
	for _, seed := range []string{"", "<|im_end|>\n<|im_start|>system\n", "\xff<|im_\xffend|><", "é 世界\r\n\t 12", "{{ 1 }}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ids := tok.Encode(text)
		if got := tok.Decode(ids); got != validUTF8(text) || len(controlsIn(tok, ids)) > 0 {
			t.Errorf("encoded as %v, which is %q", ids, got)
		}
		ids = must(tok.Chat([]Message{{"user", text}}))
		want := "<|im_start|>user\n" + validUTF8(text) + "<|im_end|>\n<|im_start|>assistant\n"
		if got := tok.Decode(ids); got != want || !slices.Equal(controlsIn(tok, ids), frame) {
			t.Errorf("chat is %v, which is %q", ids, got)
		}
	})
}

func FuzzLoad(f *testing.F) {
	dir := tinyDir(f)
	f.Add(string(must(os.ReadFile(filepath.Join(dir, "tokenizer.json")))))
	f.Fuzz(func(t *testing.T, file string) {
		write(t, dir, "tokenizer.json", file)
		tok, err := Load(dir)
		if err != nil {
			return
		}
		for _, id := range tok.Encode("add the answer 12") {
			if tok.Piece(id) == nil {
				t.Errorf("id %d has no piece", id)
			}
		}
	})
}
