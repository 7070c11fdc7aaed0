package main

import (
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"flowcanvas/canvas"
	"flowcanvas/guide"
)

const guidance = "Procedural graph"

// guideOptions say how a procedural graph advises.
type guideOptions struct {
	guide.Settings
	path  string
	graph *guide.Graph // once checkGuide has found one at path
}

func newGuideOptions() guideOptions { return guideOptions{Settings: guide.Defaults()} }

func (g *guideOptions) guideFlags(graphUsage string) []cli.Flag {
	return []cli.Flag{
		stringFlag(guidance, &g.path, "graph", graphUsage),
		stringFlag(guidance, &g.Model, "guidance-model", "the model that words the advice, written like --executor (default: none, so edges are quoted)"),
		intFlag(guidance, &g.Hops, "hops", "how far from the designer's node edges are taken"),
		intFlag(guidance, &g.Window, "window", "how many of the latest steps the guidance model reads"),
	}
}

// checkGuide reads the graph in a file, or the head of a search's folder, and asks for the guidance model to be opened.
func (g *guideOptions) checkGuide(o *options) (err error) {
	if err := g.Validate(); err != nil {
		return asUsage(err)
	}
	if g.path, g.Model = absolute(g.path), absoluteSpec(g.Model); g.Model != "" {
		o.otherExecutors = append(o.otherExecutors, g.Model)
	}
	if info, statErr := os.Stat(g.path); statErr == nil && info.IsDir() {
		_, g.graph, err = guide.Store(g.path).Head()
	} else if g.path != "" {
		g.graph = new(guide.Graph)
		*g.graph, err = guide.Read(g.path)
	}
	if err == nil && g.graph != nil {
		if err := g.graph.Check(canvas.Names(o.library)); err != nil {
			return fmt.Errorf("%s: %w", g.path, err)
		}
	}
	return err
}
