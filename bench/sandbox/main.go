// Command sandbox times HumanEval's reference solutions in our sandbox and in the
// unsandboxed human-eval harness. Each side is a fresh process with two workers, so
// start-up counts. The last line is the harness's median time divided by ours.
package main

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"flowcanvas/bench/internal/summary"
	"flowcanvas/internal/sandbox"
)

const (
	workers  = 2
	problems = 164
)

const harness = `
import os, sys, tempfile
from human_eval.data import read_problems, write_jsonl
from human_eval.evaluation import evaluate_functional_correctness
data, workers = sys.argv[1], int(sys.argv[2])
with tempfile.TemporaryDirectory() as folder:
    samples = os.path.join(folder, "samples.jsonl")
    write_jsonl(samples, [dict(task_id=name, completion=p["canonical_solution"])
                          for name, p in read_problems(data).items()])
    score = evaluate_functional_correctness(samples, [1], workers, problem_file=data)
assert score == {"pass@1": 1.0}, score
`

func main() {
	log.SetFlags(0)
	rounds := flag.Int("rounds", 5, "timed rounds, after one that warms the file cache")
	once := flag.Bool("once", false, "run our side once, untimed")
	flag.Parse()
	data := filepath.Join(os.Getenv("CANVAS_DATA_DIR"), "humaneval", "HumanEval.jsonl.gz")
	var err error
	if *once {
		err = runSolutions(data)
	} else {
		err = compare(data, *rounds)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func compare(data string, rounds int) error {
	if os.Getenv("CANVAS_DATA_DIR") == "" || os.Getenv("CANVAS_PEER_PYTHON") == "" || rounds < 1 {
		return errors.New("set CANVAS_DATA_DIR and CANVAS_PEER_PYTHON, and ask for at least one round")
	}
	sides := [2][]string{
		{os.Args[0], "-once"},
		{os.Getenv("CANVAS_PEER_PYTHON"), "-c", harness, data, strconv.Itoa(workers)},
	}
	var seconds [2][]float64
	for round := range rounds + 1 {
		for i, command := range sides {
			start := time.Now()
			if out, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
				return fmt.Errorf("%s: %w\n%s", command[0], err, out)
			}
			seconds[i] = append(seconds[i], time.Since(start).Seconds())
		}
		if round > 0 {
			fmt.Printf("round %d: sandbox %.3f s, human-eval %.3f s\n", round, seconds[0][round], seconds[1][round])
		}
	}
	ours, theirs := summary.Median(seconds[0][1:]), summary.Median(seconds[1][1:])
	fmt.Printf("median: sandbox %.3f s, human-eval %.3f s; all %d pass on both\n%.2f\n", ours, theirs, problems, theirs/ours)
	return nil
}

// runSolutions fails unless every reference solution passes its tests.
func runSolutions(data string) error {
	f, err := os.Open(data)
	if err != nil {
		return err
	}
	defer f.Close()
	text, err := gzip.NewReader(f)
	if err != nil {
		return fmt.Errorf("%s: %w", data, err)
	}
	box := sandbox.New()
	defer box.Close()
	var runs errgroup.Group
	runs.SetLimit(workers)
	decoder := json.NewDecoder(text)
	for i := range problems {
		var p map[string]string
		if err := decoder.Decode(&p); err != nil {
			return fmt.Errorf("%s: problem %d: %w", data, i, err)
		}
		runs.Go(func() error {
			result, err := box.Run(context.Background(), sandbox.Program{
				Code:  p["prompt"] + p["canonical_solution"],
				Check: p["test"] + "\ncheck(" + p["entry_point"] + ")",
			})
			if err == nil && !result.Finished {
				return fmt.Errorf("%s: %s", p["task_id"], result.Error)
			}
			return err
		})
	}
	return runs.Wait()
}
