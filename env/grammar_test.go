package env_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"flowcanvas/env"
	"flowcanvas/operators"
	"flowcanvas/reward"
)

var freeTexts = []string{"", "Be brief.", "finish", "<action>add</operator>", "a\nthink b", "\xff", "default"}

// sentence walks the grammar at random.
func sentence(t *testing.T, g env.Grammar, rng *rand.Rand) string {
	var words []string
	for {
		switch next := g.Next(words); {
		case next.Text:
			return strings.Join(append(words, freeTexts[rng.IntN(len(freeTexts))]), " ")
		case next.End && (len(next.Words) == 0 || rng.IntN(2) == 0):
			return strings.Join(words, " ")
		case len(next.Words) == 0:
			t.Fatalf("dead end after %q", words)
		default:
			words = append(words, next.Words[rng.IntN(len(next.Words))])
		}
	}
}

func TestEverySentenceIsAccepted(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	verbs := map[string]bool{}
	for range 1000 {
		e := newEnv(t, func(c *env.Config) {
			c.MaxTurns = 2 + rng.IntN(40)
			c.Rules, _ = reward.Preset([]string{"default", "paper", "lean"}[rng.IntN(3)])
			share := rng.Float64()
			c.Engine.Library = slices.DeleteFunc(c.Engine.Library, func(op operators.Operator) bool {
				return op.Name != "Custom" && rng.Float64() > share
			})
		}).Dry()
		ep, seen := e.Reset(task)
		for !seen.Done {
			text := sentence(t, ep.Legal(), rng)
			verbs[strings.Fields(text)[0]] = true
			if rng.IntN(5) == 0 {
				text = "think " + freeTexts[rng.IntN(4)] + "\n" + text
			}
			preview, ok := ep.Preview(text)
			var err error
			seen, err = ep.Step(t.Context(), text)
			if turns := ep.Result().Turns; err != nil || !ok || !turns[len(turns)-1].Accepted {
				t.Fatalf("%q gave %q, %v", text, seen.Text, err)
			}
			if !seen.Prompt && !reflect.DeepEqual(preview, ep.Structure()) || preview.Operators > 12 {
				t.Fatalf("%q was previewed as %+v, and gave %+v", text, preview, ep.Structure())
			}
		}
		result := ep.Result()
		for _, turn := range result.Turns {
			if turn.Edit == env.NoEdit && !strings.HasSuffix(turn.Action, "finish") {
				t.Fatalf("%q never landed", turn.Action)
			}
		}
		if err := e.Replay(t.Context(), task, result); err != nil {
			t.Fatal(err)
		}
	}
	if len(verbs) != 9 {
		t.Errorf("sentences began with %v; want the eight edits and default", verbs)
	}
}

func TestNextWords(t *testing.T) {
	ep, _ := play(t, newEnv(t, func(c *env.Config) { c.MaxTurns = 8 }).Dry(), task, sound[:5]...)
	for words, want := range map[string]env.Next{
		"":                 {Words: strings.Fields("add parallel if loop delete modify prompt finish")},
		"add Plan":         {Words: []string{"at"}, End: true},
		"add Plan at":      {Words: []string{"0", "1"}},
		"if Verify Revise": {End: true}, // a third prompt turn would not fit
		"delete":           {Words: []string{"1", "2"}},
		"modify 2":         {Words: []string{"Test", "Review"}},
		"prompt 3":         {Text: true},
		"if Custom":        {},
	} {
		if got := ep.Legal().Next(strings.Fields(words)); !reflect.DeepEqual(got, want) {
			t.Errorf("after %q: %+v; want %+v", words, got, want)
		}
	}
}

func TestPatternsHoldExactlyTheSentences(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 10 {
		ep, seen := newEnv(t, func(c *env.Config) { c.MaxTurns = 2 + rng.IntN(20) }).Dry().Reset(task)
		for ; !seen.Done; seen, _ = ep.Step(t.Context(), sentence(t, ep.Legal(), rng)) {
			g := ep.Legal()
			var walked, spelt []string
			var walk func(words []string)
			walk = func(words []string) {
				next := g.Next(words)
				if next.End || next.Text {
					walked = append(walked, fmt.Sprint(words, next.Text))
				}
				for _, word := range next.Words {
					walk(append(slices.Clip(words), word))
				}
			}
			walk(nil)
			var spell func(p env.Pattern, words []string)
			spell = func(p env.Pattern, words []string) {
				if len(words) == len(p.Words) {
					spelt = append(spelt, fmt.Sprint(words, p.Text))
					return
				}
				for _, word := range p.Words[len(words)] {
					spell(p, append(slices.Clip(words), word))
				}
			}
			for _, p := range g.Patterns() {
				spell(p, nil)
			}
			slices.Sort(walked)
			if slices.Sort(spelt); !slices.Equal(walked, spelt) {
				t.Fatalf("on %s the grammar has %d sentences and its patterns %d", ep.Result().DSL, len(walked), len(spelt))
			}
		}
	}
}
