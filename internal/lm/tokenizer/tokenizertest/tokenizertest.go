// Package tokenizertest writes a tiny tokenizer for tests.
package tokenizertest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"unicode"
)

const chatML = `{% for m in messages %}{{ '<|im_start|>' + m.role + '\n' + m.content + '<|im_end|>\n' }}{% endfor %}` +
	`{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}`

// words become single tokens. Ġ is a space in the byte-level alphabet.
const words = "user assistant system add finish default Ġthe Ġis Ġof Ġand Ġanswer ĠĠ"

type object = map[string]any

// Write puts a ChatML tokenizer with SmolLM2's pipeline in dir and returns its
// size. Ids 0 to 255 are the bytes, a few dozen merges follow, and the last three
// are <|endoftext|>, <|im_start|> and <|im_end|>.
func Write(dir string) (vocabSize int, err error) {
	vocab := map[string]int{}
	standIn := rune(0x100)
	for b := range rune(256) {
		r := b
		if b == ' ' || !unicode.IsPrint(b) {
			r = standIn
			standIn++
		}
		vocab[string(r)] = int(b)
	}
	var merges []string
	for word := range strings.FieldsSeq(words) {
		for at, r := range word {
			if joined := word[:at] + string(r); at > 0 && vocab[joined] == 0 {
				vocab[joined] = len(vocab)
				merges = append(merges, word[:at]+" "+string(r))
			}
		}
	}
	var added []object
	for i, text := range []string{"<|endoftext|>", "<|im_start|>", "<|im_end|>"} {
		added = append(added, object{
			"id": len(vocab) + i, "content": text, "special": true,
			"lstrip": false, "rstrip": false, "single_word": false, "normalized": false,
		})
	}
	byteLevel := object{"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true, "use_regex": true}
	digits := object{"type": "Digits", "individual_digits": true}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return 0, err
	}
	for name, content := range map[string]object{
		"tokenizer.json": {
			"version":       "1.0",
			"added_tokens":  added,
			"pre_tokenizer": object{"type": "Sequence", "pretokenizers": []object{digits, byteLevel}},
			"decoder":       byteLevel,
			"model":         object{"type": "BPE", "vocab": vocab, "merges": merges},
		},
		"tokenizer_config.json": {
			"tokenizer_class": "PreTrainedTokenizerFast",
			"eos_token":       "<|im_end|>",
			"chat_template":   chatML,
		},
	} {
		data, err := json.Marshal(content)
		if err != nil {
			return 0, err
		}
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o644); err != nil {
			return 0, err
		}
	}
	return len(vocab) + len(added), nil
}
