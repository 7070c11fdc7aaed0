package reward_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"flowcanvas/canvas"
	"flowcanvas/operators"
	"flowcanvas/reward"
)

func structureOf(t testing.TB, rules reward.Rules, dsl string) reward.Structure {
	t.Helper()
	g, err := canvas.Parse(dsl, operators.Builtin())
	if err != nil {
		t.Fatal(err)
	}
	return rules.Structure(g, operators.Builtin())
}

func preset(t testing.TB, name string) reward.Rules {
	t.Helper()
	rules, err := reward.Preset(name)
	if err != nil || rules.Validate() != nil {
		t.Fatal(err, rules.Validate())
	}
	return rules
}

func TestPaddingEarnsNothing(t *testing.T) {
	for _, c := range []struct {
		dsl     string
		live    int
		missing string
	}{
		{"Custom -> Verify ? Revise : done -> Format", 4, ""},
		{"Programmer -> Test ? Custom : done -> Format", 4, ""},
		{"Custom -> (Verify -> Revise) * 2 -> Format", 4, ""},
		{"Plan -> (Custom -> Verify) * 2 -> Format", 4, ""},
		{"Custom -> Verify ? Plan : done -> Custom -> Format", 5, ""},
		{"[Custom, Custom] -> ScEnsemble -> Verify -> Revise -> Format", 6, ""},
		{"[Custom, Programmer] -> Verify ? ScEnsemble : done -> Format", 5, ""},
		{"Custom -> Verify ? Revise : done -> Format -> Review", 4, ""},

		{"", 0, "solver checker format size control"},
		{"Revise -> Format", 0, "solver checker format size control"},
		{"Custom -> (Test) * 1 -> ScEnsemble -> Format", 2, "checker size control"},
		{"Custom -> (Test) * 3 -> Format -> Format -> Format", 2, "checker size control"},
		{"Custom -> Custom -> Custom -> Plan", 1, "checker format size control"},
		{"Plan -> Decompose -> Custom", 2, "checker format size control"},
		{"Format -> Custom -> Verify ? Revise : done", 3, "format size"},
		{"Custom -> Format -> Verify ? Revise : done", 3, "format size"},
		{"Plan -> Verify ? Custom : done -> Format", 3, "checker size control"},
		{"Plan -> Custom -> Verify ? Format : done", 2, "checker format size control"},
		{"Plan -> Custom -> Verify ? Format : Format", 3, "checker size control"},
		{"Plan -> Custom -> Verify ? Review : Test -> Format", 3, "checker size control"},
		{"Plan -> Custom -> Verify ? ScEnsemble : Revise -> Format", 3, "checker size control"},
		{"Plan -> Custom -> Verify ? Plan : done -> Format", 3, "checker size control"},
		{"Custom -> Verify ? Custom : Custom -> Format", 2, "checker size control"},
		{"Custom -> Verify ? Revise : done -> Custom -> Format", 2, "checker size control"},
		{"Custom -> Review -> Verify -> Revise -> Format", 4, "control"},
		{"Custom -> (Test) * 2 -> Revise -> Format", 4, "control"},
		{"Custom -> Verify -> (Revise) * 1 -> Format", 4, "control"},
		{"Custom -> Verify -> Revise -> (Format) * 3", 4, "control"},
		{"(Plan -> Custom) * 3 -> Verify -> Revise -> Format", 5, "control"},
		{"(Custom -> Verify) * 1 -> Revise -> Format", 4, "control"},
		{"[Custom, Programmer] -> Verify -> Revise -> Format", 4, "control"},
		{"[Plan, Decompose] -> ScEnsemble -> Custom -> Verify -> Revise -> Format", 5, "control"},
		{"[Plan, Custom] -> ScEnsemble -> Verify -> Revise -> Format", 4, "control"},
		{"Custom -> [Verify, Review] -> Aggregate -> Revise -> Format", 4, "control"},
		{"[Custom, Custom] -> ScEnsemble -> Aggregate -> Format", 4, "checker"},
		{"[Custom, Custom] -> Format -> ScEnsemble", 2, "checker size control"},
		{"Plan -> Custom -> (Revise) * 2 -> Format", 4, "checker"},
	} {
		s := structureOf(t, preset(t, "default"), c.dsl)
		if missing := strings.Join(s.Missing, " "); s.Live != c.live || missing != c.missing || s.Gate != (missing == "") || s.Gate != (s.S == 1) {
			t.Errorf("%s: %+v; want %d live and missing %q", c.dsl, s, c.live, c.missing)
		}
	}
}

func TestPresetRewards(t *testing.T) {
	const sound, padded = "Custom -> Verify ? Revise : done -> Format", "Plan -> Plan -> Custom -> (Test) * 1 -> ScEnsemble -> Format"
	for _, c := range []struct {
		rules, dsl string
		answer     float64
		tokens     int
		reward     float64
		finish     bool
	}{
		{"default", sound, 1, 2000, 0.85, true},
		{"default", sound, 0.5, 9000, 0.35, true},
		{"default", sound, 0, 10, 0, true},
		{"default", padded, 1, 0, -0.8, true},
		{"default", "Plan", 0, 0, -1, false},
		{"paper", sound, 1, 0, -0.2, false},
		{"paper", padded, 1, 9000, 1, true},
		{"lean", "Custom", 1, 2000, 0.85, true},
		{"lean", "", 0, 0, 0, false},
	} {
		rules := preset(t, c.rules)
		s := structureOf(t, rules, c.dsl)
		if p := rules.Parts(s, c.answer, c.tokens); math.Abs(p.Reward-c.reward) > 1e-12 || p.Answer != c.answer || s.CanFinish != c.finish {
			t.Errorf("%+v: got %+v from %+v", c, p, s)
		}
	}
}

func TestSumsMeetTheThreshold(t *testing.T) {
	rules := preset(t, "default")
	rules.Weights, rules.Threshold = reward.Weights{Checker: 0.1, Format: 0.1, Size: 0.1, Control: 0.7}, 0.3
	if s := structureOf(t, rules, "Custom -> Verify -> Revise -> Format"); rules.Validate() != nil || !s.Gate || s.S != 0.3 {
		t.Errorf("got %+v, %v", s, rules.Validate())
	}
}

func TestRulesOutOfRange(t *testing.T) {
	for want, spoil := range map[string]func(*reward.Rules){
		"sum to 1.2": func(r *reward.Rules) { r.Weights.Size = 0.4 },
		"lambda":     func(r *reward.Rules) { r.Lambda = math.NaN() },
		"threshold":  func(r *reward.Rules) { r.Threshold = 1.5 },
		"budget":     func(r *reward.Rules) { r.Budget = 0 },
		"size is 99": func(r *reward.Rules) { r.Size = 99 },
	} {
		rules := preset(t, "default")
		spoil(&rules)
		if err := rules.Validate(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
	if _, err := reward.Preset("strict"); err == nil {
		t.Error("an unknown preset was accepted")
	}
}
