//go:build real

package tokenizer

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"flowcanvas/internal/hub"
)

func smolLM2(t testing.TB) string {
	repo := must(hub.Open(t.Context(), "HuggingFaceTB/SmolLM2-135M-Instruct", nil))
	must(repo.Fetch(t.Context(), "tokenizer.json"))
	must(repo.Fetch(t.Context(), "tokenizer_config.json"))
	return repo.Dir()
}

func TestRealIDsMatchTransformers(t *testing.T) {
	model, out := smolLM2(t), t.TempDir()
	python := exec.Command(os.Getenv("CANVAS_PEER_PYTHON"), "testdata/tokenize_reference.py", model, os.Getenv("CANVAS_DATA_DIR"), out)
	if output, err := python.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, name := range []string{"smollm2", "llama3", "llama3_1", "llama3_2", "qwen2", "qwen2_5", "qwen3"} {
		t.Run(name, func(t *testing.T) {
			var cases struct {
				EndOfTurn    int32
				Texts        []string
				Chats        [][]Message
				IDs, ChatIDs [][]int32
			}
			dir := filepath.Join(out, name)
			must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(dir, "cases.json"))), &cases))
			if name == "smollm2" {
				dir = model
			}
			tok := must(Load(dir))
			if tok.EndOfTurn() != cases.EndOfTurn {
				t.Errorf("turns end with %q", tok.Piece(tok.EndOfTurn()))
			}
			for i, text := range cases.Texts {
				if got := tok.Encode(text); !slices.Equal(got, cases.IDs[i]) {
					t.Fatalf("%+q: got %v, want %v", text, got, cases.IDs[i])
				}
			}
			for i, msgs := range cases.Chats {
				want := cases.ChatIDs[i]
				if got := must(tok.Chat(msgs)); !slices.Equal(got, want) {
					t.Fatalf("got %+q, want %+q", tok.Decode(got), tok.Decode(want))
				}
				if len(msgs) == 3 {
					tail := append([]int32{tok.EndOfTurn()}, must(tok.NextTurn(msgs[2].Content))...)
					if !slices.Equal(tail, want[len(want)-len(tail):]) {
						t.Fatalf("%+q does not end %+q", tok.Decode(tail), tok.Decode(want))
					}
				}
			}
			t.Logf("%d texts and %d chats", len(cases.Texts), len(cases.Chats))
		})
	}
}

func BenchmarkRealTokenizer(b *testing.B) {
	dir := smolLM2(b)
	tok := must(Load(dir))
	prose := strings.Repeat("Nadia sold 48 clips in April, and then she sold half as many in May.\n", 15)
	word, spaces := strings.Repeat("thequick", 1<<17), strings.Repeat(" ", 1<<20)
	for name, work := range map[string]func(){
		"load":       func() { must(Load(dir)) },
		"chat-1KB":   func() { must(tok.Chat([]Message{{"user", prose}})) },
		"word-100KB": func() { tok.Encode(word[:len(word)/10]) },
		"word-1MB":   func() { tok.Encode(word) },
		"spaces-1MB": func() { tok.Encode(spaces) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				work()
			}
		})
	}
}
