package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"

	"github.com/urfave/cli/v2"

	"flowcanvas/datasets"
	"flowcanvas/server"
	"flowcanvas/server/view"
)

// viewing is the state of canvas view.
type viewing struct {
	*options
	listenOptions
	paths []string
	world *world // nil until someone plays
}

func viewCommand() *cli.Command {
	v := &viewing{options: newOptions(), listenOptions: newListenOptions("127.0.0.1:0")}
	return &cli.Command{
		Name:      "view",
		Usage:     "look at runs, searches and evaluations in a browser, or be the designer yourself",
		ArgsUsage: "[DIR...]",
		Description: `canvas view
canvas view runs/gsm8k runs/gsm8k-lean evals
canvas view --data gsm8k:train --executor ollama:qwen3

A DIR is a command's --out, or a folder of them. The data, model and reward flags are for Play.`,
		HideHelpCommand: true,
		OnUsageError:    onUsageError,
		Flags:           append(v.flags(), only(v.listenFlags(), "listen", "allow-host", "exit-with-stdin")...),
		Before:          v.configure,
		Action:          v.run,
	}
}

func (v *viewing) configure(c *cli.Context) (err error) {
	if v.paths, err = arguments(c); err != nil {
		return err
	}
	if err := v.resolve(c); err != nil {
		return err
	}
	if v.dryRun {
		return usagef("--dry-run does not apply to canvas view")
	}
	for _, path := range v.paths {
		if found, err := view.Find(path); err != nil {
			return err
		} else if len(found) == 0 {
			return fmt.Errorf("%s is not the --out of canvas train, eval or optimize, and holds none", path)
		}
	}
	if v.paths == nil { // these need not exist yet
		v.paths = []string{".", "runs", "evals"}
	}
	return nil
}

func (v *viewing) run(c *cli.Context) error {
	at, err := v.bind(c)
	if err != nil {
		return err
	}
	defer at.close()
	specs := c.StringSlice("data")
	if len(specs) == 0 {
		specs = []string{"starter:train", "starter:validation", "starter:test"}
	}
	sets, err := v.load(c, specs, datasets.Test, v.limit)
	if err != nil {
		return err
	}

	link := at.url() + "/"
	if at.access.Token == "" { // the folders are private, and any user of this machine can reach loopback
		at.access.Token = rand.Text()
		link += "?token=" + at.access.Token
	} else {
		sayf("add ?token= and the value of CANVAS_TOKEN to the address")
	}
	viewer := &view.Viewer{Paths: v.paths, Library: v.library, Tasks: allTasks(sets), Executor: v.executor}
	for _, f := range viewer.Folders() {
		if f.Problem != "" {
			sayf("%s", f.Problem)
		}
	}
	site := &server.Site{Pages: viewer.Handler(), Access: at.access, Open: func(ctx context.Context) (server.Config, error) { return v.openPlay(ctx, sets) }}
	if v.json {
		err = printJSON(map[string]any{"url": link, "folders": viewer.Folders()})
	} else {
		_, err = fmt.Println("Open", link)
	}
	if err == nil {
		err = site.Serve(at.ctx, at.listener)
	}
	if v.world != nil {
		v.world.close()
	}
	return err
}

// openPlay loads the executor.
func (v *viewing) openPlay(ctx context.Context, sets []datasets.Set) (config server.Config, err error) {
	if v.world == nil {
		sayf("loading %s for Play", v.executor)
		if v.world, err = v.open(ctx, nil); err != nil {
			return config, err
		}
	}
	config = server.Config{
		Card: v.card, Seed: v.seed, Limits: v.serverLimits,
		Log: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	}
	if config.Sets, err = v.world.gradable(sets); err == nil {
		config.Env, err = v.world.designerEnv(v.world.engine, v.card)
	}
	return config, err
}
