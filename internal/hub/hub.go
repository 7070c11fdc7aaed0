// Package hub finds a model's files, in a folder or on the Hugging Face Hub, and
// downloads data sets.
//
// Downloads go to the standard Hugging Face cache, which huggingface_hub reads
// and writes too. A cached model stays at its commit and opens without the
// network, so a resumed run sees the weights that it started with.
package hub

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Progress is called once for each download, with the file's name and its size
// (-1 if unknown). The file's bytes are written to the result, which is closed
// when the download ends, well or badly. A nil Progress shows nothing.
type Progress func(name string, size int64) io.WriteCloser

// Repo is a model's files. It is safe for concurrent use.
type Repo struct {
	dir      string
	identity string
	remote   *remote // nil for a folder
}

var modelName = regexp.MustCompile(`^(\w[\w.-]*/)?\w[\w.-]*$`)

// Open opens the folder of that name if there is one, and otherwise the model on
// the Hub. It downloads no more than config.json.
func Open(ctx context.Context, nameOrFolder string, progress Progress) (*Repo, error) {
	switch info, err := os.Stat(nameOrFolder); {
	case err == nil && info.IsDir():
		return openFolder(nameOrFolder)
	case err == nil:
		return nil, fmt.Errorf("model %q is a file; name the folder that holds config.json", nameOrFolder)
	case !errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("model folder: %w", err)
	case !modelName.MatchString(nameOrFolder) || strings.Contains(nameOrFolder, "--"):
		return nil, fmt.Errorf("model %q: there is no such folder, and it is not a Hugging Face name (ORG/NAME)", nameOrFolder)
	}
	r, err := openRemote(ctx, nameOrFolder, progress)
	if err != nil {
		return nil, fmt.Errorf("model %q is not a folder, and %w", nameOrFolder, err)
	}
	return &Repo{dir: r.snapshot(""), identity: r.name + "@" + r.commit, remote: r}, nil
}

// modelFileTypes are the endings of the files that decide a model's output.
var modelFileTypes = []string{".safetensors", ".json", ".jinja"}

func openFolder(name string) (*Repo, error) {
	dir, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("model folder: %w", err)
	}
	sum := sha256.New()
	for _, entry := range entries {
		if slices.Contains(modelFileTypes, filepath.Ext(entry.Name())) {
			if err := fingerprint(sum, filepath.Join(dir, entry.Name())); err != nil {
				return nil, fmt.Errorf("model folder: %w", err)
			}
		}
	}
	return &Repo{dir: dir, identity: fmt.Sprintf("%s@%.12x", filepath.Base(dir), sum.Sum(nil))}, nil
}

// fingerprint writes a file's name, size, time and samples of its content. The
// samples tell apart checkpoints whose times an archive has made equal.
func fingerprint(w io.Writer, path string) error {
	const samples, sampleSize = 16, 4096
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || info.IsDir() {
		return err
	}
	fmt.Fprintf(w, "%q %d %d\n", info.Name(), info.Size(), info.ModTime().UnixNano())
	for at := int64(0); at < info.Size(); at += max(sampleSize, info.Size()/samples) {
		if _, err := io.Copy(w, io.NewSectionReader(f, at, sampleSize)); err != nil {
			return err
		}
	}
	return nil
}

// Dir is the folder, or the snapshot in the cache, where fetched files are.
func (r *Repo) Dir() string { return r.dir }

// Identity is NAME@COMMIT for a model on the Hub. For a folder it changes when the
// weights, configuration or tokenizer do.
func (r *Repo) Identity() string { return r.identity }

// Size returns a file's size without downloading it. Errors are as for Fetch.
func (r *Repo) Size(ctx context.Context, file string) (int64, error) {
	info, err := r.stat(file)
	if err == nil {
		return info.Size(), nil
	}
	if r.remote == nil || !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	meta, err := r.remote.lookUp(ctx, file)
	if err != nil {
		return 0, fmt.Errorf("%s of %s: %w", file, r.remote.name, err)
	}
	return meta.size, nil
}

// Fetch returns a file's path, downloading it first if need be. The error is
// [fs.ErrNotExist] if the model lacks the file or, offline, the cache does.
func (r *Repo) Fetch(ctx context.Context, file string) (path string, err error) {
	if _, err = r.stat(file); r.remote != nil && errors.Is(err, fs.ErrNotExist) {
		if err = r.remote.fetch(ctx, file); err != nil {
			err = fmt.Errorf("%s of %s: %w", file, r.remote.name, err)
		}
	}
	if err != nil {
		return "", err
	}
	return filepath.Join(r.dir, file), nil
}

func (r *Repo) stat(file string) (fs.FileInfo, error) {
	if !filepath.IsLocal(file) { // the names of shards come from the model's index
		return nil, fmt.Errorf("file name %q leads outside the model's folder", file)
	}
	return os.Stat(filepath.Join(r.dir, file))
}

// settings are what huggingface_hub's environment variables say.
type settings struct {
	endpoint, cache, token string
	offline                bool
}

func readSettings() (settings, error) {
	user, noHome := os.UserHomeDir()
	path := func(variable, fallback string) string {
		p := cmp.Or(os.Getenv(variable), fallback)
		if rest, ok := strings.CutPrefix(p, "~/"); ok && noHome == nil {
			return filepath.Join(user, rest)
		}
		return p
	}
	home := path("HF_HOME", filepath.Join(path("XDG_CACHE_HOME", "~/.cache"), "huggingface"))
	cache := path("HF_HUB_CACHE", filepath.Join(home, "hub"))
	if noHome != nil && strings.HasPrefix(cache, "~/") {
		return settings{}, fmt.Errorf("there is nowhere to download it (%w): set HF_HOME", noHome)
	}
	cache, err := filepath.Abs(cache)
	saved, _ := os.ReadFile(path("HF_TOKEN_PATH", filepath.Join(home, "token"))) // public models need none
	return settings{
		endpoint: strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"),
		cache:    cache,
		token:    strings.TrimSpace(cmp.Or(os.Getenv("HF_TOKEN"), string(saved))),
		offline:  slices.Contains([]string{"1", "on", "yes", "true"}, strings.ToLower(os.Getenv("HF_HUB_OFFLINE"))),
	}, err
}
