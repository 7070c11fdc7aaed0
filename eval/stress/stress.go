// Package stress makes tasks and engines harder, to measure how much a score depends
// on easy conditions. Every change is a function of its arguments alone, so each
// candidate meets the same ones, in any order and after any resume. None reads a
// task's gold.
package stress

import (
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"

	"flowcanvas/executor"
	"flowcanvas/operators"
)

// FailureRate is the share of calls that [Failing] spoils.
const FailureRate = 0.2

// Failing answers some requests with nothing, at no cost. It strikes calls and not
// operators, so that it is as hard on one operator that makes five calls as on five that make one.
func Failing(inner executor.Executor, seed uint64) executor.Executor { return failing{inner, seed} }

type failing struct {
	executor.Executor
	seed uint64
}

func (f failing) Complete(ctx context.Context, req executor.Request) (executor.Reply, error) {
	if random(f.seed, req.Messages, req.Seed).Float64() < FailureRate {
		return executor.Reply{}, nil
	}
	return f.Executor.Complete(ctx, req)
}

// Tight gives every reply a quarter of the tokens that its request allows.
func Tight(inner executor.Executor) executor.Executor { return tight{inner} }

type tight struct{ executor.Executor }

func (t tight) Complete(ctx context.Context, req executor.Request) (executor.Reply, error) {
	req.MaxTokens = (req.MaxTokens + 3) / 4
	return t.Executor.Complete(ctx, req)
}

// Without returns a library that no longer offers an operator.
func Without(library operators.Library, name string) operators.Library {
	return slices.DeleteFunc(slices.Clone(library), func(op operators.Operator) bool { return op.Name == name })
}

// Disabled returns a library in which an operator fails and hands on its input, for
// workflows that name it and cannot be changed.
func Disabled(library operators.Library, name string) operators.Library {
	library = slices.Clone(library)
	for i := range library {
		if library[i].Name == name {
			library[i].Run = func(_ context.Context, c operators.Call) (operators.Value, error) {
				c.Input.Failure = name + " is withheld"
				return c.Input, nil
			}
		}
	}
	return library
}

// random returns a generator that depends on the seed and on how the values print.
func random(seed uint64, values ...any) *rand.Rand {
	h := fnv.New64a()
	fmt.Fprintln(h, values...)
	return rand.New(rand.NewPCG(seed, h.Sum64()))
}
