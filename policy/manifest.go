package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"flowcanvas/canvas"
	"flowcanvas/internal/lm"
	"flowcanvas/internal/rundir"
)

// The files of a policy that a search leaves.
const (
	ManifestFile = "policy.json"
	WorkflowFile = "workflow.yaml"
)

const manifestVersion = 1

// Kind says what a saved policy is.
type Kind string

// The kinds of saved policy.
const (
	DesignerKind Kind = "designer" // a model builds a workflow for each task
	WorkflowKind Kind = "workflow" // one for all tasks, in [WorkflowFile]
	SelectorKind Kind = "selector" // a [Controller] picks one for each task
	GuidedKind   Kind = "guided"   // a designer with a procedural graph
)

// Manifest says which policy a search's folder holds. It is written after that policy's own files.
type Manifest struct {
	Version int    `json:"version"`
	Kind    Kind   `json:"kind"`
	ID      string `json:"id"` // changes when the policy does
	// Model is its designer or embedder: a Hugging Face name or folder, or a remote executor.
	Model     string   `json:"model,omitempty"`
	Executors []string `json:"executors,omitempty"` // any others that it calls, its operators' aside
	Card      Card     `json:"card"`
}

// Write makes the policy the folder's own, and removes a workflow that it replaces.
func (m Manifest) Write(dir string) error {
	m.Version, m.Card = manifestVersion, m.Card.Current()
	if err := rundir.WriteJSON(filepath.Join(dir, ManifestFile), m); err != nil || m.Kind == WorkflowKind {
		return err
	}
	if err := os.Remove(filepath.Join(dir, WorkflowFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// SaveWorkflow writes the file of a fixed workflow.
func SaveWorkflow(dir string, file canvas.File) (Manifest, error) {
	data, err := file.YAML()
	if err == nil {
		err = rundir.Write(filepath.Join(dir, WorkflowFile), data)
	}
	return Manifest{Kind: WorkflowKind}, err
}

// findSearched reads the policy in a folder that has a manifest.
func findSearched(dir string) (s Saved, err error) {
	var m Manifest
	if err := rundir.ReadJSON(filepath.Join(dir, ManifestFile), &m, &m.Version, manifestVersion); err != nil {
		return s, err
	}
	s = Saved{Kind: m.Kind, Dir: dir, ID: m.ID, Base: m.Model, Executors: m.Executors, Card: m.Card}
	if _, err := os.Stat(filepath.Join(dir, rundir.Adapter, lm.AdapterConfigFile)); err == nil || m.Kind == DesignerKind {
		s.Adapter = filepath.Join(dir, rundir.Adapter)
	}
	library, err := s.Operators.Library(canvas.ValidName)
	if err = errors.Join(err, rundir.CheckVersion(s.Version, cardVersion), s.Validate()); err != nil {
		return s, fmt.Errorf("%s: %w", filepath.Join(dir, ManifestFile), err)
	}
	switch m.Kind {
	case WorkflowKind:
		var file canvas.File
		file, err = canvas.ReadFile(filepath.Join(dir, WorkflowFile), library)
		s.Graph = file.Graph
	case SelectorKind:
		s.Controller, err = readController(dir)
	case GuidedKind:
		err = s.readGuide()
	}
	return s, err
}
