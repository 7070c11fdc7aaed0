package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"flowcanvas/canvas"
	"flowcanvas/env"
	"flowcanvas/export"
	"flowcanvas/internal/lm"
	"flowcanvas/internal/rundir"
	"flowcanvas/policy"
)

// chats exports a run's best episodes. It loads no model.
func (e *exporting) chats(c *cli.Context) error {
	saved, err := policy.Find(e.policy, e.card)
	if err != nil {
		return err
	} else if saved.Kind == policy.WorkflowKind || saved.Kind == policy.SelectorKind {
		return fmt.Errorf("%s has no designer's turns to make chats of: its policy is a %s", e.policy, saved.Kind)
	}
	library, err := saved.Operators.Library(canvas.ValidName)
	if err != nil {
		return err
	}
	dry, err := env.New(env.Config{Engine: canvas.Engine{Library: library}, Rules: saved.Rules})
	if err != nil {
		return err
	}
	episodes, err := os.Open(filepath.Join(e.policy, rundir.Episodes))
	if err != nil {
		return fmt.Errorf("--format sft needs the folder of a training run: %w", err)
	}
	defer episodes.Close()
	chats, read, err := export.BestChats(c.Context, episodes, export.ChatOptions{MinScore: e.minScore, System: dry.Instructions(), OneTurn: saved.OneTurn})
	if err != nil {
		return fmt.Errorf("%s: %w", episodes.Name(), err)
	} else if len(chats) == 0 {
		return fmt.Errorf("none of the %d episodes of %s finished, passed the gate and scored %v or more; train longer, or lower --min-score", read, e.policy, e.minScore)
	}
	if e.limit > 0 {
		chats = chats[:min(e.limit, len(chats))]
	}
	var text strings.Builder
	lines := rundir.NewEncoder(&text)
	for _, chat := range chats {
		if err := lines.Encode(chat); err != nil {
			return err
		}
	}
	sayf("kept %d of %d episodes, each the best of its task", len(chats), read)
	return e.deliver(text.String(), map[string]any{"chats": len(chats), "episodes": read})
}

// merged exports the designer as a model of its own. The folder appears whole or not at all.
func (e *exporting) merged(c *cli.Context) error {
	saved, err := policy.Find(e.policy, e.card)
	if err != nil {
		return err
	} else if saved.Adapter == "" {
		return fmt.Errorf("%s holds no adapter to merge: its policy is a %s", e.policy, saved.Kind)
	}
	replace(c, "designer", &saved.Base, e.designer)
	model, err := lm.Load(c.Context, saved.Base, lm.Options{Precision: lm.BF16, Progress: downloadProgress})
	if err != nil {
		return err
	}
	adapter, err := model.LoadAdapter(saved.Adapter)
	if err != nil {
		return err
	}
	out := absolute(e.out)
	if err := os.MkdirAll(filepath.Dir(out), 0o700); err != nil {
		return err
	}
	partial, err := os.MkdirTemp(filepath.Dir(out), filepath.Base(out)+".partial")
	if err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	if err := adapter.SaveMerged(c.Context, partial); err != nil {
		return err
	}
	if err := syscall.Rename(partial, out); err != nil { // it replaces an empty folder, and nothing else
		return fmt.Errorf("%s: %w", e.out, err)
	}
	return e.conclude("", map[string]any{"base": saved.Base})
}
