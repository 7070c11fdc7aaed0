package server

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/reward"
)

// frame is a websocket message from the server.
type frame struct {
	Type string `json:"type"`
	Data any    `json:"data"`
}

// outcome answers a reset or a step. The reward is 0 until the end, so that a
// trainer which sums rewards and one which takes the last agree.
type outcome struct {
	Observation observation `json:"observation"`
	Reward      float64     `json:"reward"`
	Done        bool        `json:"done"`
}

type observation struct {
	Text         string         `json:"text"`
	Prompt       bool           `json:"prompt"`
	Instructions string         `json:"instructions,omitempty"`
	TaskID       string         `json:"task_id,omitempty"`
	Legal        []env.Pattern  `json:"legal,omitempty"`
	Advised      []string       `json:"advised,omitempty"`
	Stop         env.StopReason `json:"stop,omitempty"`
	Result       *result        `json:"result,omitempty"`
	Metadata     struct{}       `json:"metadata"`
}

type result struct {
	DSL    string       `json:"dsl"`
	Graph  canvas.Graph `json:"graph"`
	Output string       `json:"output"`
	Parts  reward.Parts `json:"parts"`
	Cost   canvas.Cost  `json:"cost"`
	Guide  string       `json:"guide,omitempty"`
}

type state struct {
	EpisodeID *string `json:"episode_id"`
	StepCount int     `json:"step_count"`
	TaskID    string  `json:"task_id"`
	DSL       string  `json:"dsl"`
	Done      bool    `json:"done"`
}

// OpenEnv's error codes.
const (
	invalidJSON     = "INVALID_JSON"
	unknownType     = "UNKNOWN_TYPE"
	validationError = "VALIDATION_ERROR"
	executionError  = "EXECUTION_ERROR"
	capacityReached = "CAPACITY_REACHED"
)

// fault is the data of an error frame.
type fault struct {
	Message string     `json:"message"`
	Code    string     `json:"code"`
	Errors  []badField `json:"errors,omitempty"`
	Active  int        `json:"active_sessions,omitempty"`
	Max     int        `json:"max_sessions,omitempty"`
	// CapReached says that no more tokens can be paid for, so that a trainer should stop.
	CapReached bool  `json:"cap_reached,omitempty"`
	outage     error // for the log alone
}

// badField has the shape of a Pydantic error.
type badField struct {
	Type string   `json:"type"`
	Loc  []string `json:"loc"`
	Msg  string   `json:"msg"`
}

func faultf(code, format string, args ...any) *fault {
	return &fault{Code: code, Message: fmt.Sprintf(format, args...)}
}

func invalid(field, problem string) *fault {
	f := faultf(validationError, "%s %s", field, problem)
	f.Errors = []badField{{"value_error", []string{field}, problem}}
	return f
}

// fields is an object from a client, as a codec gives it. A null counts as absent.
type fields = map[string]any

// object checks that value is one, with no keys but those allowed, if any are given.
func object(name string, value any, allowed ...string) (fields, *fault) {
	in, ok := value.(fields)
	if !ok && value != nil {
		return nil, invalid(name, "must be an object")
	}
	known := 0
	for _, key := range allowed {
		if _, ok := in[key]; ok {
			known++
		}
	}
	if allowed != nil && known < len(in) {
		unknown := slices.DeleteFunc(slices.Collect(maps.Keys(in)), func(key string) bool { return slices.Contains(allowed, key) })
		return nil, invalid(name, fmt.Sprintf("has no field %.40q; it takes %q", slices.Min(unknown), allowed))
	}
	return in, nil
}

// reader takes typed fields from an object, and keeps the first fault.
type reader struct {
	fields fields
	fault  *fault
}

func field[T any](r *reader, name, kind string) *T {
	value, ok := r.fields[name].(T)
	if !ok {
		r.require(r.fields[name] == nil, name, "must be "+kind)
		return nil
	}
	return &value
}

// whole reads a field that holds a whole number.
func (r *reader) whole(name string) *uint64 {
	const kind = "a whole number from 0 to 2^64 - 1"
	number := field[json.Number](r, name, kind)
	if number == nil {
		return nil
	}
	n, err := strconv.ParseUint(number.String(), 10, 64)
	r.require(err == nil, name, "must be "+kind)
	return &n
}

func (r *reader) require(ok bool, name, problem string) {
	if !ok && r.fault == nil {
		r.fault = invalid(name, problem)
	}
}

// maxProblemBytes bounds the public half of a client's own task.
const maxProblemBytes = 64 << 10

// reset is a request for a new episode.
type reset struct {
	seed              *uint64
	taskID, episodeID *string
	task              *datasets.Task
	legal             bool
}

// parseReset ignores unknown arguments, as OpenEnv does: trainers pass whole data rows.
func parseReset(data any) (out reset, _ *fault) {
	var r reader
	r.fields, r.fault = object("data", data)
	out.seed, out.taskID, out.episodeID = r.whole("seed"), field[string](&r, "task_id", "a string"), field[string](&r, "episode_id", "a string")
	legal := field[bool](&r, "legal", "true or false")
	out.legal = legal != nil && *legal
	if given := field[fields](&r, "task", "an object"); given != nil {
		task, err := datasets.ParseTask(asJSON(*given))
		if err != nil {
			return out, invalid("task", "is not a valid task: "+err.Error())
		}
		// A request sets aside a token of the shared cap for each of its bytes.
		r.require(len(asJSON(task.Problem)) <= maxProblemBytes, "task", fmt.Sprintf("has a problem of over %d bytes", maxProblemBytes))
		out.task = &task
	}
	return out, r.fault
}

// action is a designer's turn, or the end of an episode from outside.
type action struct {
	text string
	stop env.StopReason
}

func parseAction(data any) (out action, _ *fault) {
	var r reader
	r.fields, r.fault = object("action", data, "text", "stop", "metadata")
	if stop := field[string](&r, "stop", "a string"); stop != nil {
		out.stop = env.StopReason(*stop)
		r.require(out.stop.Truncates(), "stop", "must be token_limit, turn_limit or timeout")
	}
	given, present := r.fields["text"]
	r.require(present || out.stop != "", "text", "is required")
	out.text = asText(given)
	return out, r.fault
}

// asText undoes the work of a client that parsed its model's reply as JSON, so that
// a reply of 42 is a bad move like any other.
func asText(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	return string(asJSON(value))
}

func asJSON(value any) []byte {
	data, _ := json.Marshal(value) // callers pass only what JSON can hold
	return data
}

// answerRPC answers JSON-RPC as an MCP server with no tools.
func answerRPC(request any) fields {
	in, _ := request.(fields)
	reply := fields{"jsonrpc": "2.0", "id": nil}
	switch id := in["id"].(type) {
	case string:
		reply["id"] = id
	case json.Number:
		reply["id"], _ = id.Int64()
	}
	switch method, ok := in["method"].(string); {
	case !ok || in["jsonrpc"] != "2.0":
		reply["error"] = fields{"code": -32600, "message": "not a JSON-RPC 2.0 request"}
	case method == "tools/list":
		reply["result"] = fields{"tools": []any{}}
	default:
		reply["error"] = fields{"code": -32601, "message": "this environment has no tools; use reset and step"}
	}
	return reply
}
