package env

import (
	"context"
	"fmt"

	"flowcanvas/datasets"
)

// Replay plays a recorded episode's actions again and reports the first observation,
// stop reason, output, cost or reward that differs. The executor must repeat its
// replies, as a cached or seeded one does.
func (e *Env) Replay(ctx context.Context, task datasets.Task, recorded Result) error {
	if recorded.Version != resultVersion {
		return fmt.Errorf("the episode's format is version %d, and this program reads version %d", recorded.Version, resultVersion)
	}
	ep, seen, err := e.Start(ctx, task)
	if err != nil {
		return err
	}
	for i, turn := range recorded.Turns {
		if seen.Text != turn.Observation {
			return fmt.Errorf("turn %d: the observation is %q, but %q was recorded", i+1, seen.Text, turn.Observation)
		}
		if seen, err = ep.Step(ctx, turn.Action); err != nil {
			return fmt.Errorf("turn %d: %w", i+1, err)
		}
	}
	if !seen.Done && recorded.Stop.Truncates() {
		if _, err := ep.Truncate(ctx, recorded.Stop); err != nil {
			return err
		}
	}
	result := ep.Result()
	for _, field := range []struct {
		name      string
		got, want any
	}{
		{"stop reason", result.Stop, recorded.Stop},
		{"workflow", result.DSL, recorded.DSL},
		{"output", result.Output.Text, recorded.Output.Text},
		{"cost", result.Cost, recorded.Cost},
		{"reward", result.Parts, recorded.Parts},
	} {
		if field.got != field.want {
			return fmt.Errorf("the %s is %+v, but %+v was recorded", field.name, field.got, field.want)
		}
	}
	return nil
}
