package guide

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"flowcanvas/internal/rundir"
)

// The names in a [Store].
const (
	HeadFile    = "guide.json"
	HistoryFile = "history.jsonl"
	GraphsDir   = "graphs"
)

// Store is a folder with every graph that a run made, an append-only history and a head.
// A writer must hold the folder's lock.
type Store string

// Head names the graph in use, and says how to advise from it.
type Head struct {
	Version int    `json:"version"`
	Graph   string `json:"graph"` // a hash, or [Control]
	Settings
}

// Verdict is what became of a graph.
type Verdict string

// The verdicts. The first three move the head.
const (
	Started    Verdict = "start"
	Committed  Verdict = "commit"
	RolledBack Verdict = "rollback"
	Rejected   Verdict = "reject"    // by the gate
	Repeated   Verdict = "repeat"    // the head itself or a graph already refused, so not validated
	Malformed  Verdict = "malformed" // there is no graph
)

// MovesHead reports whether the graph became the head.
func (v Verdict) MovesHead() bool { return v == Started || v == Committed || v == RolledBack }

// Entry is a line of the history.
type Entry struct {
	Version      int      `json:"version"`
	Round        int      `json:"round"`
	Verdict      Verdict  `json:"verdict"`
	Graph        string   `json:"graph,omitempty"`
	Parent       string   `json:"parent,omitempty"` // the head before
	Edits        Edits    `json:"edits,omitzero"`
	Dropped      []Edge   `json:"dropped,omitempty"` // they would have closed a cycle
	Reward       *float64 `json:"reward,omitempty"`  // the mean on the validation tasks
	ParentReward *float64 `json:"parent_reward,omitempty"`
	Reason       string   `json:"reason,omitempty"`
	Cost         Cost     `json:"cost"`
}

// Cost is the tokens that a round spent.
type Cost struct {
	Training   int `json:"training"`
	Refiner    int `json:"refiner"`
	Validation int `json:"validation"`
}

// Total is the sum of the three.
func (c Cost) Total() int { return c.Training + c.Refiner + c.Validation }

var hashForm = regexp.MustCompile(`^[0-9a-f]{12}$`)

func (s Store) path(names ...string) string {
	return filepath.Join(string(s), filepath.Join(names...))
}

// GraphPath is the file of the graph with a hash.
func (s Store) GraphPath(hash string) string { return s.path(GraphsDir, hash+".json") }

// Put keeps a graph under its hash.
func (s Store) Put(g Graph) error {
	if err := os.MkdirAll(s.path(GraphsDir), 0o700); err != nil {
		return err
	}
	return Write(s.GraphPath(g.Hash()), g)
}

// Graph reads the graph with a hash.
func (s Store) Graph(hash string) (Graph, error) {
	if !hashForm.MatchString(hash) {
		return Graph{}, fmt.Errorf("%.40q is not the hash of a graph", hash)
	}
	path := s.GraphPath(hash)
	g, err := Read(path)
	if err == nil && g.Hash() != hash {
		err = fmt.Errorf("%s has been changed; to start from an edited graph, pass a copy to --graph", path)
	}
	return g, err
}

// SetHead moves the head.
func (s Store) SetHead(graph string, settings Settings) error {
	return rundir.WriteJSON(s.path(HeadFile), Head{formatVersion, graph, settings})
}

// Head reads the head and its graph, which is nil for the control. The error is
// [fs.ErrNotExist] if the folder has no head.
func (s Store) Head() (head Head, _ *Graph, _ error) {
	if err := rundir.ReadJSON(s.path(HeadFile), &head, &head.Version, formatVersion); err != nil {
		return head, nil, err
	}
	if err := head.Validate(); err != nil {
		return head, nil, fmt.Errorf("%s: %w", s.path(HeadFile), err)
	} else if head.Graph == Control {
		return head, nil, nil
	}
	g, err := s.Graph(head.Graph)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s has lost its graph %s", s, head.Graph)
	}
	return head, &g, err
}

func (s Store) history() (entries []Entry, size int64, err error) {
	entries, size, err = rundir.ReadLines(s.path(HistoryFile), func(e Entry) int { return e.Version }, formatVersion)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return entries, size, err
}

// History reads the entries.
func (s Store) History() ([]Entry, error) {
	entries, _, err := s.history()
	return entries, err
}

// Append adds an entry to the history.
func (s Store) Append(e Entry) error {
	_, size, err := s.history()
	if e.Version = formatVersion; err == nil {
		_, err = rundir.AppendLines(s.path(HistoryFile), size, e)
	}
	return err
}

// Rollback moves the head to a graph that has been the head, named by the start of its hash.
func (s Store) Rollback(prefix string) (Entry, error) {
	head, _, err := s.Head()
	if err != nil {
		return Entry{}, err
	}
	history, err := s.History()
	if err != nil {
		return Entry{}, err
	}
	entry := Entry{Version: formatVersion, Verdict: RolledBack, Parent: head.Graph}
	var matches []string
	for _, e := range history {
		if entry.Round = e.Round; !e.Verdict.MovesHead() {
			continue
		}
		if e.Graph == head.Graph {
			entry.ParentReward = e.Reward
		}
		if strings.HasPrefix(e.Graph, prefix) && !slices.Contains(matches, e.Graph) {
			matches, entry.Graph, entry.Reward = append(matches, e.Graph), e.Graph, e.Reward
		}
	}
	if len(matches) != 1 {
		return Entry{}, fmt.Errorf("%q names %d of the graphs that have been the head, and must name one", prefix, len(matches))
	}
	if _, err := s.Graph(entry.Graph); err != nil {
		return Entry{}, err
	}
	if err := s.Append(entry); err != nil {
		return Entry{}, err
	}
	return entry, s.SetHead(entry.Graph, head.Settings)
}
