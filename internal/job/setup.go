package job

import (
	"fmt"
	"strings"

	"flowcanvas/canvas"
	"flowcanvas/internal/rundir"
	"flowcanvas/policy"
)

// Setup is what a job's answers depend on, beside its tasks. It holds no secret.
type Setup struct {
	Name     string        `json:"name"`               // of the policy or workflow
	Workflow *canvas.Graph `json:"workflow,omitempty"` // if it is fixed
	Designer string        `json:"designer,omitempty"` // otherwise, what changes with the policy
	// Card has the environment's rules and the operators on offer.
	Card policy.Card `json:"card"`
	Seed uint64      `json:"seed"`

	Executor     string `json:"executor"` // the main one's spec
	Identity     string `json:"executor_identity"`
	ExecutorSeed int64  `json:"executor_seed"`
	MaxTokens    int    `json:"max_tokens"`
	NoSandbox    bool   `json:"no_sandbox,omitempty"`

	Approve []string `json:"approve,omitempty"` // the operators that wait for a person
	WorkDir string   `json:"work_dir"`          // what the paths in the folder's settings start from
}

// Check names the first thing that has changed since the job began, and would make its answers inconsistent.
func (s Setup) Check(now Setup) error {
	for _, part := range []struct {
		name     string
		was, now any
	}{
		{"the workflow", s.Workflow, now.Workflow},
		{"the policy", s.Designer, now.Designer},
		{"the executor's model or address", s.Identity, now.Identity},
		{"whether code can run here", s.NoSandbox, now.NoSandbox},
		{"an operator or rule", s.Card, now.Card},
		{"the list of operators to approve", strings.Join(s.Approve, " "), strings.Join(now.Approve, " ")},
	} {
		if asJSON(part.was) != asJSON(part.now) {
			return fmt.Errorf("%s has changed since the run began; restore it, or start a new run", part.name)
		}
	}
	return nil
}

// asJSON is for values that always encode.
func asJSON(v any) string {
	var text strings.Builder
	_ = rundir.NewEncoder(&text).Encode(v)
	return strings.TrimSpace(text.String())
}
