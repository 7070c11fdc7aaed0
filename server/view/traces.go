package view

import (
	"bytes"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"flowcanvas/eval"
)

// traceIndex says where each episode of an evaluation lies, and how it scored.
// Traces are in no order until the evaluation ends, so they are read once and remembered.
type traceIndex struct {
	candidates []string
	traces     map[traceKey]traceEntry
	damaged    int

	file fs.FileInfo
	end  int64  // of what has been read
	last []byte // the line before end
}

type traceKey struct {
	condition               eval.Condition
	candidate, task, sample int
}

type traceEntry struct {
	offset int64
	score  float64
	outage bool
}

// sharedIndex lets requests take turns at an index.
type sharedIndex struct {
	sync.Mutex
	traceIndex
}

// withTraces brings a folder's index up to date, and lends it for the length of a call.
func (v *Viewer) withTraces(f Folder, use func(*traceIndex, logFile) error) error {
	stored, _ := v.indexes.LoadOrStore(f.Path, new(sharedIndex))
	index := stored.(*sharedIndex)
	index.Lock()
	defer index.Unlock()
	return f.readLog(eval.TracesFile, func(traces logFile) error {
		if err := index.update(traces); err != nil {
			return err
		}
		return use(&index.traceIndex, traces)
	})
}

// update reads what was appended, or starts again if the file was rewritten.
func (x *traceIndex) update(traces logFile) error {
	last, err := traces.lineAt(x.end - int64(len(x.last)))
	if err != nil || !os.SameFile(x.file, traces.info) || !bytes.Equal(last, x.last) {
		*x = traceIndex{traces: map[traceKey]traceEntry{}, file: traces.info}
	}
	return traces.scan(x.end, func(at int64, line []byte) error {
		if !x.add(at, line) {
			x.damaged++
		}
		x.end, x.last = at+int64(len(line)), append(x.last[:0], line...)
		return nil
	})
}

// add reads a trace as far as its score, which comes before the bulk of it. A later
// line for the same episode replaces an earlier one, as it does in package eval.
func (x *traceIndex) add(offset int64, line []byte) (sound bool) {
	var key traceKey
	var candidate string
	entry := traceEntry{offset: offset}
	for name, value := range gjson.Parse(string(line)).ForEach {
		switch name.Str {
		case "candidate":
			candidate = value.Str
		case "condition":
			key.condition = eval.Condition(strings.Clone(value.Str))
		case "task":
			key.task = int(value.Int())
		case "sample":
			key.sample = int(value.Int())
		case "error":
			entry.outage = true
		case "parts":
			entry.score, sound = value.Get("answer").Num, true
		}
		if sound {
			break
		}
	}
	if !sound || candidate == "" || key.task < 0 || !bytes.HasSuffix(bytes.TrimSpace(line), []byte("}")) {
		return false
	}
	if key.candidate = slices.Index(x.candidates, candidate); key.candidate < 0 {
		key.candidate, x.candidates = len(x.candidates), append(x.candidates, strings.Clone(candidate))
	}
	x.traces[key] = entry
	return true
}
