package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/urfave/cli/v2"
	"go.yaml.in/yaml/v3"

	"flowcanvas/internal/rundir"
)

// applyFile sets each flag that a YAML or JSON file names, unless it is set
// already or is among those to skip.
func applyFile(c *cli.Context, path string, skip ...string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var settings map[string]yaml.Node
	if err := yaml.Unmarshal(data, &settings); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if slices.Contains(skip, name) {
			continue
		}
		node := settings[name]
		if err := applySetting(c, name, &node); err != nil {
			return fmt.Errorf("%s:%d: %s: %w", path, node.Line, name, err)
		}
	}
	return nil
}

func applySetting(c *cli.Context, name string, node *yaml.Node) error {
	if name == "version" {
		var version int
		return errors.Join(node.Decode(&version), rundir.CheckVersion(version, rundir.ConfigVersion))
	}
	i := slices.IndexFunc(c.Command.Flags, func(f cli.Flag) bool { return f.Names()[0] == name })
	if i < 0 || name == "config" || name == "resume" {
		return fmt.Errorf("canvas %s has no such setting", c.Command.Name)
	}
	if c.IsSet(name) || node.ShortTag() == "!!null" {
		return nil
	}
	items := []*yaml.Node{node}
	if _, repeats := c.Command.Flags[i].(*cli.StringSliceFlag); repeats && node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	for _, item := range items {
		var value string
		if err := item.Decode(&value); err != nil {
			return errors.New("it takes a single value")
		}
		if err := c.Set(name, value); err != nil {
			return fmt.Errorf("%q is not a valid value", value)
		}
	}
	return nil
}

// currentSettings returns the value of every flag but those named.
func currentSettings(c *cli.Context, except []string) map[string]any {
	settings := map[string]any{"version": rundir.ConfigVersion}
	for _, flag := range c.Command.Flags {
		name := flag.Names()[0]
		if _, repeats := flag.(*cli.StringSliceFlag); repeats {
			settings[name] = append([]string{}, c.StringSlice(name)...)
		} else {
			settings[name] = c.Value(name)
		}
	}
	for _, name := range except {
		delete(settings, name)
	}
	return settings
}

// Flags whose default is their destination's current value.

func intFlag(category string, p *int, name, usage string) cli.Flag {
	return &cli.IntFlag{Category: category, Name: name, Usage: usage, Destination: p, Value: *p}
}

func floatFlag(category string, p *float64, name, usage string) cli.Flag {
	return &cli.Float64Flag{Category: category, Name: name, Usage: usage, Destination: p, Value: *p}
}

func stringFlag(category string, p *string, name, usage string, env ...string) cli.Flag {
	return &cli.StringFlag{Category: category, Name: name, Usage: usage, Destination: p, Value: *p, EnvVars: env}
}

func boolFlag(category string, p *bool, name, usage string) cli.Flag {
	return &cli.BoolFlag{Category: category, Name: name, Usage: usage, Destination: p, DisableDefaultText: true}
}
