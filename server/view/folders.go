package view

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"flowcanvas/eval"
	"flowcanvas/guide"
	"flowcanvas/internal/rundir"
	"flowcanvas/optimize"
)

// Kind says which command wrote a folder.
type Kind string

// The kinds of folder.
const (
	Training   Kind = "training"
	Search     Kind = "search"
	Evaluation Kind = "evaluation"
)

// Folder is one command's output.
type Folder struct {
	Path    string `json:"path"`
	Name    string `json:"name"` // the last part of the path, if no other folder's is the same
	Kind    Kind   `json:"kind"`
	Stamp   string `json:"stamp"`             // changes whenever there is something new to show
	Problem string `json:"problem,omitempty"` // why it cannot be shown
}

// layout is how to know a kind of folder.
type layout struct {
	kind     Kind
	manifest string   // the file that holds its version
	key      string   // what only this kind's manifest has
	logs     []string // what changes as it runs; the first two tell its kind if the manifest cannot
}

var layouts = []layout{
	{Evaluation, eval.ManifestFile, "identity", []string{eval.TracesFile, eval.TasksFile, eval.ReportFile}},
	{Search, rundir.Config, "validation-tasks", []string{optimize.LogFile, rundir.Episodes, optimize.ResultFile, guide.HistoryFile}},
	{Training, rundir.Config, "warm-steps", []string{rundir.Metrics, rundir.Episodes}},
}

// Folders lists what [Find] finds at each of the paths.
func (v *Viewer) Folders() []Folder {
	all, names, seen := []Folder{}, map[string]int{}, map[string]bool{}
	for _, path := range v.Paths {
		found, _ := Find(path) // it may be made later
		for _, f := range found {
			if absolute, _ := filepath.Abs(f.Path); !seen[absolute] {
				f.Name, seen[absolute] = filepath.Base(absolute), true
				all = append(all, f)
				names[f.Name]++
			}
		}
	}
	for i, f := range all {
		if names[f.Name] > 1 {
			all[i].Name = f.Path
		}
	}
	return all
}

// Find returns the folder at path or, failing that, those directly inside it, newest name first.
func Find(path string) (found []Folder, _ error) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	if f, ok := recognise(filepath.Clean(path)); ok {
		return []Folder{f}, nil
	}
	for _, entry := range slices.Backward(entries) {
		if entry.Type().IsRegular() {
			continue
		}
		if f, ok := recognise(filepath.Join(path, entry.Name())); ok {
			found = append(found, f)
		}
	}
	return found, nil
}

func recognise(path string) (Folder, bool) {
	for _, l := range layouts {
		f := Folder{Path: path, Kind: l.kind}
		manifest, err := f.readJSON(l.manifest)
		if f.lacks(l.logs[:2]) && !gjson.GetBytes(manifest, l.key).Exists() {
			continue
		} else if err != nil {
			f.Problem = err.Error()
		}
		for _, name := range append([]string{l.manifest}, l.logs...) {
			if info, err := os.Stat(f.file(name)); err == nil {
				f.Stamp += fmt.Sprintf("%x.%x ", info.Size(), info.ModTime().UnixNano())
			}
		}
		return f, true
	}
	return Folder{}, false
}

func (f Folder) file(name string) string { return filepath.Join(f.Path, name) }

// lacks reports whether any of the files is missing.
func (f Folder) lacks(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Stat(f.file(name))
		return err != nil
	})
}

// readJSON returns a file's content, and an error unless it is an object of a known version.
func (f Folder) readJSON(name string) (json.RawMessage, error) {
	data, err := os.ReadFile(f.file(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is missing", f.file(name))
	} else if err != nil {
		return nil, err
	}
	var head struct{ Version int }
	if err := json.Unmarshal(data, &head); err != nil {
		return data, fmt.Errorf("%s is damaged: %w", f.file(name), err)
	}
	if err := rundir.CheckVersion(head.Version, readsVersion); err != nil {
		return data, fmt.Errorf("%s: %w", f.file(name), err)
	}
	return data, nil
}
