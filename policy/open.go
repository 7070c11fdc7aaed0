package policy

import (
	"context"
	"fmt"

	"flowcanvas/canvas"
	"flowcanvas/env"
	"flowcanvas/internal/lm"
)

// Load returns the designer that `canvas train` left in dir. It plays greedily on the
// engine, under the rules and with the operators that it was trained with.
func Load(ctx context.Context, dir string, engine canvas.Engine) (*Designer, error) {
	saved, err := Find(dir, Card{})
	if err != nil {
		return nil, err
	} else if saved.Kind != DesignerKind || saved.Adapter == "" || saved.Version == 0 {
		return nil, fmt.Errorf("%s holds no designer that canvas trained", dir)
	}
	if engine.Library, err = saved.Operators.Library(canvas.ValidName); err != nil {
		return nil, err
	}
	e, err := env.New(env.Config{Engine: engine, Rules: saved.Rules, MaxTurns: saved.MaxTurns, NoFeedback: saved.NoFeedback})
	if err != nil {
		return nil, err
	}
	model, err := lm.Load(ctx, saved.Base, lm.Options{Precision: saved.Precision})
	if err != nil {
		return nil, err
	}
	adapter, err := model.LoadAdapter(saved.Adapter)
	if err != nil {
		return nil, err
	}
	return NewDesigner(e, model.NewSampler(adapter), saved.Style), nil
}
