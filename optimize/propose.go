package optimize

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"flowcanvas/actions"
	"flowcanvas/canvas"
	"flowcanvas/executor"
	"flowcanvas/policy"
)

const (
	// temperature is the optimizer's. A greedy one would repeat a refused proposal for ever.
	temperature = 1.0
	// remoteTokens leaves a model on a server room to think before it answers.
	remoteTokens = 2048
)

// Ask puts a request to the optimizer, with a seed of its own. A model in this process may write up
// to maxTokens. A request too long for the model gets an empty reply, and the log says why.
func (r *Run) Ask(ctx context.Context, messages []executor.Message, maxTokens int) (string, error) {
	if r.editor == nil {
		maxTokens = remoteTokens
	}
	req := executor.Request{Executor: r.job.Optimizer, Messages: messages, MaxTokens: maxTokens, Temperature: temperature, Seed: int64(r.Rand.Int32())}
	return r.ask(messages, func(*Step) (executor.Reply, error) { return r.meter.Complete(ctx, req) })
}

func (r *Run) ask(messages []executor.Message, call func(*Step) (executor.Reply, error)) (string, error) {
	s, _, err := r.step(Proposed, Digest(messages), func(s *Step) ([]policy.Episode, error) {
		reply, err := call(s)
		if s.Prompt, s.Text = messages, reply.Text; errors.Is(err, executor.ErrTooLong) {
			s.Failure, err = err.Error(), nil
		}
		return nil, err
	})
	return s.Text, err
}

// Proposal is the optimizer's change to a workflow.
type Proposal struct {
	Candidate       // its Change is the edits, one to a line
	Flaw      error // why it should be skipped: it is malformed, or has been validated already
}

// Propose asks the optimizer for edits to a graph. A model in this process can write only legal
// ones, and cannot finish on a workflow that has been validated, which a small one would do most of the time.
func (r *Run) Propose(ctx context.Context, messages []executor.Message, g canvas.Graph) (p Proposal, err error) {
	var text string
	if r.editor == nil {
		text, err = r.Ask(ctx, messages, remoteTokens)
	} else {
		rng := rand.New(rand.NewPCG(r.Rand.Uint64(), 0))
		text, err = r.ask(messages, func(s *Step) (executor.Reply, error) {
			return r.meter.charge(executor.Request{Messages: messages, MaxTokens: policy.EditorTokens}.MostTokens(), func() (executor.Reply, error) {
				reply, err := r.editor.Edit(ctx, messages, g, r.isNew, rng)
				s.Paid = int64(reply.Tokens()) // no cache stands before it
				return reply, err
			})
		})
	}
	if err != nil {
		return p, err
	}
	g, edits, flaw := r.apply(text, g)
	if p.Flaw = flaw; flaw == nil {
		p.Candidate = r.Workflow(r.Tidy(g))
		p.Flaw = r.Seen(p.Candidate)
	}
	p.Change = strings.Join(edits, "\n")
	return p, nil
}

func (r *Run) isNew(g canvas.Graph) bool {
	g = r.Tidy(g)
	return r.Solves(g) && r.Seen(r.Workflow(g)) == nil
}

var editWords = []actions.Kind{
	actions.Add, actions.Parallel, actions.Conditional, actions.Loop, actions.Delete, actions.Modify, actions.SetPrompt, actions.Finish,
}

// apply makes the edits in a reply: the lines that start with an edit's word in lower case,
// up to any finish. The rest is taken for the model's reasoning.
func (r *Run) apply(reply string, g canvas.Graph) (_ canvas.Graph, edits []string, err error) {
	for line := range strings.Lines(reply) {
		line = strings.Trim(strings.TrimLeft(line, "-*0123456789.) \t"), "` \t\r\n") // as in a Markdown list
		if word, _, _ := strings.Cut(line, " "); !slices.Contains(editWords, actions.Kind(word)) {
			continue
		}
		action, err := actions.Parse(line, canvas.Names(r.Library()))
		if err == nil && action.Kind == actions.Finish {
			break
		}
		if edits = append(edits, line); err == nil {
			g, _, err = g.Apply(action, r.Library())
		}
		if err != nil {
			return g, edits, fmt.Errorf("%s: %w", actions.Quote(line), err)
		}
	}
	switch {
	case edits == nil:
		err = errors.New("the reply has no edit")
	case !r.Solves(r.Tidy(g)):
		err = errors.New("the workflow has no solver")
	}
	return g, edits, err
}
