package server

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"flowcanvas/datasets"
)

const environmentName = "canvas"

// openAPI describes the routes, and holds the schemas of the messages.
//
//go:embed openapi.json
var openAPI string

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /ws", s.upgrade)
	mux.Handle("GET /metrics", s.metrics)

	schema := func(name string) json.RawMessage {
		return json.RawMessage(gjson.Get(openAPI, "components.schemas."+name).Raw)
	}
	var splits []fields
	for _, name := range s.tasks.splits {
		splits = append(splits, fields{"name": name, "type": strings.Replace(name, "all", string(datasets.Train), 1)})
	}
	for path, reply := range map[string]any{
		"/health":            fields{"status": "healthy"},
		"/state":             state{},
		"/openapi.json":      json.RawMessage(openAPI),
		"/schema":            fields{"action": schema("CanvasAction"), "observation": schema("CanvasObservation"), "state": schema("CanvasState")},
		"/list_environments": []string{environmentName},
		"/canvas/splits":     splits,
		"/metadata": fields{
			"name": environmentName, "description": gjson.Get(openAPI, "info.description").Str,
			"version": gjson.Get(openAPI, "info.version").Str, "designer": s.config.Card.Current(),
		},
	} {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, reply) })
	}

	mux.Handle("POST /reset", s.post(s.postReset))
	mux.Handle("POST /step", s.post(s.postStep))
	mux.Handle("POST /canvas/tasks", s.post(s.discover(listTasks)))
	mux.Handle("POST /canvas/task_range", s.post(s.discover(listTasks)))
	mux.Handle("POST /canvas/task", s.post(s.discover(oneTask)))
	mux.Handle("POST /canvas/num_tasks", s.post(s.discover(func(_ *reader, tasks []*datasets.Task) fields { return fields{"num_tasks": len(tasks)} })))
	mux.HandleFunc("POST /mcp", func(w http.ResponseWriter, r *http.Request) {
		request, _ := s.readBody(w, r) // JSON-RPC has its own errors
		writeJSON(w, http.StatusOK, answerRPC(request))
	})
	return mux
}

// A postFunc answers a request, given its decoded body.
type postFunc func(r *http.Request, body any) (any, *fault)

func (s *Server) post(answer postFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f := s.admit(); f != nil {
			s.report(f, r.RemoteAddr)
			w.Header().Set("Connection", "close")
			writeDetail(w, http.StatusServiceUnavailable, f.Message)
			return
		}
		defer s.leave()
		body, err := s.readBody(w, r)
		if tooBig, ok := errors.AsType[*http.MaxBytesError](err); ok {
			writeDetail(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is over the limit of %d bytes", tooBig.Limit))
			return
		}
		var reply any
		var f *fault
		if err != nil {
			f = invalid("body", "cannot be read as JSON: "+err.Error())
		} else if reply, f = answer(r, body); f == nil {
			writeJSON(w, http.StatusOK, reply)
			return
		}
		switch s.report(f, r.RemoteAddr); {
		case f.Errors != nil:
			writeDetail(w, http.StatusUnprocessableEntity, f.Errors)
		case f.outage != nil:
			writeDetail(w, http.StatusBadGateway, f.Message)
		default:
			writeDetail(w, http.StatusConflict, f.Message)
		}
	})
}

func (s *Server) readBody(w http.ResponseWriter, r *http.Request) (any, error) {
	data, err := s.readBytes(w, r)
	if err != nil || len(bytes.TrimSpace(data)) == 0 {
		return nil, err
	}
	return decodeJSON(data)
}

func (s *Server) readBytes(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	control := http.NewResponseController(w)
	if err := control.SetReadDeadline(time.Now().Add(min(transferTimeout, s.config.Limits.Idle))); err != nil {
		return nil, err
	}
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, int64(s.config.Limits.MessageBytes)))
	if err == nil {
		err = control.SetReadDeadline(time.Time{}) // or it would cancel a slow step
	}
	return data, err
}

// httpOutcome has the copy of the observation's empty metadata that OpenEnv sends over HTTP.
type httpOutcome struct {
	outcome
	Metadata fields `json:"metadata"`
}

func (s *Server) postReset(r *http.Request, body any) (any, *fault) {
	out, f := (&session{server: s}).reset(r.Context(), body)
	return httpOutcome{outcome: out}, f
}

// postStep keeps nothing between requests. The body names the task as a reset does and
// lists the earlier turns, which the cache makes cheap to play again.
func (s *Server) postStep(r *http.Request, body any) (any, *fault) {
	var in reader
	in.fields, in.fault = object("body", body)
	history := field[[]any](&in, "history", "a list of the earlier turns' texts")
	in.require(history == nil || in.fields["seed"] != nil || in.fields["task_id"] != nil || in.fields["task"] != nil,
		"history", "needs the seed, task_id or task that it was played on")
	if in.fault == nil {
		_, in.fault = parseAction(in.fields["action"])
	}
	if in.fault != nil {
		return nil, in.fault
	}
	episode := &session{server: s}
	out, f := episode.reset(r.Context(), body)
	for i := 0; history != nil && i < len(*history) && f == nil; i++ {
		_, f = episode.step(r.Context(), fields{"text": (*history)[i]})
	}
	if f == nil {
		out, f = episode.step(r.Context(), in.fields["action"])
	}
	return httpOutcome{outcome: out}, f
}

// discover answers a question about the tasks of one split. A task's JSON has no gold.
func (s *Server) discover(answer func(in *reader, tasks []*datasets.Task) fields) postFunc {
	return func(_ *http.Request, body any) (any, *fault) {
		var in reader
		in.fields, in.fault = object("body", body)
		split, _ := in.fields["split"].(string)
		tasks, ok := s.tasks.bySplit[split]
		in.require(ok, "split", fmt.Sprintf("must be one of %q", s.tasks.splits))
		reply := answer(&in, tasks)
		return reply, in.fault
	}
}

func listTasks(in *reader, tasks []*datasets.Task) fields {
	if stop := in.whole("stop"); stop != nil {
		tasks = tasks[:min(*stop, uint64(len(tasks)))]
	}
	if start := in.whole("start"); start != nil {
		tasks = tasks[min(*start, uint64(len(tasks))):]
	}
	return fields{"tasks": tasks, "env_name": environmentName}
}

func oneTask(in *reader, tasks []*datasets.Task) fields {
	if i := in.whole("index"); i != nil && *i < uint64(len(tasks)) {
		return fields{"task": tasks[*i]}
	}
	in.require(false, "index", fmt.Sprintf("must be from 0 to %d", len(tasks)-1))
	return nil
}

func writeDetail(w http.ResponseWriter, status int, detail any) {
	writeJSON(w, status, fields{"detail": detail})
}

func writeJSON(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	// An error below means that the client has gone.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(transferTimeout))
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(v)
}
