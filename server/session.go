package server

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"flowcanvas/env"
	"flowcanvas/executor"
)

// session is one client's current episode, whatever carries its messages.
type session struct {
	server  *Server
	episode *env.Episode // nil before the first reset
	legal   bool
	state   state
}

// answer carries out one message. It returns no frame for a close.
func (s *session) answer(ctx context.Context, message any) (*frame, *fault) {
	in, f := object("message", message, "type", "data")
	if f != nil {
		return nil, f
	}
	if in["type"] == "record" && s.server.records && s.episode != nil {
		return &frame{"record", s.episode.Result()}, nil
	}
	var out outcome
	switch in["type"] {
	case "reset":
		out, f = s.reset(ctx, in["data"])
	case "step":
		out, f = s.step(ctx, in["data"])
	case "state":
		return &frame{"state", s.currentState()}, nil
	case "mcp":
		return &frame{"mcp", answerRPC(in["data"])}, nil
	case "close":
		return nil, nil
	default:
		return nil, faultf(unknownType, "unknown message type %.40q; use reset, step, state or close", asText(in["type"]))
	}
	return &frame{"observation", &out}, f
}

func (s *session) reset(ctx context.Context, data any) (outcome, *fault) {
	request, f := parseReset(data)
	if f != nil {
		return outcome{}, f
	}
	task, f := s.server.tasks.choose(request)
	if f != nil {
		return outcome{}, f
	}
	e := s.server.config.Env
	episode, seen, err := e.Start(ctx, task)
	s.episode, s.legal, s.state = episode, request.legal, state{EpisodeID: request.episodeID, TaskID: task.ID, Done: err != nil} // and not server, which a socket's reader is using
	if err != nil {
		return outcome{}, s.outage(ctx, err)
	}
	out := s.show(seen)
	out.Observation.Instructions, out.Observation.TaskID = e.Instructions(), task.ID
	return out, nil
}

func (s *session) step(ctx context.Context, data any) (outcome, *fault) {
	a, f := parseAction(data)
	if f != nil {
		return outcome{}, f
	}
	if s.episode == nil {
		return outcome{}, faultf(executionError, "this connection has no episode; send a reset first")
	}
	start := time.Now()
	var seen env.Observation
	var err error
	if a.stop != "" {
		seen, err = s.episode.Truncate(ctx, a.stop)
	} else {
		seen, err = s.episode.Step(ctx, a.text)
	}
	if errors.Is(err, env.ErrDone) {
		return outcome{}, faultf(executionError, "the episode is over; send a reset")
	}
	s.server.metrics.steps.Observe(time.Since(start).Seconds())
	s.state.StepCount++
	s.state.Done = seen.Done || err != nil
	if err != nil {
		return outcome{}, s.outage(ctx, err)
	}
	return s.show(seen), nil
}

func (s *session) outage(ctx context.Context, err error) *fault {
	f := faultf(executionError, "outage, so the episode has no reward: %v", err)
	if errors.Is(err, env.ErrGrading) {
		f.Message = fmt.Sprintf("outage, so the episode has no reward: %v; the server's log says why", env.ErrGrading)
	}
	_, f.CapReached = errors.AsType[*executor.CapError](err)
	if ctx.Err() == nil { // otherwise the client has gone, or the server is going
		f.outage = err
		s.server.metrics.episodes.WithLabelValues(string(env.Outage)).Inc()
	}
	return f
}

func (s *session) show(seen env.Observation) outcome {
	out := outcome{observation{Text: seen.Text, Prompt: seen.Prompt, Stop: seen.Stop}, seen.Reward, seen.Done}
	if seen.Advice != nil {
		out.Observation.Advised = seen.Advice.Actions
	}
	if s.legal {
		out.Observation.Legal = s.episode.Legal().Patterns()
	}
	if seen.Done {
		r := s.episode.Result()
		out.Observation.Result = &result{r.DSL, r.Graph, strings.ToValidUTF8(r.Output.Text, "\uFFFD"), r.Parts, r.Cost, r.Guide}
		s.server.metrics.ended(r)
	}
	return out
}

func (s *session) currentState() state {
	if s.episode != nil {
		s.state.DSL = s.episode.Result().DSL
	}
	return s.state
}
