package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"flowcanvas/executor"
	"flowcanvas/policy"
)

// checkPolicy reads what a --policy names: a run folder, a PEFT folder, ollama:MODEL
// or openai:MODEL. It downloads nothing. A world opened afterwards can build the policy.
func (o *options) checkPolicy(c *cli.Context, spec string) error {
	saved := policy.Saved{Card: o.card}
	if executor.IsRemote(spec) {
		if err := executor.CheckSpec(spec); err != nil {
			return asUsage(err)
		}
	} else {
		var err error
		if saved, err = policy.Find(spec, o.card); err != nil {
			return err
		}
		saved.Card = o.override(c, saved.Card)
		if saved.Operators, err = o.savedOperators(c, saved.Operators); err != nil {
			return fmt.Errorf("%s: %w", spec, err)
		}
		replace(c, "designer", &saved.Base, o.designer)
	}
	o.policies[spec] = saved
	return nil
}
