package optimize

import "context"

// Spent is the tokens that the steps so far have used.
func (r *Run) Spent() int { return r.result.Tokens }

// Measure scores a control on the validation tasks. It is logged as a trial, and cannot become the best.
func (r *Run) Measure(ctx context.Context, c Candidate) (Outcome, error) {
	episodes, err := r.try(ctx, c.Name, onAll(c, r.job.Validation))
	return summarise(c.Name, episodes), err
}
