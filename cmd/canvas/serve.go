package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/server"
)

const serving = "Server"

// service is the state of canvas serve.
type service struct {
	*options
	listen, logLevel string
	limits           server.Limits
	episodeTokens    int
	exitWithStdin    bool
}

func serveCommand() *cli.Command {
	s := &service{options: newOptions(), listen: "127.0.0.1:8000", logLevel: "info", limits: server.DefaultLimits(), episodeTokens: 100_000}
	return &cli.Command{
		Name:  "serve",
		Usage: "offer the environment to other trainers, by OpenEnv's protocol",
		Description: `canvas serve --data gsm8k:train
CANVAS_TOKEN=$(openssl rand -hex 16) canvas serve --listen 0.0.0.0:8000 --executor ollama:qwen3`,
		HideHelpCommand: true,
		OnUsageError:    onUsageError,
		Flags: slices.Concat(s.flags(), []cli.Flag{
			stringFlag(serving, &s.listen, "listen", "`ADDRESS`; any but loopback needs a secret in CANVAS_TOKEN"),
			&cli.StringSliceFlag{Category: serving, Name: "allow-host", Usage: "a further host `NAME` that clients may use"},
			intFlag(serving, &s.limits.Connections, "max-connections", "connections at once"),
			intFlag(serving, &s.limits.MessageBytes, "max-message-bytes", "size of one message"),
			intFlag(serving, &s.episodeTokens, "episode-tokens", "executor tokens that end an episode; 0 for no limit"),
			&cli.DurationFlag{Category: serving, Name: "idle-timeout", Usage: "close a connection that is silent this long", Destination: &s.limits.Idle, Value: s.limits.Idle},
			&cli.DurationFlag{Category: serving, Name: "grace", Usage: "time for steps in progress at shutdown", Destination: &s.limits.Grace, Value: s.limits.Grace},
			stringFlag(serving, &s.logLevel, "log-level", "debug, info, warn or error"),
			boolFlag(serving, &s.exitWithStdin, "exit-with-stdin", "shut down when standard input closes, as it does when a parent dies"),
		}),
		Before: s.resolve,
		Action: s.run,
	}
}

func (s *service) run(c *cli.Context) error {
	var level slog.Level
	if level.UnmarshalText([]byte(s.logLevel)) != nil {
		return usagef("log-level must be debug, info, warn or error")
	}
	if s.episodeTokens < 0 {
		return usagef("episode-tokens cannot be negative")
	}
	if err := s.limits.Validate(); err != nil {
		return asUsage(err)
	}
	listener, access, err := s.bind(c.StringSlice("allow-host"))
	if err != nil {
		return err
	}
	defer listener.Close()
	ctx, stop := context.WithCancel(c.Context)
	defer stop()
	if s.exitWithStdin {
		go func() {
			defer stop()
			_, _ = io.Copy(io.Discard, os.Stdin) // an error ends it too
		}()
	}

	specs := c.StringSlice("data")
	if len(specs) == 0 {
		specs = []string{"starter:train"}
	}
	config := server.Config{
		Card: s.card, Seed: s.seed, Limits: s.limits, Access: access,
		Log: slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: level})),
	}
	if config.Sets, err = s.load(c, specs, datasets.Test, s.limit); err != nil {
		return err
	}
	w, err := s.open(ctx, nil)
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
	config.Env = e.WithMaxTokens(s.episodeTokens)
	srv, err := server.New(config)
	if err != nil {
		return err
	}
	if err := s.announce(config, "http://"+listener.Addr().String()); err != nil {
		return err
	}
	return srv.Serve(ctx, listener)
}

// bind comes before the models are loaded, so that a port in use shows at once.
func (s *service) bind(hosts []string) (net.Listener, server.Access, error) {
	access := server.Access{Token: os.Getenv("CANVAS_TOKEN"), Hosts: hosts}
	address, err := net.ResolveTCPAddr("tcp", s.listen)
	if err != nil {
		return nil, access, usagef("--listen takes HOST:PORT: %w", err)
	}
	if err := access.Check(address); err != nil {
		return nil, access, asUsage(err)
	}
	if host, _, _ := net.SplitHostPort(s.listen); host != "" {
		access.Hosts = append(access.Hosts, host)
	}
	if name, err := os.Hostname(); err == nil && access.Token != "" {
		access.Hosts = append(access.Hosts, name)
	}
	listener, err := net.ListenTCP("tcp", address)
	return listener, access, err
}

func (s *service) announce(config server.Config, url string) error {
	for _, set := range config.Sets {
		if set.Split == datasets.Test {
			config.Log.Warn("serving a test split: to train, name the :train split", "data", set.Name)
		}
	}
	config.Log.Info("listening", "url", url, "tasks", len(allTasks(config.Sets)), "executor", s.executor, "token", config.Access.Token != "")
	if s.json {
		return printJSON(map[string]any{"url": url})
	}
	_, err := fmt.Println("The environment is at", url)
	return err
}
