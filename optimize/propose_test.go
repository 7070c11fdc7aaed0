package optimize

import (
	"testing"

	"flowcanvas/canvas"
	"flowcanvas/operators"
)

// Whatever a reply says, it is refused or leaves a workflow that runs and that its own script builds again.
func FuzzApply(f *testing.F) {
	f.Add("1. `add Plan at 0`\nif Test Revise Format\nfinish")
	f.Add("parallel Custom Plan Test\nadd ScEnsemble\nprompt 2 Go.\nloop 2 Verify Revise\ndelete 1")
	r := &Run{}
	r.Config.Engine.Library = operators.Builtin()
	f.Fuzz(func(t *testing.T, reply string) {
		g, _, err := r.apply(reply, r.Chain("Custom"))
		if g = r.Tidy(g); err != nil {
			return
		}
		again, _, err := r.apply(Script(g), canvas.Graph{})
		if err != nil || g.Check(r.Library()) != nil || again.String() != g.String() {
			t.Errorf("%s was built again as %s: %v", g, again, err)
		}
	})
}
