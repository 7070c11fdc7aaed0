package executor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"flowcanvas/internal/hub"
)

// Default is the executor that needs nothing installed.
const Default = "hf:HuggingFaceTB/SmolLM2-360M-Instruct"

// ErrSpec reports a string that names no executor.
var ErrSpec = errors.New("use hf:NAME_OR_FOLDER, ollama:MODEL or openai:MODEL")

// Open returns the executor that spec names. progress, which may be nil, hears of downloads.
func Open(ctx context.Context, spec string, progress hub.Progress) (Executor, error) {
	switch kind, name, _ := strings.Cut(spec, ":"); {
	case name == "":
	case kind == "hf":
		return NewLocal(ctx, name, progress)
	case kind == "ollama":
		return NewOllama(ctx, name)
	case kind == "openai":
		return NewOpenAI(name)
	}
	return nil, fmt.Errorf("unknown executor %q: %w", spec, ErrSpec)
}
