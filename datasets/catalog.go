package datasets

import (
	"cmp"
	"strconv"
)

// A benchmark is a data set that has a name. It is kept in a folder of that name.
type benchmark struct {
	kind Kind
	// The publisher's parts. Without a validation part, a tenth of train is held out.
	// Without train either, the benchmark is for testing only.
	train, validation, test *part
	byID                    func(id string) Split // divides test, if that is the only part
	lone                    *part                 // is divided by hash if it is all that the data folder has
	folder                  string                // if not its own name
	gaps                    bool                  // the publisher has rows with nothing to grade by
	abstain                 bool                  // keep the unanswerable questions
	home                    string                // where people can get it
}

// A part is one of a publisher's files, in each layout that it is met in.
type part struct {
	files    []string // patterns in the benchmark's folder, best first; a download gets the first name
	size     int      // tasks in the whole of it
	note     string
	subsets  map[string]string // what the smaller editions among files are
	download download
}

const (
	github        = "https://raw.githubusercontent.com/"
	huggingFace   = "https://huggingface.co/datasets/"
	gsm8kHome     = github + "openai/grade-school-math/3101c7d5072418e28b9008a6636bde82a006892c/grade_school_math/data/"
	humanEvalHome = github + "openai/human-eval/6d43fb980f9fee3c892a914eda09951f772ad10d/data/"
	nqHome        = github + "google-research-datasets/natural-questions/fb26a3073b1fe636c97302890a27b491d6530130/nq_open/"
	squadHome     = "https://rajpurkar.github.io/SQuAD-explorer/dataset/"
	hotpotHome    = "http://curtis.ml.cmu.edu/datasets/hotpot/"
	mathQAZip     = "https://math-qa.github.io/math-QA/data/MathQA.zip"
	triviaHome    = huggingFace + "mandarjoshi/trivia_qa/resolve/main/unfiltered.nocontext/"

	devAsTest = "the test split is the publisher's development set, as the test answers are not public"
)

var (
	squadDev = &part{
		files: list("dev-v2.0.json, squad_v2/validation-*.parquet, validation*.parquet, validation.jsonl, dev-v2.0.sample.json"),
		size:  11873, note: devAsTest, download: download{url: squadHome + "dev-v2.0.json"},
	}
	squadSample = &part{files: list("dev-v2.0.sample.json"), size: squadDev.size, note: "these development questions are split by passage: about half for test, 40% for train and 10% for validation"}
)

// benchmarks pins a download to a hash only where the hash is known to be the publisher's.
var benchmarks = map[string]*benchmark{
	"gsm8k": {
		kind: Math, home: "github.com/openai/grade-school-math",
		train: &part{
			files: list("train.jsonl, main/train-*.parquet, train*.parquet"), size: 7473,
			download: download{url: gsm8kHome + "train.jsonl", sha256: "17f347dc51477c50d4efb83959dbb7c56297aba886e5544ee2aaed3024813465"},
		},
		test: &part{
			files: list("test.jsonl, main/test-*.parquet, test*.parquet"), size: 1319,
			download: download{url: gsm8kHome + "test.jsonl", sha256: "3730d312f6e3440559ace48831e51066acaca737f6eabec99bccb9e4b3c39d14"},
		},
	},
	"math": {
		kind: Math, home: "github.com/hendrycks/math", gaps: true,
		train: &part{files: list("train.jsonl, train/*/*.json, MATH/train/*/*.json, */train-*.parquet, train.parquet, train.sample.jsonl"), size: 7500},
		test: &part{
			files: list("test.jsonl, test/*/*.json, MATH/test/*/*.json, */test-*.parquet, test.parquet, math500.jsonl"), size: 5000,
			subsets:  map[string]string{"math500.jsonl": "it is MATH-500, the usual subset"},
			download: download{url: huggingFace + "HuggingFaceH4/MATH-500/resolve/main/test.jsonl", as: "math500.jsonl", size: 500},
		},
	},
	"aime2025": {
		kind: Math, home: "a transcription with the columns problem and answer, as the MAA publishes no file",
		test: &part{files: list("aime2025.jsonl, aime2025-*.jsonl, test.jsonl, data/*.parquet, *.parquet"), size: 30},
	},
	"mathqa": {
		kind: Choice, home: mathQAZip,
		train:      &part{files: list("train.json, MathQA/train.json, train*.parquet"), size: 29837, download: download{url: mathQAZip, member: "train.json"}},
		validation: &part{files: list("dev.json, MathQA/dev.json, validation*.parquet"), size: 4475, download: download{url: mathQAZip, member: "dev.json"}},
		test:       &part{files: list("test.json, MathQA/test.json, test*.parquet, test.first1000.json"), size: 2985, download: download{url: mathQAZip, member: "test.json"}},
	},
	"hotpotqa": {
		kind: QA, home: "hotpotqa.github.io",
		train: &part{
			files: list("hotpot_train_v1.1.json, distractor/train-*.parquet, train*.parquet, native200.jsonl"), size: 90447,
			download: download{url: hotpotHome + "hotpot_train_v1.1.json"},
		},
		test: &part{
			files: list("hotpot_dev_distractor_v1.json, distractor/validation-*.parquet, validation*.parquet, dev_distractor.sample200.json, dev_distractor.first100.hf.json"),
			size:  7405, note: devAsTest, download: download{url: hotpotHome + "hotpot_dev_distractor_v1.json"},
		},
	},
	"squad_v2": {
		kind: QA, home: squadHome, test: squadDev, lone: squadSample,
		train: &part{
			files: list("train-v2.0.json, squad_v2/train-*.parquet, train*.parquet, train.jsonl"), size: 130319,
			download: download{url: squadHome + "train-v2.0.json"},
		},
	},
	"squad_v2_abstain": {kind: QA, home: squadHome, test: squadDev, lone: squadSample, folder: "squad_v2", abstain: true},
	"triviaqa": {
		kind: QA, home: "nlp.cs.washington.edu/triviaqa",
		train: &part{
			files: list("unfiltered-web-train.json, unfiltered.nocontext/train-*.parquet, train*.parquet, wikipedia-train.json, qa/wikipedia-train.json"), size: 87622,
			download: download{url: triviaHome + "train-00000-of-00001.parquet", as: "train.parquet"},
		},
		test: &part{
			files: list("unfiltered-web-dev.json, unfiltered.nocontext/validation-*.parquet, validation*.parquet, wikipedia-dev.json, qa/wikipedia-dev.json, triviaqa.first1000.jsonl, triviaqa_sample.json"),
			size:  11313, note: devAsTest, subsets: map[string]string{"triviaqa.first1000.jsonl": "it is from MosaicML's subset, whose answers are at most 10 tokens long"},
			download: download{url: triviaHome + "validation-00000-of-00001.parquet", as: "validation.parquet"},
		},
	},
	"nq_open": {
		kind: QA, home: "github.com/google-research-datasets/natural-questions",
		train: &part{files: list("NQ-open.train.jsonl, nq_open/train-*.parquet, train*.parquet"), size: 87925, download: download{url: nqHome + "NQ-open.train.jsonl"}},
		test: &part{
			files: list("NQ-open.dev.jsonl, nq_open/validation-*.parquet, validation*.parquet"), size: 3610, note: devAsTest,
			download: download{url: nqHome + "NQ-open.dev.jsonl", sha256: "f15567f38099f3615f5b8a685c0aef449c11ad90d3da3735e8d1b98115b40616"},
		},
	},
	"humaneval": {
		kind: Code, home: "github.com/openai/human-eval",
		test: &part{
			files: list("HumanEval.jsonl.gz, HumanEval.jsonl, openai_humaneval/test-*.parquet, test*.parquet"), size: 164,
			download: download{url: humanEvalHome + "HumanEval.jsonl.gz", sha256: "b796127e635a67f93fb35c04f4cb03cf06f38c8072ee7cee8833d7bee06979ef"},
		},
	},
	"mbpp": {
		kind: Code, home: "github.com/google-research/google-research", byID: mbppSplit,
		test: &part{
			files: list("mbpp.jsonl, full/*.parquet, sanitized-mbpp.json"), size: 974,
			subsets:  map[string]string{"sanitized-mbpp.json": "it is the hand-verified subset"},
			download: download{url: github + "google-research/google-research/master/mbpp/mbpp.jsonl"},
		},
	},
	"apps": {
		kind: Code, home: "github.com/hendrycks/apps", gaps: true,
		train: &part{
			files: list("train.jsonl, train/*/question.txt, APPS/train/*/question.txt, train*.parquet, apps.sample.jsonl"), size: 5000,
			download: download{url: huggingFace + "codeparrot/apps/resolve/main/train.jsonl"},
		},
		test: &part{
			files: list("test.jsonl, test/*/question.txt, APPS/test/*/question.txt, test*.parquet"), size: 5000,
			download: download{url: huggingFace + "codeparrot/apps/resolve/main/test.jsonl"},
		},
		lone: &part{files: list("apps.sample.jsonl"), size: 5000, note: "these are training problems, none from the publisher's test set, split by hash: about half for test, 40% for train and 10% for validation"},
	},
	"ds1000": {
		kind: Code, home: "github.com/xlang-ai/DS-1000",
		test: &part{
			files: list("ds1000.jsonl.gz, ds1000.jsonl, test.jsonl, test*.parquet"), size: 1000,
			download: download{url: github + "xlang-ai/DS-1000/main/data/ds1000.jsonl.gz"},
		},
	},
}

// mbppSplit follows the publisher's README. The first ten tasks are for prompts, and in no split.
func mbppSplit(id string) Split {
	switch n, _ := strconv.Atoi(id); {
	case n > 600:
		return Train
	case n > 510:
		return Validation
	case n > 10:
		return Test
	}
	return ""
}

var otherNames = map[string]string{
	"squad": "squad_v2", "squadv2": "squad_v2", "squad2": "squad_v2", "nq": "nq_open", "naturalquestions": "nq_open", "natural_questions": "nq_open",
	"aime": "aime2025", "aime_2025": "aime2025", "ds_1000": "ds1000", "hotpot_qa": "hotpotqa", "trivia_qa": "triviaqa", "math_qa": "mathqa",
}

// sourceName returns our name for the benchmark that a row gives as its source.
func sourceName(source string) string {
	name := columnName(source)
	return cmp.Or(otherNames[name], name)
}
