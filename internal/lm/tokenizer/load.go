package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// maxIDs bounds the tables that a damaged file can make us allocate.
const maxIDs = 1 << 21

var errUnsupported = errors.New("unsupported tokenizer")

func unsupported(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errUnsupported, fmt.Sprintf(format, args...))
}

// Load reads tokenizer.json, tokenizer_config.json and, if it is there,
// chat_template.jinja from a model's folder.
func Load(dir string) (*Tokenizer, error) {
	path := filepath.Join(dir, "tokenizer.json")
	file, err := readObject(path)
	if err != nil {
		return nil, err
	}
	t, err := parse(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err := t.loadChat(dir); err != nil {
		return nil, fmt.Errorf("chat template in %s: %w", dir, err)
	}
	return t, nil
}

// readObject returns the fields of a JSON file. gjson walks the large vocabulary
// in place, which encoding/json would copy into maps first.
func readObject(path string) (map[string]gjson.Result, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if !json.Valid(data) { // unlike gjson, it refuses nesting that would overflow the stack
		return nil, fmt.Errorf("%s is not valid JSON", path)
	}
	return gjson.ParseBytes(data).Map(), nil
}

func parse(file map[string]gjson.Result) (*Tokenizer, error) {
	t := new(Tokenizer)
	model := file["model"].Map()
	if kind := model["type"].Str; kind != "BPE" {
		return nil, unsupported("its model is %q, not byte-level BPE", kind)
	}
	for _, option := range []string{"dropout", "continuing_subword_prefix", "end_of_word_suffix", "byte_fallback"} {
		if v := model[option]; v.Bool() || v.Str != "" {
			return nil, unsupported("BPE with %s", option)
		}
	}
	for _, step := range flatten(file["normalizer"], "normalizers") {
		if kind := step.Get("type").Str; kind != "NFC" {
			return nil, unsupported("normalizer %q", kind)
		}
		t.nfc = true
	}
	var err error
	if t.splitters, err = parseSplitters(file["pre_tokenizer"]); err != nil {
		return nil, err
	}
	if err := t.parseModel(model); err != nil {
		return nil, err
	}
	if err := t.parseAdded(file["added_tokens"]); err != nil {
		return nil, err
	}
	if model["unk_token"].Str != "" && slices.Contains(t.byteIDs[:], -1) {
		return nil, unsupported("BPE with unk_token in place of some bytes")
	}
	// No route through BPE may lead from text to a control token.
	maps.DeleteFunc(t.merges, func(_ uint64, m merge) bool { return t.isControl[m.id] })
	maps.DeleteFunc(t.words, func(_ string, id int32) bool { return t.isControl[id] })
	return t, nil
}

func (t *Tokenizer) parseModel(model map[string]gjson.Result) error {
	estimate := len(model["vocab"].Raw) / 20
	vocab := make(map[string]int32, estimate)
	t.merges = make(map[uint64]merge, estimate)
	if model["ignore_merges"].Bool() {
		t.words = make(map[string]int32, estimate)
	}
	for b := range t.byteIDs {
		t.byteIDs[b] = -1
	}
	for spelling, number := range model["vocab"].ForEach {
		piece := unspell(spelling.Str)
		id, err := t.define(number, piece)
		if err != nil {
			return err
		}
		vocab[spelling.Str] = id
		if len(piece) == 1 {
			t.byteIDs[piece[0]] = id
		}
		if t.words != nil {
			t.words[string(piece)] = id
		}
	}
	if len(vocab) == 0 {
		return errors.New("the vocabulary is empty")
	}
	var rank int32
	for _, rule := range model["merges"].ForEach {
		left, right, _ := strings.Cut(rule.Str, " ")
		if rule.IsArray() {
			left, right = rule.Get("0").Str, rule.Get("1").Str
		}
		a, okA := vocab[left]
		b, okB := vocab[right]
		id, ok := vocab[left+right]
		if !okA || !okB || !ok {
			return fmt.Errorf("merge %.80s uses a token that is not in the vocabulary", rule.Raw)
		}
		t.merges[pair(a, b)] = merge{rank, id}
		rank++
	}
	return nil
}

func (t *Tokenizer) parseAdded(list gjson.Result) error {
	t.controls.ids, t.added.ids = map[string]int32{}, map[string]int32{}
	for _, token := range list.Array() {
		text := token.Get("content").Str
		if text == "" || text != validUTF8(text) ||
			token.Get("lstrip").Bool() || token.Get("rstrip").Bool() || token.Get("single_word").Bool() ||
			t.nfc && token.Get("normalized").Bool() {
			return unsupported("added token %.200s", token.Get("@ugly").Raw)
		}
		id, err := t.define(token.Get("id"), []byte(text))
		if err != nil {
			return err
		}
		if token.Get("special").Bool() {
			t.controls.ids[text], t.isControl[id] = id, true
		} else {
			t.added.ids[text] = id
		}
	}
	return errors.Join(t.controls.compile(), t.added.compile())
}

func (l *literals) compile() (err error) {
	spellings := slices.Sorted(maps.Keys(l.ids))
	if len(spellings) == 0 {
		return nil
	}
	slices.Reverse(spellings) // each now comes before its prefixes
	for i, s := range spellings {
		spellings[i] = regexp.QuoteMeta(s)
	}
	l.pattern, err = regexp.Compile(strings.Join(spellings, "|"))
	return err
}

// define records a token's bytes and returns its id.
func (t *Tokenizer) define(number gjson.Result, piece []byte) (int32, error) {
	id := number.Int()
	if number.Type != gjson.Number || id < 0 || id >= maxIDs {
		return 0, fmt.Errorf("token %q has the id %.20q, not a number below %d", piece, number.Raw, maxIDs)
	}
	for int64(len(t.pieces)) <= id {
		t.pieces, t.isControl = append(t.pieces, nil), append(t.isControl, false)
	}
	t.pieces[id] = piece
	return int32(id), nil
}

// unspell undoes the byte-level alphabet, in which the visible Latin-1 characters
// stand for themselves and the other 68 bytes take U+0100 onwards, in order.
func unspell(spelling string) []byte {
	piece := make([]byte, 0, len(spelling))
	for _, r := range spelling {
		switch n := r - 0x100; {
		case n < 0:
			piece = append(piece, byte(r))
		case n <= ' ':
			piece = append(piece, byte(n))
		case n < 67:
			piece = append(piece, byte(n-' '-1+0x7F))
		case n == 67:
			piece = append(piece, 0xAD)
		default:
			return []byte(spelling) // an added token, which is listed as it is written
		}
	}
	return piece
}
