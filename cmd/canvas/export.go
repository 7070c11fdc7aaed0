package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"flowcanvas/actions"
	"flowcanvas/canvas"
	"flowcanvas/export"
	"flowcanvas/operators"
)

// exportFormats are the values of --format. The first four describe a workflow.
var exportFormats = []string{"yaml", "json", "mermaid", "dot", "sft", "hf", "schema"}

// exporting is the state of canvas export.
type exporting struct {
	*options
	format, out      string
	workflow, policy string
	candidates       int
	minScore         float64
}

func exportCommand() *cli.Command {
	e := &exporting{options: newOptions(), candidates: 8, minScore: 1}
	return &cli.Command{
		Name:  "export",
		Usage: "write a workflow, a designer or its best episodes for use elsewhere",
		Description: `canvas export --workflow "Custom -> Verify ? Revise" --format yaml
canvas export --workflow workflow.yaml --format mermaid
canvas export --policy runs/mine --data starter --format yaml --out best.yaml
canvas export --policy runs/mine --format sft --out chats.jsonl
canvas export --policy runs/mine --format hf --out merged`,
		HideHelpCommand: true,
		OnUsageError:    onUsageError,
		Flags: slices.Concat([]cli.Flag{
			stringFlag(general, &e.format, "format", "yaml, json, mermaid or dot for a workflow; sft for the best episodes as chats; hf for the merged designer; schema for that of workflow files"),
			stringFlag(general, &e.workflow, "workflow", "a workflow's `DSL`, or its YAML or JSON file"),
			stringFlag(general, &e.policy, "policy", "the `DIR` of a run or a search; as a workflow, a designer is its best fixed one on the validation tasks of --data (100 of each, unless --limit is given)"),
			stringFlag(general, &e.out, "out", "a new `FILE`, or folder for hf (default: standard output)"),
			intFlag(general, &e.candidates, "candidates", "try the `N` workflows that the designer builds most often"),
			floatFlag(general, &e.minScore, "min-score", "the least that an episode's answer may score, for sft"),
		}, e.flags()),
		Before: e.configure,
		Action: e.run,
	}
}

func (e *exporting) configure(c *cli.Context) error {
	if err := e.resolve(c); err != nil {
		return err
	}
	ofWorkflow := slices.Contains(exportFormats[:4], e.format)
	switch {
	case e.format == "":
		return usagef("export needs --format, one of %s", strings.Join(exportFormats, ", "))
	case !slices.Contains(exportFormats, e.format):
		return usagef("%s", actions.Unknown("format", e.format, exportFormats))
	case ofWorkflow && (e.workflow == "") == (e.policy == ""):
		return usagef("--format %s needs either --workflow or --policy", e.format)
	case !ofWorkflow && e.format != "schema" && (e.policy == "" || e.workflow != ""):
		return usagef("--format %s needs --policy, and takes no --workflow", e.format)
	case c.IsSet("data") && (!ofWorkflow || e.policy == ""):
		return usagef("--data is for choosing a --policy's best workflow")
	case e.format == "hf" && e.out == "":
		return usagef("--format hf needs --out, a new folder")
	case e.candidates < 1:
		return usagef("candidates must be at least 1")
	case !(e.minScore >= 0 && e.minScore <= 1):
		return usagef("min-score must be from 0 to 1")
	case e.out != "":
		return checkNew(e.out, e.format == "hf")
	}
	return nil
}

func (e *exporting) run(c *cli.Context) error {
	if e.format == "schema" {
		return e.deliver(canvas.Schema, nil)
	}
	if e.workflow != "" {
		file, err := findWorkflow(e.workflow, e.library)
		if err != nil {
			return usagef("--workflow %w", err)
		}
		whole := canvas.NewFile(file.Graph, slices.Concat(e.card.Operators.Defined, file.Operators))
		whole.Description = file.Description
		return e.deliverWorkflow(whole, nil)
	}
	switch e.format {
	case "sft":
		return e.chats(c)
	case "hf":
		return e.merged(c)
	}
	return e.bestWorkflow(c)
}

func (e *exporting) deliverWorkflow(file canvas.File, facts map[string]any) (err error) {
	var data []byte
	switch library := file.Library(operators.Builtin()); e.format {
	case "yaml":
		data, err = file.YAML()
	case "json":
		data, err = file.JSON()
	case "mermaid":
		data = []byte(export.Mermaid(file.Graph, library))
	default:
		data = []byte(export.Dot(file.Graph, library))
	}
	if err != nil {
		return err
	}
	return e.deliver(string(data), facts)
}

// deliver writes text to --out or else to standard output, where --json puts it among the facts.
func (e *exporting) deliver(text string, facts map[string]any) error {
	if e.out != "" {
		if err := writeNew(e.out, text); err != nil {
			return err
		}
	} else if !e.json {
		_, err := io.WriteString(os.Stdout, text)
		return err
	}
	return e.conclude(text, facts)
}

// conclude says where the result is.
func (e *exporting) conclude(text string, facts map[string]any) error {
	if !e.json {
		_, err := fmt.Println("Wrote", e.out)
		return err
	}
	if facts == nil {
		facts = map[string]any{}
	}
	if facts["format"] = e.format; e.out == "" {
		facts["text"] = text
	} else {
		facts["out"] = e.out
	}
	return printJSON(facts)
}

// checkNew fails, before any work, if something is at path. An empty folder may become the new folder.
func checkNew(path string, folder bool) error {
	if entries, err := os.ReadDir(path); folder && err == nil && len(entries) == 0 {
		return nil
	}
	_, err := os.Lstat(path)
	if err == nil {
		return fmt.Errorf("%s already exists: choose another --out", path)
	} else if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}

// writeNew writes a file that must not exist, and leaves none if it fails.
func writeNew(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	if err = errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
