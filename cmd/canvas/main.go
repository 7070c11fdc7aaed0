// Canvas trains and evaluates policies that design LLM workflows.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/urfave/cli/v2"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the program at once

	app := &cli.App{
		Name:    "canvas",
		Usage:   "train and evaluate policies that design LLM workflows",
		Version: version(),
		Description: `canvas train --out runs/mine
canvas eval --policy runs/mine --baseline cot --data starter
canvas COMMAND --help`,
		Commands:                  commands(),
		DisableSliceFlagSeparator: true, // workflows and paths have commas in them
		OnUsageError:              onUsageError,
		ExitErrHandler:            func(*cli.Context, error) {},
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return usagef("no command named %q; see canvas --help", c.Args().First())
			}
			return cli.ShowAppHelp(c)
		},
	}
	if err := app.RunContext(ctx, os.Args); err != nil {
		fmt.Fprintln(os.Stderr, "canvas:", plainly(err))
		if errors.As(err, new(usageError)) {
			os.Exit(2)
		}
		os.Exit(1)
	}
}

func commands() []*cli.Command {
	return []*cli.Command{
		trainCommand(),
		optimizeCommand(),
		graphsCommand(),
		evalCommand(),
		gradeCommand(),
		runCommand(),
		serveCommand(),
		viewCommand(),
		checkCommand(),
		exportCommand(),
		cacheCommand(),
		completionCommand(),
	}
}

// version is what Go took from git when it built the program.
func version() string {
	name := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		name = cmp.Or(info.Main.Version, name)
	}
	return fmt.Sprintf("%s (%s, %s/%s)", name, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// plainly replaces whatever Ctrl-C happened to cut short by the cause.
func plainly(err error) error {
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted")
	}
	return err
}

// usageError is a mistake in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// asUsage marks an error, if there is one, as the command line's.
func asUsage(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

func onUsageError(_ *cli.Context, err error, _ bool) error { return usagef("%w; see --help", err) }

func printJSON(v any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}
