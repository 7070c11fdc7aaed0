package job

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"flowcanvas/datasets"
	"flowcanvas/executor"
	"flowcanvas/internal/rundir"
	"flowcanvas/internal/sandbox"
	"flowcanvas/operators"
	"flowcanvas/policy"
)

// The files of a job's folder.
const (
	TraceFile   = "trace.jsonl"
	AnswersFile = "answers.jsonl"
)

const (
	version   = 1 // of these files, and the inbox
	syncDelay = time.Second
)

// The kinds of event. docs/running.md lists their fields.
const (
	runEvent      = "run"
	taskEvent     = "task"
	callEvent     = "call"
	programEvent  = "program"
	nodeEvent     = "node"
	pauseEvent    = "pause"
	decisionEvent = "decision"
	answerEvent   = "answer"
	errorEvent    = "error"
)

// event is one line of a trace.
type event struct {
	Kind     string    `json:"event"`
	Task     int       `json:"task,omitempty"` // from 1
	Node     int       `json:"node,omitempty"`
	Operator string    `json:"operator,omitempty"`
	Time     time.Time `json:"time"`
	Seconds  float64   `json:"seconds,omitempty"`

	Version  int               `json:"version,omitempty"`
	Setup    *Setup            `json:"setup,omitempty"`
	ID       string            `json:"id,omitempty"`
	Problem  *datasets.Problem `json:"problem,omitempty"`
	Request  *executor.Request `json:"request,omitempty"`
	Reply    *executor.Reply   `json:"reply,omitempty"` // a call without one was too long
	Cached   bool              `json:"cached,omitempty"`
	Dollars  float64           `json:"dollars,omitempty"`
	Program  *sandbox.Program  `json:"program,omitempty"`
	Result   *sandbox.Result   `json:"result,omitempty"`
	Output   *operators.Value  `json:"output,omitempty"`
	Pause    *Pause            `json:"pause,omitempty"`
	Decision *Decision         `json:"decision,omitempty"`
	Answer   *Answer           `json:"answer,omitempty"`
	Episode  *policy.Episode   `json:"episode,omitempty"`
	Error    string            `json:"error,omitempty"`
}

// complete reports whether an event has the fields that its kind is read for.
func (e *event) complete() bool {
	switch e.Kind {
	case taskEvent:
		return e.Problem != nil
	case callEvent:
		return e.Request != nil
	case programEvent:
		return e.Program != nil && e.Result != nil
	case nodeEvent:
		return e.Output != nil
	case pauseEvent:
		return e.Pause != nil
	case decisionEvent:
		return e.Decision != nil
	case answerEvent:
		return e.Answer != nil && e.Episode != nil
	}
	return e.Kind == errorEvent
}

// errJournal marks a failure to record, after which no work should start.
var errJournal = errors.New("the trace cannot be written")

// journal appends to a trace. A line has reached the system when add returns, so it
// outlives the process, and reaches the disk within syncDelay. The nil journal keeps nothing.
type journal struct {
	mu      sync.Mutex
	file    *os.File
	syncing *time.Timer // nil when all is on disk
	err     error       // the first failure, after which the file may end in half a line
}

const wholeFile = -1

// openJournal drops whatever follows the first size bytes.
func openJournal(path string, size int64) (*journal, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	if size != wholeFile {
		if err := file.Truncate(size); err != nil {
			return nil, errors.Join(err, file.Close())
		}
	}
	return &journal{file: file}, nil
}

func (j *journal) add(e event) error {
	if j == nil {
		return nil
	}
	var line bytes.Buffer
	e.Time = time.Now().UTC()
	err := rundir.NewEncoder(&line).Encode(e)
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.fail(err); j.err == nil {
		_, err = j.file.Write(line.Bytes())
		j.fail(err)
	}
	if j.syncing == nil && j.err == nil {
		j.syncing = time.AfterFunc(syncDelay, j.sync)
	}
	return j.err
}

func (j *journal) fail(err error) {
	if j.err == nil && err != nil {
		j.err = fmt.Errorf("%w: %w", errJournal, err)
	}
}

func (j *journal) sync() {
	j.mu.Lock()
	j.syncing = nil
	j.mu.Unlock()
	err := j.file.Sync() // others may write meanwhile
	j.mu.Lock()
	defer j.mu.Unlock()
	j.fail(err)
}

func (j *journal) close() error {
	if j == nil {
		return nil
	}
	return errors.Join(j.file.Sync(), j.file.Close())
}

// line is an event that has not been decoded, since most of a long trace is never needed.
type line struct {
	path   string
	number int
	kind   string
	task   int
	data   []byte
}

func (l line) damaged() error {
	return fmt.Errorf("%s:%d: the line is damaged; if it records a call, a program or an answer, remove it and that work is done again", l.path, l.number)
}

func (l line) decode() (*event, error) {
	e := new(event)
	if json.Unmarshal(l.data, e) != nil || !e.complete() {
		return nil, l.damaged()
	}
	return e, nil
}

// answer decodes only that of an answer's line.
func (l line) answer() (*Answer, error) {
	a := new(Answer)
	if json.Unmarshal([]byte(gjson.GetBytes(l.data, "answer").Raw), a) != nil {
		return nil, l.damaged()
	}
	return a, nil
}

// readTrace fills in setup from a trace's first line, and calls use with each of the others.
// It returns their size, which leaves out a last line that a kill cut short.
func readTrace(path string, setup *Setup, use func(line) error) (size int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	r := bufio.NewReaderSize(file, 64<<10)
	for l := (line{path: path, number: 1}); ; l.number++ {
		switch l.data, err = r.ReadBytes('\n'); {
		case errors.Is(err, io.EOF) && l.number > 1:
			return size, nil
		case err != nil && !errors.Is(err, io.EOF):
		case l.number == 1:
			err = readHeader(l, setup)
		case len(bytes.TrimSpace(l.data)) == 0:
		case !gjson.ValidBytes(l.data):
			err = l.damaged()
		default:
			l.kind, l.task = gjson.GetBytes(l.data, "event").Str, int(gjson.GetBytes(l.data, "task").Int())
			err = use(l)
		}
		if size += int64(len(l.data)); err != nil {
			return 0, err
		}
	}
}

func readHeader(l line, setup *Setup) error {
	if gjson.GetBytes(l.data, "event").Str != runEvent {
		return fmt.Errorf("%s is not a trace of canvas run", l.path)
	}
	err := rundir.CheckVersion(int(gjson.GetBytes(l.data, "version").Int()), version)
	if err == nil {
		err = json.Unmarshal(l.data, &event{Setup: setup})
	}
	if err != nil {
		return fmt.Errorf("%s: %w", l.path, err)
	}
	return nil
}
