package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/urfave/cli/v2"

	"flowcanvas/actions"
	"flowcanvas/canvas"
	"flowcanvas/operators"
	"flowcanvas/reward"
)

// operatorsFile is a run's own copy of the operators that its user defined.
const operatorsFile = "operators.yaml"

func operatorFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Category: models, Name: "operator-file", Usage: "add the operators defined in a YAML `FILE`"},
		&cli.StringSliceFlag{Category: models, Name: "operators", Usage: "offer only these `NAMES`, separated by commas (default: all)"},
		&cli.StringSliceFlag{Category: models, Name: "allow-executor", Usage: "let a saved policy's own operators call this `EXECUTOR`"},
	}
}

// checkOperators reads the operator files, and fills in the library and the card's operators.
func (o *options) checkOperators(c *cli.Context) (err error) {
	set := &o.card.Operators
	for _, path := range c.StringSlice("operator-file") {
		if err := set.ReadFile(path, canvas.ValidName); err != nil {
			return err
		}
	}
	for i, d := range set.Defined {
		set.Defined[i].Executor = absoluteSpec(d.Executor)
	}
	given := c.StringSlice("operators")
	if set.Only = strings.Fields(strings.ReplaceAll(strings.Join(given, " "), ",", " ")); len(given) > 0 && len(set.Only) == 0 {
		return errors.New("--operators names no operator")
	}
	o.library, err = set.Library(canvas.ValidName)
	var unknown *operators.UnknownError
	switch {
	case errors.As(err, &unknown) && strings.ContainsAny(unknown.Name, "./"):
		return fmt.Errorf("--operators takes names; for a file, use --operator-file %s", unknown.Name)
	case unknown != nil:
		return fmt.Errorf("--operators: %s", actions.Unknown("operator", unknown.Name, canvas.Names(unknown.Among)))
	case err != nil:
		return err
	case !offers(o.library, operators.Solver):
		return errors.New("--operators names no solver, so no workflow could answer")
	case c.Command.Name == "train" || c.Command.Name == "serve":
		return checkGate(o.library, o.card.Rules)
	}
	return nil
}

func offers(library operators.Library, roles ...operators.Role) bool {
	return slices.ContainsFunc(library, func(op operators.Operator) bool { return slices.Contains(roles, op.Role) })
}

// checkGate fails if no workflow of these operators could be rewarded for its answer.
func checkGate(library operators.Library, rules reward.Rules) error {
	best, lacks := 1.0, []string(nil)
	for _, term := range []struct {
		needs  string
		weight float64
		met    bool
	}{
		{"checker", rules.Weights.Checker, offers(library, operators.Checker)},
		{"formatter", rules.Weights.Format, offers(library, operators.Formatter)},
		{"checker, reviser or merger for control", rules.Weights.Control, rules.Presence || offers(library, operators.Checker, operators.Reviser, operators.Merger)},
	} {
		if !term.met && term.weight > 0 {
			best, lacks = best-term.weight, append(lacks, term.needs)
		}
	}
	if lacks != nil && max(best, 0) < rules.Threshold-1e-9 {
		return fmt.Errorf("--operators names no %s, so no answer could earn a reward; add one, or use --rules lean", strings.Join(lacks, " and no "))
	}
	return nil
}

// savedOperators returns the operators that a saved policy plays with: those that
// --operators names or else its own, where the user's files may redefine them. A folder
// may come from anyone, so it cannot choose an executor by itself.
func (o *options) savedOperators(c *cli.Context, saved operators.Set) (operators.Set, error) {
	if len(o.card.Operators.Only) > 0 {
		return o.card.Operators, nil
	}
	allowed := append([]string{o.executor}, c.StringSlice("allow-executor")...)
	saved.Defined = slices.Clone(saved.Defined)
	for _, own := range o.card.Operators.Defined {
		allowed = append(allowed, own.Executor)
		if i := slices.IndexFunc(saved.Defined, func(d operators.Definition) bool { return d.Name == own.Name }); i >= 0 {
			saved.Defined[i] = own
		}
	}
	library, err := saved.Library(canvas.ValidName)
	for _, op := range library {
		if op.Executor != "" && !slices.Contains(allowed, op.Executor) {
			return saved, usagef("its operator %s calls the executor %q; to let it, pass --allow-executor %s", op.Name, op.Executor, shellescape.Quote(shellescape.StripUnsafe(op.Executor)))
		}
	}
	return saved, err
}
