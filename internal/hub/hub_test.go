package hub

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const (
	commit      = "0123456789abcdef0123456789abcdef01234567"
	config      = `{"model_type":"llama"}`
	weightsFile = "model.safetensors"
)

var (
	weights    = bytes.Repeat([]byte("0123456789"), 1000)
	weightsSum = fmt.Sprintf("%x", sha256.Sum256(weights))
)

func init() { firstDelay = time.Millisecond }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want %q", err, text)
	}
}

func serveWeights(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(weights))
}

// cutOff serves the requested range, but only n bytes of it.
func cutOff(w http.ResponseWriter, r *http.Request, n int) {
	whole := httptest.NewRecorder()
	serveWeights(whole, r)
	w.Header().Set("Content-Length", fmt.Sprint(whole.Body.Len()))
	w.WriteHeader(whole.Code)
	_, _ = w.Write(whole.Body.Next(n))
	w.(http.Flusher).Flush()
}

// mockHub has the model org/tiny, whose weights are on a second server.
type mockHub struct {
	cache, storage      string
	requests, downloads atomic.Int32
}

func newHub(t *testing.T, storage http.HandlerFunc) *mockHub {
	h := &mockHub{cache: t.TempDir()}
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token reached the storage server")
		}
		h.downloads.Add(1)
		storage(w, r)
	}))
	t.Cleanup(store.Close)
	h.storage = store.URL
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.requests.Add(1)
		fail := func(status int, code string) {
			w.Header().Set("X-Error-Code", code)
			w.WriteHeader(status)
		}
		w.Header().Set("X-Repo-Commit", commit)
		switch repo, _, _ := strings.Cut(r.URL.Path, "/resolve/"); {
		case r.Header.Get("Authorization") != "Bearer secret":
			t.Error("the Hub did not get the token")
		case repo == "/org/renamed":
			http.Redirect(w, r, strings.Replace(r.URL.Path, "renamed", "tiny", 1), http.StatusTemporaryRedirect)
		case repo == "/org/gated":
			fail(403, "GatedRepo")
		case repo == "/org/down":
			fail(503, "")
		case repo == "/org/unsafe":
			w.Header().Set("ETag", `"../../escape"`)
			w.Header().Set("Content-Length", "1")
		case repo != "/org/tiny":
			fail(401, "RepoNotFound")
		case path.Base(r.URL.Path) == configFile:
			w.Header().Set("ETag", fmt.Sprintf(`W/"%x"`, sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(config), config))))
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(config))
		case path.Base(r.URL.Path) == weightsFile:
			w.Header().Set("X-Linked-Etag", `"`+weightsSum+`"`)
			w.Header().Set("X-Linked-Size", fmt.Sprint(len(weights)))
			http.Redirect(w, r, store.URL, http.StatusFound)
		case path.Base(r.URL.Path) == "unexplained":
			fail(404, "")
		default:
			fail(404, "EntryNotFound")
		}
	}))
	t.Cleanup(server.Close)
	t.Setenv("HF_ENDPOINT", server.URL)
	t.Setenv("HF_HUB_CACHE", h.cache)
	t.Setenv("HF_TOKEN", "secret")
	t.Setenv("HF_HUB_OFFLINE", "")
	return h
}

type bar struct {
	bytes.Buffer
	size   int64
	closed bool
}

func (b *bar) Close() error { b.closed = true; return nil }

func (b *bar) start(_ string, size int64) io.WriteCloser {
	*b = bar{size: size}
	return b
}

// fetchWeights checks the file and what the progress bar saw of it.
func fetchWeights(t *testing.T) error {
	t.Helper()
	var b bar
	file, err := must(Open(t.Context(), "org/tiny", b.start)).Fetch(t.Context(), weightsFile)
	if err != nil {
		return err
	}
	if !bytes.Equal(must(os.ReadFile(file)), weights) {
		t.Error("the file is wrong")
	}
	if !bytes.Equal(b.Bytes(), weights) || b.size != int64(len(weights)) || !b.closed {
		t.Errorf("progress saw %d of %d bytes; closed: %v", b.Len(), b.size, b.closed)
	}
	return nil
}

func TestCacheLayoutAndSecondStart(t *testing.T) {
	h := newHub(t, serveWeights)
	repo := must(Open(t.Context(), "org/tiny", nil))
	if size := must(repo.Size(t.Context(), weightsFile)); size != int64(len(weights)) || h.downloads.Load() != 0 {
		t.Errorf("size %d, after %d downloads", size, h.downloads.Load())
	}
	start := func() {
		repo := must(Open(t.Context(), "org/tiny", nil))
		must(repo.Fetch(t.Context(), weightsFile))
		for _, file := range []string{"sub/absent", "unexplained"} {
			if _, err := repo.Fetch(t.Context(), file); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("%s: %v", file, err)
			}
		}
	}
	var group sync.WaitGroup
	for range 4 {
		group.Go(start)
	}
	group.Wait()
	before := h.requests.Load()
	if start(); h.requests.Load() != before || h.downloads.Load() != 1 {
		t.Errorf("%d requests on a second start; %d downloads", h.requests.Load()-before, h.downloads.Load())
	}
	root := filepath.Join(h.cache, "models--org--tiny")
	if repo.Identity() != "org/tiny@"+commit || repo.Dir() != filepath.Join(root, "snapshots", commit) ||
		string(must(os.ReadFile(filepath.Join(root, "refs/main")))) != commit ||
		must(os.Readlink(filepath.Join(repo.Dir(), weightsFile))) != "../../blobs/"+weightsSum ||
		!exists(filepath.Join(root, ".no_exist", commit, "sub/absent")) {
		t.Errorf("%s in %s does not have the standard layout", repo.Identity(), repo.Dir())
	}
	_, err := repo.Fetch(t.Context(), "../../refs/main")
	wantError(t, err, "outside")
}

func TestOpenErrors(t *testing.T) {
	h := newHub(t, serveWeights)
	must(Open(t.Context(), "org/renamed", nil))
	for name, want := range map[string]string{
		"org/typo":    "check the name",
		"org/gated":   "gated",
		"org/down":    "503",
		"org/unsafe":  "no usable hash",
		"./no/folder": "no such folder",
		"":            "no such folder",
		"hub.go":      "is a file",
	} {
		_, err := Open(t.Context(), name, nil)
		wantError(t, err, want)
	}
	if exists(filepath.Join(h.cache, "models--org--typo")) {
		t.Error("an unknown model left a folder in the cache")
	}

	t.Setenv("HF_HUB_OFFLINE", "Yes")
	before := h.requests.Load()
	_, err := Open(t.Context(), "org/tiny", nil)
	wantError(t, err, "HF_HUB_OFFLINE")
	_, err = must(Open(t.Context(), "org/renamed", nil)).Fetch(t.Context(), weightsFile)
	wantError(t, err, "HF_HUB_OFFLINE")
	if h.requests.Load() != before {
		t.Error("it used the network while offline")
	}
}

func TestCutOffDownloadsResume(t *testing.T) {
	h := newHub(t, func(w http.ResponseWriter, r *http.Request) { cutOff(w, r, 1000) })
	if err := fetchWeights(t); err != nil || h.downloads.Load() != 10 {
		t.Errorf("%v after %d requests", err, h.downloads.Load())
	}
}

func TestFailedDownloadIsResumedLater(t *testing.T) {
	for _, damage := range []bool{false, true} {
		var mended atomic.Bool
		h := newHub(t, func(w http.ResponseWriter, r *http.Request) {
			r.Header.Del("Range")
			if mended.Load() {
				serveWeights(w, r)
			} else {
				cutOff(w, r, 4000)
			}
		})
		wantError(t, fetchWeights(t), "cut off after 4000 bytes")
		mended.Store(true)
		if damage {
			partial := must(filepath.Glob(filepath.Join(h.cache, "*/blobs/*.incomplete")))[0]
			must(0, os.WriteFile(partial, []byte("rubbish"), 0o644))
		}
		if err := fetchWeights(t); err != nil {
			t.Error(err)
		}
	}
}

func TestStallTimesOut(t *testing.T) {
	newHub(t, func(w http.ResponseWriter, r *http.Request) {
		cutOff(w, r, 0)
		<-r.Context().Done()
	})
	repo := must(Open(t.Context(), "org/tiny", nil))
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := repo.Fetch(ctx, weightsFile); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("after cancelling: %v", err)
	}
	t.Setenv("HF_HUB_DOWNLOAD_TIMEOUT", "0.05")
	wantError(t, fetchWeights(t), "sent nothing")
}

func TestWrongContentIsNotKept(t *testing.T) {
	for _, body := range [][]byte{make([]byte, len(weights)), bytes.Repeat(weights, 2)} {
		h := newHub(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) })
		wantError(t, fetchWeights(t), "expected hash")
		if left := must(filepath.Glob(filepath.Join(h.cache, "*/blobs", weightsSum+"*"))); len(left) > 0 {
			t.Errorf("left %v", left)
		}
	}
}

func TestDownload(t *testing.T) {
	h := newHub(t, func(w http.ResponseWriter, r *http.Request) { cutOff(w, r, 6000) })
	dest := filepath.Join(t.TempDir(), "new", "data")
	wantError(t, Download(t.Context(), h.storage, "abc", dest, nil), "not a SHA-256")
	wantError(t, Download(t.Context(), h.storage, strings.Repeat("0", 64), dest, nil), "expected hash")
	if exists(dest) {
		t.Error("a wrong file was kept")
	}
	must(0, os.WriteFile(dest, []byte("damaged"), 0o644))
	for _, want := range []int32{2, 0} {
		h.downloads.Store(0)
		must(0, Download(t.Context(), h.storage, weightsSum, dest, nil))
		if !bytes.Equal(must(os.ReadFile(dest)), weights) || h.downloads.Load() != want {
			t.Errorf("wrong file, or %d requests instead of %d", h.downloads.Load(), want)
		}
	}
}

func TestFolderIdentity(t *testing.T) {
	newHub(t, serveWeights)
	dir := t.TempDir()
	after := func(file, text string) string {
		file = filepath.Join(dir, file)
		must(0, os.WriteFile(file, []byte(text), 0o644))
		must(0, os.Chtimes(file, time.Unix(1, 0), time.Unix(1, 0)))
		return must(Open(t.Context(), dir, nil)).Identity()
	}
	first := after(weightsFile, "aaaa")
	if after("notes.txt", "x") != first || after(weightsFile, "aaab") == first {
		t.Error("the identity does not follow the weights")
	}
	if _, err := must(Open(t.Context(), dir, nil)).Fetch(t.Context(), "absent"); !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
}

func TestDefaultSettings(t *testing.T) {
	for _, name := range []string{"HF_ENDPOINT", "HF_HOME", "HF_HUB_CACHE", "HF_TOKEN", "HF_TOKEN_PATH", "HF_HUB_OFFLINE", "XDG_CACHE_HOME"} {
		t.Setenv(name, "")
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	must(0, writeFile(home+"/.cache/huggingface/token", "saved\n"))
	want := settings{"https://huggingface.co", home + "/.cache/huggingface/hub", "saved", false}
	if got := must(readSettings()); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
