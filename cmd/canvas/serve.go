package main

import (
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/guide"
	"flowcanvas/server"
)

// service is the state of canvas serve.
type service struct {
	*options
	listenOptions
	guideOptions
	episodeTokens int
}

func serveCommand() *cli.Command {
	s := &service{options: newOptions(), listenOptions: newListenOptions("127.0.0.1:8000"), guideOptions: newGuideOptions(), episodeTokens: 100_000}
	return &cli.Command{
		Name:  "serve",
		Usage: "offer the environment to other trainers, by OpenEnv's protocol",
		Description: `canvas serve --data gsm8k:train
CANVAS_TOKEN=$(openssl rand -hex 16) canvas serve --listen 0.0.0.0:8000 --executor ollama:qwen3`,
		HideHelpCommand: true,
		OnUsageError:    onUsageError,
		Flags: slices.Concat(s.flags(), s.listenFlags(), s.guideFlags("add advice to observations from the graph in this `FILE`, or a search's folder"), []cli.Flag{
			intFlag(serving, &s.episodeTokens, "episode-tokens", "executor tokens that end an episode; 0 for no limit"),
		}),
		Before: s.resolve,
		Action: s.run,
	}
}

func (s *service) run(c *cli.Context) error {
	if s.episodeTokens < 0 {
		return usagef("episode-tokens cannot be negative")
	}
	if err := s.checkGuide(s.options); err != nil {
		return err
	}
	at, err := s.bind(c)
	if err != nil {
		return err
	}
	defer at.close()

	specs := c.StringSlice("data")
	if len(specs) == 0 {
		specs = []string{"starter:train"}
	}
	config := server.Config{Card: s.card, Seed: s.seed, Limits: s.serverLimits, Access: at.access, Log: at.log}
	if config.Sets, err = s.load(c, specs, datasets.Test, s.limit); err != nil {
		return err
	}
	w, err := s.open(at.ctx, nil)
	if err != nil {
		return err
	}
	defer w.close()
	config.Paid = w.cache.Paid
	if config.Sets, err = w.gradable(config.Sets); err != nil {
		return err
	}
	e, err := w.designerEnv(w.engine, s.card)
	if err != nil {
		return err
	}
	if w.noCode != nil { // a designer trained here must be offered the same operators elsewhere
		config.Card.Operators.Only = canvas.Names(s.library.WithoutSandbox())
	}
	if s.graph != nil || s.Model != "" { // a model alone is the no-graph control
		e = e.WithAdvisor(guide.New(s.graph, s.Settings, w.pool))
	}
	config.Env = e.WithMaxTokens(s.episodeTokens)
	srv, err := server.New(config)
	if err != nil {
		return err
	}
	if err := s.announce(config, at.url()); err != nil {
		return err
	}
	return srv.Serve(at.ctx, at.listener)
}

func (s *service) announce(config server.Config, url string) error {
	for _, set := range config.Sets {
		if set.Split == datasets.Test {
			config.Log.Warn("serving a test split: to train, name the :train split", "data", set.Name)
		}
	}
	config.Log.Info("listening", "url", url, "tasks", countTasks(config.Sets), "executor", s.executor, "token", config.Access.Token != "")
	if s.json {
		return printJSON(map[string]any{"url": url})
	}
	_, err := fmt.Println("The environment is at", url)
	return err
}
