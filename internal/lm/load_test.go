package lm

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"flowcanvas/internal/lm/lmtest"
)

func editJSON(t *testing.T, path string, changes map[string]any) {
	var settings map[string]any
	if err := json.Unmarshal(must(os.ReadFile(path)), &settings); err != nil {
		t.Fatal(err)
	}
	maps.Copy(settings, changes)
	must(0, os.WriteFile(path, must(json.Marshal(settings)), 0o600))
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error %v, want one with %q", err, want)
	}
}

func TestLoadNamesWhatIsWrong(t *testing.T) {
	for want, changes := range map[string]map[string]any{
		`unsupported architecture "gpt2"`: {"model_type": "gpt2"},
		`unsupported rope scaling "yarn"`: {"rope_scaling": map[string]any{"type": "yarn"}},
		"sliding-window":                  {"use_sliding_window": true},
		"quantized":                       {"quantization_config": map[string]any{"bits": 4}},
		"impossible size":                 {"num_attention_heads": 0},
		"has shape":                       {"intermediate_size": 128},
		"lm_head.weight is missing":       {"tie_word_embeddings": false},
	} {
		dir := lmtest.Write(t, "llama")
		editJSON(t, filepath.Join(dir, "config.json"), changes)
		_, err := Load(t.Context(), dir, Options{Precision: F32})
		wantError(t, err, want)
	}
	dir := lmtest.Write(t, "llama")
	must(0, os.Truncate(filepath.Join(dir, "model.safetensors"), 50000))
	_, err := Load(t.Context(), dir, Options{Precision: F32})
	wantError(t, err, "model.safetensors is damaged or cut off")
}

func TestOversizedModelIsRefusedBeforeItsDownload(t *testing.T) {
	const config = `{"model_type":"llama","vocab_size":1000,"hidden_size":65536,"intermediate_size":65536,` +
		`"num_hidden_layers":900,"num_attention_heads":64,"max_position_embeddings":99}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/config.json") {
			t.Errorf("asked for %s", r.URL.Path)
		}
		w.Header().Set("X-Repo-Commit", strings.Repeat("a", 40))
		w.Header().Set("ETag", `"config"`)
		fmt.Fprint(w, config)
	}))
	defer server.Close()
	t.Setenv("HF_ENDPOINT", server.URL)
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	t.Setenv("HF_HUB_OFFLINE", "")
	_, err := Load(t.Context(), "some/giant", Options{Precision: Int8})
	wantError(t, err, "GB of memory and this machine has")
}

func TestLowerPrecisionsStayClose(t *testing.T) {
	tokens := randomTokens(1, 50)
	for _, architecture := range lmtest.Architectures {
		want := allLogits(tiny(t, architecture, F32), nil, tokens)
		for _, p := range []Precision{BF16, Int8} {
			if e := relativeError(allLogits(tiny(t, architecture, p), nil, tokens).Data, want.Data); !(e > 0 && e < 0.05) {
				t.Errorf("%s in %s is off by %v", architecture, p, e)
			}
		}
	}
}

func TestAdapterRoundTrip(t *testing.T) {
	m, dir, tokens := tiny(t, "qwen2", F32), t.TempDir(), randomTokens(1, 20)
	a := trained(m, []string{"q_proj", "v_proj", "down_proj"})
	must(0, a.Save(dir))
	if c := must(readPEFTConfig(dir)); c.Rank != 8 || c.Alpha != 16 || c.Base != m.Name {
		t.Errorf("config = %+v", c)
	}
	got := allLogits(m, must(m.LoadAdapter(dir)), tokens).Data
	if !slices.Equal(got, allLogits(m, a, tokens).Data) || largestGap(got, allLogits(m, nil, tokens).Data) < 0.01 {
		t.Error("the reloaded adapter should match the trained one and differ from the base")
	}

	config := filepath.Join(dir, AdapterConfigFile)
	editJSON(t, config, map[string]any{"use_rslora": true, "lora_alpha": 16 / math.Sqrt(8)})
	if gap := largestGap(got, allLogits(m, must(m.LoadAdapter(dir)), tokens).Data); gap > 1e-5 {
		t.Errorf("the same scale under rsLoRA is off by %v", gap)
	}
	for want, changes := range map[string]map[string]any{
		"use_dora":          {"use_dora": true},
		"init_lora_weights": {"init_lora_weights": "pissa"},
		"rank_pattern":      {"rank_pattern": map[string]int{"q_proj": 4}},
		"has shape":         {"r": 4},
	} {
		must(0, a.Save(dir))
		editJSON(t, config, changes)
		_, err := m.LoadAdapter(dir)
		wantError(t, err, want)
	}
}

func FuzzConfig(f *testing.F) {
	f.Add(must(os.ReadFile(filepath.Join(lmtest.Write(f, "qwen3"), "config.json"))))
	f.Fuzz(func(t *testing.T, data []byte) {
		if c, err := parseConfig(data); err == nil && (c.weights() <= 0 || len(c.frequencies()) == 0) {
			t.Errorf("accepted %+v", c)
		}
	})
}
