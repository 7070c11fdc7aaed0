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
	Label  Kind = "label" // classification, into one of [Problem.Labels]
)

// Form is the shape of the code that a task asks for.
type Form string

// The forms of code.
const (
	Function Form = ""        // defines the entry point
	Script   Form = "script"  // reads standard input and prints
	Snippet  Form = "snippet" // fills the gap in the problem's own code, as in DS-1000
)

// Case is an input and the output that it must give. For a script they are text.
// For a function they are JSON: the list of arguments, and the result.
type Case struct {
	Input  string `json:"input"`
	Output string `json:"output"`
}

// Problem is the public half of a task.
type Problem struct {
	Kind       Kind     `json:"kind"`
	Text       string   `json:"text"`
	EntryPoint string   `json:"entry_point,omitempty"` // code: the function to define
	Examples   []string `json:"examples,omitempty"`    // code: public Python assertions
	Form       Form     `json:"form,omitempty"`        // code
	Samples    []Case   `json:"samples,omitempty"`     // script: the cases that the text itself shows
	Labels     []string `json:"labels,omitempty"`      // label: the classes
	MayAbstain bool     `json:"may_abstain,omitempty"` // qa: the passage may hold no answer
	Symbolic   bool     `json:"symbolic,omitempty"`    // math: the answer may be an expression, however plain the text
	// Preamble is how Text starts when every task of a file was given the same instruction.
	Preamble string `json:"preamble,omitempty"`
}

// Gold is the private half of a task.
type Gold struct {
	Answers      []string // any of them is right
	Unanswerable bool     // qa: only abstaining is right
	// Test is Python that raises unless a function is right, or a snippet's DS-1000 test program.
	Test      string
	Cases     []Case // code: all must hold, as well as any Test
	Reference string // code: the publisher's solution, if there is one
}

// Task is one problem and the means to grade it.
type Task struct {
	ID      string  `json:"id"`     // unique within a source, and stable
	Source  string  `json:"source"` // the benchmark or file it came from
	Problem Problem `json:"problem"`
	Gold    Gold    `json:"-" msgpack:"-"`
}
