// Package datasets loads tasks: benchmarks by name, users' files, and the
// generated starter set.
//
// A [Task] has two halves of different types. The [Problem] may be shown to the
// designer and the executor. The [Gold] is handed to package reward alone.
package datasets

// Kind says how a task is answered and graded.
type Kind string

// The kinds of task.
const (
	Math   Kind = "math"
	QA     Kind = "qa"
	Code   Kind = "code"
	Choice Kind = "choice"
)

// Problem is the public half of a task.
type Problem struct {
	Kind       Kind     `json:"kind"`
	Text       string   `json:"text"`
	EntryPoint string   `json:"entry_point,omitempty"` // code: the function to define
	Examples   []string `json:"examples,omitempty"`    // code: public Python assertions
}

// Gold is the private half of a task.
type Gold struct {
	Answers []string // any of them is right
	Test    string   // code: Python that raises unless the solution is right
}

// Task is one problem and the means to grade it.
type Task struct {
	ID      string  `json:"id"`     // unique within a source, and stable
	Source  string  `json:"source"` // the benchmark or file it came from
	Problem Problem `json:"problem"`
	Gold    Gold    `json:"-" msgpack:"-"`
}
