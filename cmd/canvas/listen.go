package main

import (
	"context"
	"io"
	"log/slog"
	"net"
	"os"

	"github.com/urfave/cli/v2"

	"flowcanvas/server"
)

const serving = "Server" // a heading of --help

// listenOptions are the settings of any command that serves.
type listenOptions struct {
	listen, logLevel string
	serverLimits     server.Limits
	exitWithStdin    bool
}

func newListenOptions(address string) listenOptions {
	return listenOptions{listen: address, logLevel: "info", serverLimits: server.DefaultLimits()}
}

func (o *listenOptions) listenFlags() []cli.Flag {
	limits := &o.serverLimits
	return []cli.Flag{
		stringFlag(serving, &o.listen, "listen", "`ADDRESS`; any but loopback needs a secret in CANVAS_TOKEN"),
		&cli.StringSliceFlag{Category: serving, Name: "allow-host", Usage: "a further host `NAME` that clients may use"},
		intFlag(serving, &limits.Connections, "max-connections", "connections at once"),
		intFlag(serving, &limits.MessageBytes, "max-message-bytes", "size of one message"),
		&cli.DurationFlag{Category: serving, Name: "idle-timeout", Usage: "close a connection that is silent this long", Destination: &limits.Idle, Value: limits.Idle},
		&cli.DurationFlag{Category: serving, Name: "grace", Usage: "time for work in progress at shutdown", Destination: &limits.Grace, Value: limits.Grace},
		stringFlag(serving, &o.logLevel, "log-level", "debug, info, warn or error"),
		boolFlag(serving, &o.exitWithStdin, "exit-with-stdin", "shut down when standard input closes, as it does when a parent dies"),
	}
}

// endpoint is an address that a server is about to answer on.
type endpoint struct {
	listener net.Listener
	access   server.Access
	log      *slog.Logger
	ctx      context.Context // ends when the server should
	stop     context.CancelFunc
}

// bind comes before the models are loaded, so that a port in use shows at once.
func (o *listenOptions) bind(c *cli.Context) (*endpoint, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(o.logLevel)) != nil {
		return nil, usagef("log-level must be debug, info, warn or error")
	}
	if err := o.serverLimits.Validate(); err != nil {
		return nil, asUsage(err)
	}
	access := server.Access{Token: os.Getenv("CANVAS_TOKEN"), Hosts: c.StringSlice("allow-host")}
	address, err := net.ResolveTCPAddr("tcp", o.listen)
	if err != nil {
		return nil, usagef("--listen takes HOST:PORT: %w", err)
	}
	if err := access.Check(address); err != nil {
		return nil, asUsage(err)
	}
	if host, _, _ := net.SplitHostPort(o.listen); host != "" {
		access.Hosts = append(access.Hosts, host)
	}
	if name, err := os.Hostname(); err == nil && access.Token != "" {
		access.Hosts = append(access.Hosts, name)
	}
	e := &endpoint{access: access, log: slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: level}))}
	if e.listener, err = net.ListenTCP("tcp", address); err != nil {
		return nil, err
	}
	if e.ctx, e.stop = context.WithCancel(c.Context); o.exitWithStdin {
		go func() {
			defer e.stop()
			_, _ = io.Copy(io.Discard, os.Stdin) // an error ends it too
		}()
	}
	return e, nil
}

func (e *endpoint) url() string { return "http://" + e.listener.Addr().String() }

func (e *endpoint) close() {
	e.stop()
	e.listener.Close()
}
