// Library shows canvas as a Go library. It answers a question with a fixed workflow
// and, given a run folder, with the designer there too.
//
//	go run ./examples/library [RUN]
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/executor"
	"flowcanvas/operators"
	"flowcanvas/policy"
)

func main() {
	ctx := context.Background()
	model, err := executor.Open(ctx, "hf:HuggingFaceTB/SmolLM2-360M-Instruct", nil)
	if err == nil {
		err = answer(ctx, os.Stdout, model, os.Args[1:])
	}
	if err != nil {
		log.Fatal(err)
	}
}

func answer(ctx context.Context, out io.Writer, model executor.Executor, runs []string) error {
	box := operators.NewSandbox()
	defer box.Close()
	engine := canvas.Engine{Library: operators.Builtin(), Executor: model, Sandbox: box}
	problem := datasets.Problem{Kind: datasets.Math, Text: "A hall has 14 rows of 12 chairs. How many chairs are there?"}

	graph, err := canvas.Parse("Programmer -> Test ? Revise -> Format", engine.Library)
	if err != nil {
		return err
	}
	run, err := engine.Session(problem).Run(ctx, graph)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, run.Output.Text, "from", graph)

	for _, dir := range runs {
		designer, err := policy.Load(ctx, dir, engine)
		if err != nil {
			return err
		}
		episode, err := designer.Play(ctx, datasets.Task{Problem: problem}, rand.New(rand.NewPCG(0, 0)))
		if err != nil {
			return err
		}
		fmt.Fprintln(out, episode.Output.Text, "from", episode.DSL)
	}
	return nil
}
