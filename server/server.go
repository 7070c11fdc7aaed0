// Package server offers an environment to trainers in other processes, by OpenEnv's
// protocol.
//
// Each websocket connection plays one episode at a time, in JSON or MessagePack, and
// gets one reply to each message, in order. All connections share the environment's
// executor and cache. A bad move is an observation; an outage is an error frame, and
// ends the episode with no reward. No message names a path, a URL or a model.
//
// [NewChat] offers a finished policy instead, as an OpenAI-compatible chat model, under
// the same limits and access rules.
package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/policy"
)

// Limits bound what clients can take.
type Limits struct {
	Connections  int           // websockets and HTTP steps at once
	MessageBytes int           // in one message or request body
	Idle         time.Duration // between a reply and the next whole message
	Grace        time.Duration // for steps in progress at shutdown
}

// DefaultLimits suit a trainer that keeps its connections open while it updates.
func DefaultLimits() Limits {
	return Limits{Connections: 16384, MessageBytes: 1 << 20, Idle: 30 * time.Minute, Grace: 10 * time.Second}
}

// Validate names a limit that is out of range.
func (l Limits) Validate() error {
	if l.Connections < 1 || l.MessageBytes < 1 || l.Idle <= 0 || l.Grace < 0 {
		return errors.New("max-connections, max-message-bytes and idle-timeout must be positive, and grace cannot be negative")
	}
	return nil
}

// transferTimeout is how long a client may take to send a request or to accept a reply.
const transferTimeout = 30 * time.Second

// Config describes a server.
type Config struct {
	Env    *env.Env
	Card   policy.Card // the rules of Env, for a designer trained elsewhere
	Sets   []datasets.Set
	Seed   uint64 // orders the tasks
	Limits Limits
	Access Access
	Paid   func() int64 // executor tokens paid for so far; may be nil
	Log    *slog.Logger // may be nil
}

// Server is the network face of an environment or of a chat model.
type Server struct {
	config   Config
	handler  http.Handler
	refuse   func(w http.ResponseWriter, status int, reason string) // writes an error as its clients expect one
	tasks    *catalog
	metrics  *metrics
	slots    chan struct{}
	sockets  sync.WaitGroup
	draining chan struct{}   // closed at shutdown
	work     context.Context // ends when the grace period does
	records  bool            // a [Site]'s pages may ask for their episode's record
}

// New checks a configuration.
func New(config Config) (*Server, error) {
	s, err := newBare(config)
	if err != nil {
		return nil, err
	}
	if s.tasks, err = newCatalog(config.Sets, config.Seed); err != nil {
		return nil, err
	}
	s.handler, s.refuse = s.routes(), func(w http.ResponseWriter, status int, reason string) { writeDetail(w, status, reason) }
	return s, nil
}

// newBare returns a server that has its limits, but no routes yet.
func newBare(config Config) (*Server, error) {
	if err := config.Limits.Validate(); err != nil {
		return nil, err
	}
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	s := &Server{config: config, slots: make(chan struct{}, config.Limits.Connections), draining: make(chan struct{})}
	s.metrics = newMetrics(func() int { return len(s.slots) }, config.Paid)
	return s, nil
}

// Serve answers on l until ctx ends, and may be called once. It then lets the steps in
// progress reply, for as long as the grace period, and closes every connection.
func (s *Server) Serve(ctx context.Context, l net.Listener) error {
	if err := s.config.Access.Check(l.Addr()); err != nil {
		return errors.Join(err, l.Close())
	}
	work, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	s.work = work
	web := &http.Server{
		Handler:     s.guard(s.handler),
		BaseContext: func(net.Listener) context.Context { return work },
		ErrorLog:    slog.NewLogLogger(s.config.Log.Handler(), slog.LevelWarn),

		ReadHeaderTimeout: min(transferTimeout, s.config.Limits.Idle),
		IdleTimeout:       s.config.Limits.Idle,
		MaxHeaderBytes:    16 << 10,
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(l) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}

	s.config.Log.Info("shutting down", "connections", len(s.slots))
	close(s.draining)
	defer time.AfterFunc(s.config.Limits.Grace, cancel).Stop()
	if web.Shutdown(work) != nil {
		web.Close()
	}
	s.sockets.Wait()
	return err
}

// admit takes a slot, which the caller gives back with leave.
func (s *Server) admit() *fault {
	select {
	case s.slots <- struct{}{}:
		return nil
	default:
		f := faultf(capacityReached, "the server already has its limit of %d connections", cap(s.slots))
		f.Active, f.Max = cap(s.slots), cap(s.slots)
		return f
	}
}

func (s *Server) leave() { <-s.slots }

// report counts and logs a fault. Only the server's own are worth a warning, and only
// theirs are logged with a message, since a client's may quote what it sent.
func (s *Server) report(f *fault, client string) {
	s.metrics.errors.WithLabelValues(f.Code).Inc()
	switch {
	case f.outage != nil:
		s.config.Log.Warn("outage", "client", client, "error", f.outage.Error())
	case f.Code == capacityReached:
		s.config.Log.Warn("too many connections", "client", client)
	default:
		s.config.Log.Debug("request refused", "client", client, "code", f.Code)
	}
}
