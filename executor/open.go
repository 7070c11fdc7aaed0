package executor

import (
	"context"
	"fmt"
	"strings"

	"flowcanvas/internal/hub"
)

// Default is the executor that needs nothing installed.
const Default = "hf:HuggingFaceTB/SmolLM2-360M-Instruct"

// CheckSpec fails unless spec has the form that Open takes.
func CheckSpec(spec string) error {
	if kind, name, _ := strings.Cut(spec, ":"); name == "" || kind != "hf" && kind != "ollama" && kind != "openai" {
		return fmt.Errorf("unknown executor %q: use hf:NAME_OR_FOLDER, ollama:MODEL or openai:MODEL", spec)
	}
	return nil
}

// Open returns the executor that spec names. progress, which may be nil, hears of downloads.
func Open(ctx context.Context, spec string, progress hub.Progress) (Executor, error) {
	if err := CheckSpec(spec); err != nil {
		return nil, err
	}
	switch kind, name, _ := strings.Cut(spec, ":"); kind {
	case "ollama":
		return NewOllama(ctx, name)
	case "openai":
		return NewOpenAI(name)
	default:
		return NewLocal(ctx, name, progress)
	}
}
