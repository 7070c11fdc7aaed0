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
	Code    string        // run first, in a fresh module
	Check   string        // run next, in the same namespace; may be empty
	Main    bool          // whether the module's __name__ is "__main__"
	Body    bool          // whether Code may be a function's body, with return and nonlocal at its top level
	Stdin   string        // standard input
	Timeout time.Duration // processor time allowed; 0 means the default
	Memory  int           // bytes allowed; 0 means the default
	Output  int           // bytes of standard output allowed; 0 means the default
	Stack   Stack         // the libraries to have imported already
}

// Result is what a program did.
type Result struct {
	// Finished is true only on evidence that Code and Check both ran to their end.
	Finished bool
	// Exited is true if the program chose to end early, as a script may: by
	// SystemExit, or with status 0. It has not Finished.
	Exited bool
	Stdout string
	// Error says why it did not finish, in a line or two with no paths or
	// addresses, so that the same program always gives the same text.
	Error    string
	TimedOut bool
}

// Ended reports whether the program ended as a script may: at its end, or by choice.
func (r Result) Ended() bool { return r.Finished || r.Exited }
