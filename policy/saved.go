package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"flowcanvas/canvas"
	"flowcanvas/executor"
	"flowcanvas/guide"
	"flowcanvas/internal/lm"
	"flowcanvas/internal/rundir"
	"flowcanvas/operators"
	"flowcanvas/reward"
)

const (
	cardFile    = "designer.json"
	cardVersion = 1
)

// Card is what a trained designer needs, beside its adapter, to act as it did in
// training. The rules, turn limit and operators shape its observations and legal actions.
type Card struct {
	Version int `json:"version"`
	Style
	Precision  lm.Precision  `json:"precision"`
	Rules      reward.Rules  `json:"rules"`
	MaxTurns   int           `json:"max_turns"`
	NoFeedback bool          `json:"no_feedback,omitempty"`
	Operators  operators.Set `json:"operators,omitzero"`
}

// Current returns the card with the version that this program writes.
func (c Card) Current() Card {
	c.Version = cardVersion
	return c
}

// Save writes a PEFT folder, with the card as one more file.
func Save(dir string, adapter *lm.Adapter, card Card) error {
	if err := adapter.Save(dir); err != nil {
		return err
	}
	return rundir.WriteJSON(filepath.Join(dir, cardFile), card.Current())
}

// Saved is a policy on disk.
type Saved struct {
	Kind    Kind
	Adapter string // the PEFT folder, if it has one
	Base    string // its model, if it has one; see [Manifest.Model]
	Card

	// The rest is set only for the policy of a search, from its [Manifest] and files.
	Dir, ID    string
	Executors  []string
	Graph      canvas.Graph // of a workflow
	Controller Controller   // of a selector
	Guide      guide.Head   // of a guided designer
	GuideGraph *guide.Graph // nil for the control
}

// Local reports whether the policy has a model that runs in this process.
func (s Saved) Local() bool { return s.Base != "" && !executor.IsRemote(s.Base) }

// Calls lists the executors that the policy itself calls.
func (s Saved) Calls() []string {
	if executor.IsRemote(s.Base) {
		return append([]string{s.Base}, s.Executors...)
	}
	return s.Executors
}

// Find reads the policy in a search's folder, a run folder or a PEFT folder. An adapter
// trained elsewhere has no card, and gets the fallback.
func Find(dir string, fallback Card) (Saved, error) {
	if _, err := os.Stat(filepath.Join(dir, ManifestFile)); err == nil {
		return findSearched(dir)
	}
	s := Saved{Kind: DesignerKind, Adapter: dir, Card: fallback}
	if _, err := os.Stat(filepath.Join(dir, lm.AdapterConfigFile)); err != nil {
		s.Adapter = filepath.Join(dir, rundir.Adapter)
	}
	var err error
	if s.Base, err = lm.AdapterBase(s.Adapter); errors.Is(err, fs.ErrNotExist) {
		return s, fmt.Errorf("%s holds no designer or other policy: it should be the --out of train or optimize, or a PEFT adapter folder", dir)
	} else if err != nil {
		return s, err
	}
	path := filepath.Join(s.Adapter, cardFile)
	s.Operators = operators.Set{} // a card without any was trained on the built-in ones
	if err := rundir.ReadJSON(path, &s.Card, &s.Version, cardVersion); errors.Is(err, fs.ErrNotExist) {
		s.Card = fallback
	} else if err != nil {
		return s, err
	} else if err := s.Validate(); err != nil {
		return s, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}
