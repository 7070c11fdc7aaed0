package sandbox

import (
	"context"
	"errors"
	"time"
)

// ErrUnavailable wraps the reason why code cannot be run safely on this machine.
var ErrUnavailable = errors.New("the Python sandbox is unavailable")

// Runner runs Python programs. It is safe for concurrent use. An error means that
// the program could not be run; whatever the program itself did is in the Result.
type Runner interface {
	Run(ctx context.Context, p Program) (Result, error)
}

// Program is untrusted code and the trusted checks to run after it.
type Program struct {
	Code    string        `json:"code"`                 // run first, in a fresh module
	Check   string        `json:"check,omitempty"`      // run next, in the same namespace; may be empty
	Main    bool          `json:"main,omitempty"`       // whether the module's __name__ is "__main__"
	Body    bool          `json:"body,omitempty"`       // whether Code may be a function's body, with return and nonlocal at its top level
	Stdin   string        `json:"stdin,omitempty"`      // standard input
	Timeout time.Duration `json:"timeout_ns,omitempty"` // processor time allowed; 0 means the default
	Memory  int           `json:"memory,omitempty"`     // bytes allowed; 0 means the default
	Output  int           `json:"output,omitempty"`     // bytes of standard output allowed; 0 means the default
	Stack   Stack         `json:"stack,omitempty"`      // the libraries to have imported already
}

// Result is what a program did.
type Result struct {
	// Finished is true only on evidence that Code and Check both ran to their end.
	Finished bool `json:"finished"`
	// Exited is true if the program chose to end early, as a script may: by
	// SystemExit, or with status 0. It has not Finished.
	Exited bool   `json:"exited,omitempty"`
	Stdout string `json:"stdout"`
	// Error says why it did not finish, in a line or two with no paths or
	// addresses, so that the same program always gives the same text.
	Error    string `json:"error,omitempty"`
	TimedOut bool   `json:"timed_out,omitempty"`
}

// Ended reports whether the program ended as a script may: at its end, or by choice.
func (r Result) Ended() bool { return r.Finished || r.Exited }
