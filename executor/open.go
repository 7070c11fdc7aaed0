package executor

import (
	"context"
	"fmt"
	"strings"

	"flowcanvas/internal/hub"
)

// Default is the executor that needs nothing installed.
const Default = "hf:HuggingFaceTB/SmolLM2-360M-Instruct"

// CheckSpec fails unless spec has the form that a [Pool] takes.
func CheckSpec(spec string) error {
	if kind, name, _ := strings.Cut(spec, ":"); name == "" || kind != "hf" && kind != "ollama" && kind != "openai" {
		return fmt.Errorf("unknown executor %q: use hf:NAME_OR_FOLDER, ollama:MODEL or openai:MODEL", spec)
	}
	return nil
}

// IsRemote reports whether spec names a model on a server.
func IsRemote(spec string) bool { return IsBilled(spec) || strings.HasPrefix(spec, "ollama:") }

// IsBilled reports whether spec names a model that may well cost money.
func IsBilled(spec string) bool { return strings.HasPrefix(spec, "openai:") }

// Open returns the bare back end that spec names. progress, which may be nil, hears of downloads.
func Open(ctx context.Context, spec string, progress hub.Progress) (Executor, error) {
	return open(ctx, spec, progress, false)
}

func open(ctx context.Context, spec string, progress hub.Progress, dryRun bool) (Executor, error) {
	if err := CheckSpec(spec); err != nil {
		return nil, err
	}
	switch kind, name, _ := strings.Cut(spec, ":"); kind {
	case "ollama":
		return NewOllama(ctx, name)
	case "openai":
		return newOpenAI(name, !dryRun)
	default:
		return NewLocal(ctx, name, progress)
	}
}
