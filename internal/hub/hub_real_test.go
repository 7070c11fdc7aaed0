//go:build real

package hub

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"testing"
)

func TestRealCacheIsSharedWithPython(t *testing.T) {
	const name = "HuggingFaceTB/SmolLM2-135M-Instruct"
	python := func(code string) {
		t.Helper()
		code = "import sys, huggingface_hub as hub; name = sys.argv[1]\n" + code
		if out, err := exec.Command(os.Getenv("CANVAS_PEER_PYTHON"), "-c", code, name).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	repo := must(Open(t.Context(), name, nil))
	must(repo.Fetch(t.Context(), "tokenizer.json"))
	if size := must(repo.Size(t.Context(), weightsFile)); size < 2*134e6 || size > 2*136e6 {
		t.Errorf("135M 16-bit weights take %d bytes", size)
	}
	if _, err := repo.Fetch(t.Context(), "chat_template.jinja"); !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
	python(`hub.hf_hub_download(name, "tokenizer.json", local_files_only=True)
assert hub.try_to_load_from_cache(name, "chat_template.jinja") is hub._CACHED_NO_EXIST
assert not hub.scan_cache_dir().warnings`)

	t.Setenv("HF_HUB_CACHE", t.TempDir())
	python(`hub.snapshot_download(name, allow_patterns=["config.json"])`)
	t.Setenv("HF_HUB_OFFLINE", "1")
	theirs := must(Open(t.Context(), name, nil))
	must(theirs.Fetch(t.Context(), configFile))
	if _, err := theirs.Fetch(t.Context(), "chat_template.jinja"); !errors.Is(err, errNoFile) {
		t.Errorf("the cached list of files was not used: %v", err)
	}
	if theirs.Identity() != repo.Identity() {
		t.Errorf("%s is not %s", theirs.Identity(), repo.Identity())
	}
}
