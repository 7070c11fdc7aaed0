// Package view is the web page of canvas view, and the JSON that it reads.
//
// It only reads: it takes no folder's lock, loads no model, and sees a log up to its last
// whole line, so a command may be writing meanwhile. A request can name only a folder that
// [Viewer] has found itself. The page is plain ES modules, which build every element from
// text, under a policy that forbids HTML strings and requests to other origins.
// [flowcanvas/server.Site] guards it, and adds the websocket that Play uses.
package view

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"

	"flowcanvas/datasets"
	"flowcanvas/operators"
)

// readsVersion is the newest version that the page understands, of each format that it shows.
const readsVersion = 1

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

//go:embed page
var embedded embed.FS

// Viewer shows folders.
type Viewer struct {
	// Paths are the folders to show, or their parents. They are searched again
	// for each request, so new runs appear.
	Paths    []string
	Library  operators.Library // names the roles of operators
	Tasks    []datasets.Task   // what Play offers
	Executor string            // what Play loads

	tasks   map[string]datasets.Task
	indexes sync.Map // of *sharedIndex, by folder
}

// Handler serves the page at / and its data under /api/.
func (v *Viewer) Handler() http.Handler {
	v.tasks = map[string]datasets.Task{}
	for _, task := range v.Tasks {
		if _, taken := v.tasks[task.ID]; !taken { // as in the server's catalog, the first keeps its id
			v.tasks[task.ID] = task
		}
	}
	page, _ := fs.Sub(embedded, "page") // fails only on an invalid name
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.Handle("GET /api/site", route(v.site))
	mux.Handle("GET /api/problem", route(v.problem))
	mux.Handle("GET /api/folders", route(func(url.Values) (any, error) { return v.Folders(), nil }))
	mux.Handle("GET /api/training", v.inFolder(Training, v.training))
	mux.Handle("GET /api/training/step", v.inFolder(Training, v.trainingStep))
	mux.Handle("GET /api/search", v.inFolder(Search, v.search))
	mux.Handle("GET /api/search/step", v.inFolder(Search, v.searchStep))
	mux.Handle("GET /api/search/episode", v.inFolder(Search, v.searchEpisode))
	mux.Handle("GET /api/search/graph", v.inFolder(Search, v.proceduralGraph))
	mux.Handle("GET /api/evaluation", v.inFolder(Evaluation, v.evaluation))
	mux.Handle("GET /api/evaluation/tasks", v.inFolder(Evaluation, v.taskTable))
	mux.Handle("GET /api/evaluation/task", v.inFolder(Evaluation, v.task))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

// A route answers a query in JSON. The page shows its error as it stands.
type route func(url.Values) (any, error)

// notFound is a query for something that is not there.
type notFound struct{ error }

func notFoundf(format string, args ...any) error { return notFound{fmt.Errorf(format, args...)} }

func (answer route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	reply, err := answer(r.URL.Query())
	if err != nil {
		status := http.StatusUnprocessableEntity
		if errors.As(err, new(notFound)) {
			status = http.StatusNotFound
		}
		w.WriteHeader(status)
		reply = map[string]string{"detail": err.Error()}
	}
	_ = json.NewEncoder(w).Encode(reply) // an error means that the client has gone
}

// inFolder answers about the folder that the query names.
func (v *Viewer) inFolder(kind Kind, answer func(Folder, url.Values) (any, error)) route {
	return func(query url.Values) (any, error) {
		for _, f := range v.Folders() {
			switch {
			case f.Path != query.Get("folder") || f.Kind != kind:
			case f.Problem != "":
				return nil, errors.New(f.Problem)
			default:
				return answer(f, query)
			}
		}
		return nil, notFoundf("no %s folder named %q is on view", kind, query.Get("folder"))
	}
}

// number reads a query's whole number. One that is missing or malformed is 0.
func number(query url.Values, name string) int {
	n, _ := strconv.Atoi(query.Get(name))
	return max(n, 0)
}

func (v *Viewer) site(url.Values) (any, error) {
	described := map[string]any{}
	for _, op := range slices.Concat(operators.Builtin(), operators.Library{operators.Direct, operators.ChainOfThought}, v.Library) {
		described[op.Name] = map[string]any{"role": op.Role, "description": op.Description}
	}
	return map[string]any{"operators": described, "tasks": len(v.Tasks), "executor": v.Executor}, nil
}

// problem is the public half of one of Play's tasks.
func (v *Viewer) problem(query url.Values) (any, error) {
	task, ok := v.tasks[query.Get("task")]
	if !ok {
		return nil, notFoundf("Play has no task %q", query.Get("task"))
	}
	return task.Problem, nil
}
