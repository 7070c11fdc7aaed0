package main

import (
	"errors"

	"github.com/urfave/cli/v2"

	"flowcanvas/executor"
	"flowcanvas/operators"
)

// executorOptions say what runs a workflow.
type executorOptions struct {
	executor     string
	executorSeed int64
	maxTokens    int
	library      operators.Library // the operators on offer, once checkOperators has passed
}

func newExecutorOptions() executorOptions { return executorOptions{executor: executor.Default} }

func (o *executorOptions) executorFlags() []cli.Flag {
	return []cli.Flag{
		stringFlag(models, &o.executor, "executor", "hf:NAME_OR_FOLDER, ollama:MODEL or openai:MODEL"),
		&cli.Int64Flag{Category: models, Name: "executor-seed", Usage: "seeds the samples that answer repeated requests", Destination: &o.executorSeed},
		intFlag(models, &o.maxTokens, "max-tokens", "longest executor reply; 0 keeps each operator's own limit"),
	}
}

func (o *executorOptions) checkExecutor() error {
	if o.maxTokens < 0 {
		return errors.New("max-tokens cannot be negative")
	}
	o.executor = absoluteSpec(o.executor)
	return executor.CheckSpec(o.executor)
}
