package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"flowcanvas/executor"
)

const spending = "Spending" // a heading of --help

// spendingFlagNames change how fast a run goes and where it stops, but not what it learns.
var spendingFlagNames = []string{"token-cap", "price", "concurrency", "requests-per-minute", "tokens-per-minute"}

// spendingOptions say what executors cost and how much of them may be used.
type spendingOptions struct {
	dryRun   bool
	tokenCap string
	limits   executor.Limits
	// Once checkSpending has passed:
	cap    *executor.Cap
	prices map[string]executor.Price
}

func (o *spendingOptions) spendingFlags() []cli.Flag {
	return []cli.Flag{
		boolFlag(spending, &o.dryRun, "dry-run", "estimate tokens and dollars, and call no executor"),
		stringFlag(spending, &o.tokenCap, "token-cap", fmt.Sprintf(
			"stop before paying for more than `N` tokens, resumes included, or none (default: %d, on openai: executors only)", executor.DefaultCap.Tokens)),
		&cli.StringSliceFlag{Category: spending, Name: "price", Usage: "dollars for a million prompt and output tokens, as `[EXECUTOR=]IN,OUT`; repeat it for each executor"},
		intFlag(spending, &o.limits.Concurrency, "concurrency", "requests in flight to each remote executor"),
		intFlag(spending, &o.limits.RequestsPerMinute, "requests-per-minute", "to each remote executor; 0 for no limit"),
		intFlag(spending, &o.limits.TokensPerMinute, "tokens-per-minute", "likewise"),
	}
}

// checkSpending reads the cap and the prices. A price without an executor is main's.
func (o *spendingOptions) checkSpending(c *cli.Context, main string) (err error) {
	switch {
	case o.dryRun && c.Command.Name != "train" && c.Command.Name != "eval":
		return errors.New("only train and eval have a dry run")
	case o.limits.Concurrency < 1:
		return errors.New("concurrency must be at least 1")
	case o.limits.RequestsPerMinute < 0 || o.limits.TokensPerMinute < 0:
		return errors.New("requests-per-minute and tokens-per-minute cannot be negative")
	}
	o.prices = map[string]executor.Price{}
	for _, given := range c.StringSlice("price") {
		spec, amounts := main, given
		if at := strings.LastIndexByte(given, '='); at >= 0 {
			spec, amounts = absoluteSpec(strings.TrimSpace(given[:at])), given[at+1:]
		}
		prompt, output, _ := strings.Cut(amounts, ",")
		price := executor.Price{Prompt: amount(prompt), Output: amount(output)}
		if price.Prompt < 0 || price.Output < 0 || executor.CheckSpec(spec) != nil {
			return fmt.Errorf("price %q: give dollars for a million prompt and output tokens, as 0.15,0.6 or openai:MODEL=0.15,0.6", given)
		}
		o.prices[spec] = price
	}
	switch tokens := amount(o.tokenCap); {
	case o.tokenCap == "":
		o.cap = &executor.DefaultCap
	case o.tokenCap == "none":
	case tokens < 0 || tokens != math.Trunc(tokens):
		return fmt.Errorf("token-cap %q: give a number of tokens, such as 500000 or 2e7, or none", o.tokenCap)
	default:
		o.cap = &executor.Cap{Tokens: int64(tokens), All: true}
	}
	return nil
}

// checkPrices fails if dollars would be reported for some of the executors that bill, but not for all.
func (o *spendingOptions) checkPrices(specs []string) error {
	for _, spec := range specs {
		if _, priced := o.prices[spec]; !priced && len(o.prices) > 0 && executor.IsBilled(spec) {
			return usagef("%s has no price, so the dollars would be too few; add --price %[1]s=IN,OUT", spec)
		}
	}
	return nil
}

// amount reads a number from 0 to 10¹⁵, and returns -1 for anything else.
func amount(text string) float64 {
	if n, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil && n >= 0 && n <= 1e15 {
		return n
	}
	return -1
}
