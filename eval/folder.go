package eval

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"flowcanvas/datasets"
	"flowcanvas/internal/rundir"
)

// The files of an evaluation's folder.
const (
	ManifestFile = "evaluation.json" // what is being evaluated, and the version of all these files
	TasksFile    = "tasks.jsonl"     // a [TaskLine] for each task
	TracesFile   = "traces.jsonl"    // a [Trace] for each episode
	ReportFile   = "report.json"     // the [Report], once there is one
	MarkdownFile = "report.md"
)

const (
	formatVersion   = 1
	checkpointEvery = 5 * time.Second
)

// TaskLine is the public half of a task.
type TaskLine struct {
	Set string `json:"set"`
	datasets.Task
}

// Effort is what running an evaluation took, with the cache as it was, over all its resumes.
type Effort struct {
	Paid    int64   `json:"executor_tokens_paid"`
	Seconds float64 `json:"wall_seconds"`
}

type manifest struct {
	Version  int                        `json:"version"`
	Identity map[string]json.RawMessage `json:"identity"`
	WorkDir  string                     `json:"work_dir,omitempty"` // what the paths in its settings are relative to
	Effort
}

// Folder holds one evaluation. Each episode is appended as it ends, so that the
// evaluation can go on after a kill. The nil Folder keeps nothing.
type Folder struct {
	dir    *rundir.Dir
	before Effort // of earlier runs

	mu       sync.Mutex
	manifest manifest
	saved    time.Time
	traces   *os.File
	size     int64
}

// span is where a line of the traces lies.
type span struct{ offset, length int64 }

// CheckFolder fails if path holds anything but an evaluation.
func CheckFolder(path string) error {
	if _, err := os.Stat(filepath.Join(path, ManifestFile)); err == nil {
		return nil
	}
	err := rundir.CheckUnused(path)
	if errors.Is(err, rundir.ErrNotEmpty) {
		return fmt.Errorf("%s is not empty, and holds no evaluation: choose another --out", path)
	}
	return err
}

// WorkDir returns the directory that the evaluation in a folder was last run from.
func WorkDir(path string) (string, error) {
	var m manifest
	err := rundir.ReadJSON(filepath.Join(path, ManifestFile), &m, &m.Version, formatVersion)
	return m.WorkDir, err
}

// OpenFolder starts a folder for the plan, or takes over the one that the same plan
// began. It never changes a folder that holds anything else.
func OpenFolder(path string, p Plan) (_ *Folder, err error) {
	if err := CheckFolder(path); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	f := &Folder{manifest: manifest{Version: formatVersion}}
	f.manifest.WorkDir, _ = os.Getwd() // without one, only absolute paths can have worked
	if f.manifest.Identity, err = p.identity(); err != nil {
		return nil, err
	}
	if f.dir, err = rundir.Open(path); err != nil {
		return nil, err
	}
	if err = f.claim(); err == nil {
		err = f.writeTasks(p.Sets)
	}
	if err == nil {
		f.traces, err = os.OpenFile(f.dir.Path(TracesFile), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), f.dir.Close())
	}
	return f, nil
}

// Close lets others use the folder.
func (f *Folder) Close() error { return errors.Join(f.traces.Close(), f.dir.Close()) }

// claim writes the manifest, or checks that the one there is this evaluation's.
func (f *Folder) claim() error {
	var found manifest
	if err := rundir.ReadJSON(f.dir.Path(ManifestFile), &found, &found.Version, formatVersion); errors.Is(err, fs.ErrNotExist) {
		return rundir.WriteJSON(f.dir.Path(ManifestFile), f.manifest)
	} else if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(f.manifest.Identity)) {
		var stored bytes.Buffer
		if json.Compact(&stored, found.Identity[name]) != nil || !bytes.Equal(stored.Bytes(), f.manifest.Identity[name]) {
			return fmt.Errorf("it holds another evaluation, which differs in its %s: choose another --out", name)
		}
	}
	f.before = found.Effort
	return nil
}

func (f *Folder) writeTasks(sets []datasets.Set) error {
	return rundir.WriteStream(f.dir.Path(TasksFile), func(w io.Writer) error {
		lines := rundir.NewEncoder(w)
		for _, set := range sets {
			for _, task := range set.Tasks {
				if err := lines.Encode(TaskLine{setName(set), task}); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// replay hands over each trace written so far. It skips a line that a crash damaged,
// whose episode is then played again, and drops an unfinished one at the end.
func (f *Folder) replay(each func(Trace, span)) error {
	if f == nil {
		return nil
	}
	f.size = 0
	lines := bufio.NewReader(io.NewSectionReader(f.traces, 0, 1<<62))
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return f.traces.Truncate(f.size)
		} else if err != nil {
			return err
		}
		var trace Trace
		if json.Unmarshal(line, &trace) == nil {
			each(trace, span{f.size, int64(len(line))})
		}
		f.size += int64(len(line))
	}
}

func (f *Folder) add(trace Trace, effort Effort) (span, error) {
	if f == nil {
		return span{}, nil
	}
	var line bytes.Buffer
	if err := rundir.NewEncoder(&line).Encode(trace); err != nil {
		return span{}, err
	}
	f.mu.Lock()
	n, err := line.WriteTo(f.traces)
	at, due := span{f.size, n}, time.Since(f.saved) > checkpointEvery
	f.size += n
	f.mu.Unlock()
	if err == nil && due {
		err = f.checkpoint(effort)
	}
	return at, err
}

// checkpoint puts the traces and the effort so far on the disk.
func (f *Folder) checkpoint(effort Effort) error {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.manifest.Effort, f.saved = effort, time.Now()
	return errors.Join(f.traces.Sync(), rundir.WriteJSON(f.dir.Path(ManifestFile), f.manifest))
}

// finish writes the reports, and rewrites the traces in order, without those that were replaced.
func (f *Folder) finish(kept iter.Seq[span], report Report) error {
	if f == nil {
		return nil
	}
	return errors.Join(
		rundir.WriteJSON(f.dir.Path(ReportFile), report),
		rundir.WriteStream(f.dir.Path(MarkdownFile), report.WriteMarkdown),
		rundir.WriteStream(f.dir.Path(TracesFile), func(w io.Writer) error {
			for at := range kept {
				if _, err := io.Copy(w, io.NewSectionReader(f.traces, at.offset, at.length)); err != nil {
					return err
				}
			}
			return nil
		}))
}

// ReadReport returns the report of the finished evaluation in a folder.
func ReadReport(dir string) (report Report, err error) {
	err = rundir.ReadJSON(filepath.Join(dir, ReportFile), &report, &report.Version, formatVersion)
	return report, err
}
