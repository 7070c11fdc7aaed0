// Package tokenizer turns text and chats into token ids: byte-level BPE as
// SmolLM2, Llama 3, Qwen2 and Qwen3 use it, and the model's Jinja chat template.
//
// tokenizer.json is the definition, as it is for the tokenizers library and for
// transformers' PreTrainedTokenizerFast. (AutoTokenizer in transformers 5 drops
// SmolLM2's rule of splitting at digits, and so differs on text like "\n\n1".)
//
// Control tokens come from the chat template alone. Their spelling in a text or
// a message stays text. A [Tokenizer] is safe for concurrent use.
package tokenizer

import (
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Tokenizer is a model's vocabulary and chat template.
type Tokenizer struct {
	bpe
	pieces    [][]byte // by id
	isControl []bool   // by id
	controls  literals // added tokens that are special
	added     literals // the other added tokens
	nfc       bool
	splitters []splitter
	chat
}

// Size is one more than the largest id.
func (t *Tokenizer) Size() int { return len(t.pieces) }

// Piece returns a token's bytes, or nil for an unknown id. They may be part of a
// character, and must not be modified.
func (t *Tokenizer) Piece(id int32) []byte {
	if id < 0 || int(id) >= len(t.pieces) {
		return nil
	}
	return t.pieces[id]
}

// IsControl reports whether id is a special token, which Encode never gives.
func (t *Tokenizer) IsControl(id int32) bool {
	return id >= 0 && int(id) < len(t.isControl) && t.isControl[id]
}

// Encode tokenizes plain text. Invalid UTF-8 is read as U+FFFD.
func (t *Tokenizer) Encode(text string) []int32 {
	return t.appendText(make([]int32, 0, len(text)/3+1), validUTF8(text))
}

// Decode returns the text of ids, with control tokens spelled out and U+FFFD for
// incomplete characters.
func (t *Tokenizer) Decode(ids []int32) string {
	var text strings.Builder
	for _, id := range ids {
		text.Write(t.Piece(id))
	}
	return validUTF8(text.String())
}

func validUTF8(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

func (t *Tokenizer) appendText(ids []int32, text string) []int32 {
	var scratch merger
	var walk func(text string, splitters []splitter)
	walk = func(text string, splitters []splitter) {
		switch {
		case text == "":
		case len(splitters) == 0:
			ids = t.appendWord(ids, text, &scratch)
		default:
			at := 0
			for _, span := range splitters[0](text) {
				walk(text[at:span[0]], splitters[1:])
				walk(text[span[0]:span[1]], splitters[1:])
				at = span[1]
			}
			walk(text[at:], splitters[1:])
		}
	}
	plain := func(text string) {
		if t.nfc {
			text = norm.NFC.String(text)
		}
		walk(text, t.splitters)
	}
	at := 0
	for _, span := range t.added.find(text) {
		plain(text[at:span[0]])
		ids = append(ids, t.added.ids[text[span[0]:span[1]]])
		at = span[1]
	}
	plain(text[at:])
	return ids
}

// literals are tokens that are matched by their spelling, before BPE.
type literals struct {
	ids     map[string]int32
	pattern *regexp.Regexp // nil when there are none
}

// find returns the byte ranges of the tokens in text, preferring the longest.
func (l literals) find(text string) [][]int {
	if l.pattern == nil {
		return nil
	}
	return l.pattern.FindAllStringIndex(text, -1)
}
