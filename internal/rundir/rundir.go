// Package rundir is the folder that a run writes: who may use it, and how its
// files survive a kill. Files are replaced whole or appended to, and only their
// owner can read them.
package rundir

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// The names in a run folder.
const (
	Config          = "config.json"
	Metrics         = "metrics.jsonl"
	Episodes        = "episodes.jsonl"
	Checkpoint      = "checkpoint.msgpack"
	SpareCheckpoint = "checkpoint-copy.msgpack"
	Adapter         = "adapter"
	WarmStart       = "warm-start"
	lock            = ".lock"
)

// ConfigVersion is the version of [Config], which maps flag names to their values and so is also a --config file.
const ConfigVersion = 1

// unfinished matches the name that renameio gives one of our files until it is complete.
var unfinished = regexp.MustCompile(`^\.[\w-]+\.(jsonl?|md|msgpack|safetensors|yaml)\d{12,}$`)

// Dir is a run folder that this process has to itself until Close.
type Dir struct {
	path string
	lock *flock.Flock
}

// ErrNotEmpty is why [CheckUnused] refuses a folder.
var ErrNotEmpty = errors.New("not empty")

// CheckUnused fails if a new run at path would overwrite something.
func CheckUnused(path string) error {
	entries, err := os.ReadDir(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for _, e := range entries {
		if e.Name() != lock && !unfinished.MatchString(e.Name()) {
			return fmt.Errorf("%s is %w: continue its run with --resume, or choose another --out", path, ErrNotEmpty)
		}
	}
	return err
}

// Create starts a run in a new or empty folder.
func Create(path string) (*Dir, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	d, err := Open(path)
	if err != nil {
		return nil, err
	}
	if err := CheckUnused(path); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// ErrInUse is why [Open] refuses a folder.
var ErrInUse = errors.New("in use by another run")

// Open takes over an existing folder.
func Open(path string) (*Dir, error) {
	d := &Dir{path, flock.New(filepath.Join(path, lock))}
	if locked, err := d.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("%s is %w", path, ErrInUse)
	}
	for _, folder := range []string{path, d.Path(Adapter), d.Path(WarmStart)} {
		sweep(folder)
	}
	return d, nil
}

// sweep removes the files that a killed run was writing. One that stays only takes up space.
func sweep(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, e := range entries {
		if unfinished.MatchString(e.Name()) {
			_ = os.Remove(filepath.Join(folder, e.Name()))
		}
	}
}

// Close lets others use the folder.
func (d *Dir) Close() error { return d.lock.Close() }

// Path returns the path of a name in the folder.
func (d *Dir) Path(name string) string { return filepath.Join(d.path, name) }

// Write replaces a file, so that a reader sees all of the old one or all of the new.
func Write(path string, data []byte) error {
	return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// WriteStream is Write for content that need not fit in memory.
func WriteStream(path string, write func(io.Writer) error) error {
	f, err := renameio.NewPendingFile(path, renameio.WithPermissions(0o600), renameio.WithTempDir(filepath.Dir(path)))
	if err != nil {
		return err
	}
	defer f.Cleanup() //nolint:errcheck // it only removes what a failure left
	buffer := bufio.NewWriter(f)
	if err := cmp.Or(write(buffer), buffer.Flush()); err != nil {
		return err
	}
	return f.CloseAtomicallyReplace()
}

// NewEncoder writes lines of JSON in which < and > stay readable.
func NewEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// WriteJSON is Write for a value.
func WriteJSON(path string, v any) error {
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	return Write(path, append(data, '\n'))
}

// AppendLines writes a line of JSON for each value at offset size of a log, and returns
// the new size. Whatever lay beyond size, left by a run that was killed before its
// checkpoint, is dropped.
func AppendLines[T any](path string, size int64, values ...T) (_ int64, err error) {
	var lines bytes.Buffer
	encoder := NewEncoder(&lines)
	for _, v := range values {
		if err := encoder.Encode(v); err != nil {
			return 0, err
		}
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	size = min(size, info.Size()) // someone may have cleared the log to save space
	if err := f.Truncate(size); err != nil {
		return 0, err
	}
	n, err := lines.WriteTo(f)
	return size + n, errors.Join(err, f.Sync())
}

// CheckVersion fails unless this program reads a stored format's version.
func CheckVersion(got, newest int) error {
	if got < 1 || got > newest {
		return fmt.Errorf("its format is version %d, and this canvas reads up to version %d", got, newest)
	}
	return nil
}
