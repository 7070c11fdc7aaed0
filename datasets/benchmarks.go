package datasets

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"flowcanvas/internal/hub"
)

// published is a benchmark's file as its publisher serves it.
type published struct {
	path   string // within the data folder or the cache
	url    string
	sha256 string
}

const (
	gsm8kHome     = "https://raw.githubusercontent.com/openai/grade-school-math/3101c7d5072418e28b9008a6636bde82a006892c/grade_school_math/data/"
	humanEvalHome = "https://raw.githubusercontent.com/openai/human-eval/6d43fb980f9fee3c892a914eda09951f772ad10d/data/"
)

var (
	gsm8kTrain    = published{"gsm8k/train.jsonl", gsm8kHome + "train.jsonl", "17f347dc51477c50d4efb83959dbb7c56297aba886e5544ee2aaed3024813465"}
	gsm8kTest     = published{"gsm8k/test.jsonl", gsm8kHome + "test.jsonl", "3730d312f6e3440559ace48831e51066acaca737f6eabec99bccb9e4b3c39d14"}
	humanEvalTest = published{"humaneval/HumanEval.jsonl.gz", humanEvalHome + "HumanEval.jsonl.gz", "b796127e635a67f93fb35c04f4cb03cf06f38c8072ee7cee8833d7bee06979ef"}
)

// read parses the file from the data folder if it is there, and otherwise from the
// cache, downloading it if need be.
func (f published) read(ctx context.Context, opt Options, parse func(index int, line []byte) (Task, error)) ([]Task, error) {
	if opt.Dir != "" {
		if _, err := os.Stat(opt.Dir); err != nil {
			return nil, fmt.Errorf("data folder: %w", err)
		}
		if tasks, err := readTasks(filepath.Join(opt.Dir, f.path), parse); !errors.Is(err, os.ErrNotExist) {
			return tasks, err
		}
	}
	if opt.CacheDir == "" {
		return nil, fmt.Errorf("%s is not in the data folder, and there is no cache folder to download it to", f.path)
	}
	path := filepath.Join(opt.CacheDir, "datasets", f.path)
	if err := hub.Download(ctx, f.url, f.sha256, path, opt.Progress); err != nil {
		return nil, fmt.Errorf("%w; to work offline, put %s in the folder that --data-dir names", err, f.path)
	}
	return readTasks(path, parse)
}

// gsm8k has no published validation split, so a tenth of its training file is held out.
func gsm8k(ctx context.Context, split Split, opt Options) ([]Task, error) {
	file, part := gsm8kTrain, Train
	if split == Test {
		file, part = gsm8kTest, Test
	}
	tasks, err := file.read(ctx, opt, func(index int, line []byte) (Task, error) {
		var in struct{ Question, Answer string }
		if err := decode(line, &in); err != nil {
			return Task{}, err
		}
		_, number, _ := strings.Cut(in.Answer, "####")
		if number = strings.TrimSpace(number); in.Question == "" || number == "" {
			return Task{}, errors.New(`expected a "question", and an "answer" that ends "#### NUMBER"`)
		}
		return Task{
			ID: fmt.Sprintf("gsm8k/%s/%d", part, index), Source: "gsm8k",
			Problem: Problem{Kind: Math, Text: in.Question},
			Gold:    Gold{Answers: []string{number}},
		}, nil
	})
	return slices.DeleteFunc(tasks, func(t Task) bool {
		return split != Test && (splitOf(t.Problem) == Validation) != (split == Validation)
	}), err
}

func humanEval(ctx context.Context, split Split, opt Options) ([]Task, error) {
	if split != Test {
		return nil, fmt.Errorf("humaneval has no %s split: it is for testing only", split)
	}
	return humanEvalTest.read(ctx, opt, func(_ int, line []byte) (Task, error) {
		var in struct {
			ID           string `json:"task_id"`
			Entry        string `json:"entry_point"`
			Prompt, Test string
		}
		if err := decode(line, &in); err != nil {
			return Task{}, err
		}
		if in.ID == "" || in.Prompt == "" || in.Test == "" || !identifier.MatchString(in.Entry) {
			return Task{}, errors.New(`expected "task_id", "prompt", "entry_point" and "test"`)
		}
		return Task{
			ID: in.ID, Source: "humaneval",
			Problem: Problem{Kind: Code, Text: in.Prompt, EntryPoint: in.Entry, Examples: docExamples(in.Prompt, in.Entry)},
			Gold:    Gold{Test: runnable(in.Test, in.Entry)},
		}, nil
	})
}
