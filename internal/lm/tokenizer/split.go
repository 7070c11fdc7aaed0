package tokenizer

import (
	"fmt"
	"unicode"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
	"github.com/tidwall/gjson"
)

// byteLevelPattern is GPT-2's, which the ByteLevel pre-tokenizer has built in.
const byteLevelPattern = `'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`

// A splitter returns the byte ranges at whose ends text is cut into words.
type splitter func(text string) [][]int

// parseSplitters reads a pre-tokenizer, which must end with ByteLevel.
func parseSplitters(pre gjson.Result) ([]splitter, error) {
	steps := flatten(pre, "pretokenizers")
	if len(steps) == 0 || steps[len(steps)-1].Get("type").Str != "ByteLevel" {
		return nil, unsupported("its pre-tokenizer does not end with ByteLevel")
	}
	var splitters []splitter
	for i, step := range steps {
		var pattern string
		switch kind := step.Get("type").Str; {
		case kind == "Digits" && step.Get("individual_digits").Bool():
			splitters = append(splitters, splitDigits)
			continue
		case kind == "Digits":
			pattern = `\p{N}+`
		case kind == "Split" && step.Get("pattern.Regex").Exists() &&
			step.Get("behavior").Str == "Isolated" && !step.Get("invert").Bool():
			pattern = step.Get("pattern.Regex").Str
		case kind == "ByteLevel" && i == len(steps)-1 && !step.Get("add_prefix_space").Bool():
			if step.Get("use_regex").Type == gjson.False {
				continue
			}
			pattern = byteLevelPattern
		default:
			return nil, unsupported("pre-tokenizer %.200s", step.Get("@ugly").Raw)
		}
		re, err := regexp2.Compile(pattern, regexp2.OptionMaxBacktrackingStackSize(-1))
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errUnsupported, err)
		}
		splitters = append(splitters, func(text string) [][]int {
			spans, _ := re.FindAllStringIndex(text, -1) // only limits make it fail, and it has none
			return spans
		})
	}
	return splitters, nil
}

func splitDigits(text string) (spans [][]int) {
	for at, r := range text {
		if unicode.IsNumber(r) {
			spans = append(spans, []int{at, at + utf8.RuneLen(r)})
		}
	}
	return spans
}

// flatten lists the steps of a pipeline stage, which may be null, one step or a
// Sequence that has its steps under the given key.
func flatten(stage gjson.Result, key string) []gjson.Result {
	if stage.Get("type").Str == "Sequence" {
		stage = stage.Get(key)
	}
	return stage.Array()
}
