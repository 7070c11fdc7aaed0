// Command designer prints how the Go designer turns episodes and awkward texts into
// tokens, for the Python tests to compare with. Its argument is a model, and its
// standard input a JSON list of texts.
package main

import (
	"context"
	"encoding/json"
	"log"
	"math/rand/v2"
	"os"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/internal/lm"
	"flowcanvas/internal/lm/tokenizer"
	"flowcanvas/operators"
	"flowcanvas/policy"
	"flowcanvas/reward"
)

type episode struct {
	Instructions string
	Turns        []env.Turn
	Legal        [][]env.Pattern // before each turn
	Tokens       []int32
	Choices      []lm.Choice
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func main() {
	ctx := context.Background()
	model := must(lm.Load(ctx, os.Args[1], lm.Options{Precision: lm.F32}))
	var out struct {
		Masked, Free        episode
		Openings, NextTurns [][]int32
	}
	out.Masked = play(ctx, model, policy.Style{}, 20)
	out.Free = play(ctx, model, policy.Style{NoActionMask: true}, 4)
	var texts []string
	must(0, json.NewDecoder(os.Stdin).Decode(&texts))
	for _, text := range texts {
		chat := []tokenizer.Message{{Role: "system", Content: text}, {Role: "user", Content: text}}
		out.Openings = append(out.Openings, must(model.Tokenizer.Chat(chat)))
		out.NextTurns = append(out.NextTurns, must(model.Tokenizer.NextTurn(text)))
	}
	must(0, json.NewEncoder(os.Stdout).Encode(out))
}

func play(ctx context.Context, model *lm.Model, style policy.Style, turns int) episode {
	e := must(env.New(env.Config{
		Engine: canvas.Engine{Library: operators.Builtin()}, Rules: must(reward.Preset("default")), MaxTurns: turns,
	}))
	task := datasets.Task{Problem: datasets.Problem{Kind: datasets.Math, Text: "What is 16 * 7?"}}
	designer := policy.NewDesigner(e, model.NewSampler(nil), style)
	designer.Temperature = 3
	r := must(designer.Rollout(ctx, task, rand.New(rand.NewPCG(1, 0))))
	out := episode{Instructions: e.Instructions(), Turns: r.Turns, Tokens: r.Tokens, Choices: r.Choices}
	again, _ := e.Reset(task)
	for _, turn := range r.Turns {
		out.Legal = append(out.Legal, again.Legal().Patterns())
		must(again.Step(ctx, turn.Action))
	}
	return out
}
