package ollamatest

import (
	"strconv"
	"testing"
)

// Serve runs a server until the test ends, with SmolLM2-135M-Instruct as the model
// "smol", and points the ollama: and openai: executors at it.
func Serve(t *testing.T, contextLength int) *Server {
	t.Helper()
	length := strconv.Itoa(contextLength)
	server, err := Start(t.Context(), t.TempDir(), "OLLAMA_CONTEXT_LENGTH="+length)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	if err := server.Import(t.Context(), "smol", "HuggingFaceTB/SmolLM2-135M-Instruct"); err != nil {
		t.Fatal(err)
	}
	t.Setenv("OLLAMA_HOST", server.URL)
	t.Setenv("OLLAMA_CONTEXT_LENGTH", length)
	t.Setenv("OPENAI_BASE_URL", server.URL+"/v1")
	t.Setenv("OPENAI_API_KEY", "")
	return server
}
