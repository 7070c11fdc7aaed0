package main

import (
	"flag"
	"io"
	"slices"

	"github.com/urfave/cli/v2"
)

// configureWithArgument is [configureAfterArgument] for a command that must have one.
func configureWithArgument(c *cli.Context, what string, config *string) error {
	if c.Args().First() == "" {
		return usagef("%s needs a %s; see --help", c.Command.Name, what)
	}
	return configureAfterArgument(c, what, config)
}

// configureAfterArgument reads the flags after a command's one argument, where the library
// stops, and then the --config file.
func configureAfterArgument(c *cli.Context, what string, config *string) error {
	switch args, err := arguments(c); {
	case err != nil:
		return err
	case len(args) > 1:
		return usagef("unexpected argument %q; %s takes one %s", args[1], c.Command.Name, what)
	case *config == "":
		return nil
	}
	return asUsage(applyFile(c, *config))
}

// arguments returns a command's arguments, and reads the flags among them.
func arguments(c *cli.Context) (args []string, _ error) {
	later := flag.NewFlagSet("", flag.ContinueOnError)
	later.SetOutput(io.Discard)
	for _, f := range c.Command.Flags {
		name, define := f.Names()[0], later.Func
		if _, isSwitch := f.(*cli.BoolFlag); isSwitch {
			define = later.BoolFunc
		}
		if name != "help" {
			define(name, "", func(value string) error { return c.Set(name, value) })
		}
	}
	for rest := c.Args().Slice(); len(rest) > 0; rest = later.Args() {
		args = append(args, rest[0])
		if err := later.Parse(rest[1:]); err != nil {
			return nil, onUsageError(c, err, false)
		}
	}
	return args, nil
}

// only keeps the named flags.
func only(flags []cli.Flag, names ...string) []cli.Flag {
	return slices.DeleteFunc(flags, func(f cli.Flag) bool { return !slices.Contains(names, f.Names()[0]) })
}
