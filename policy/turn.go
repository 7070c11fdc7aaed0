package policy

import (
	"slices"

	"flowcanvas/actions"
	"flowcanvas/env"
	"flowcanvas/internal/lm"
)

// unmaskedTokens is the room for an action that is sampled freely.
const unmaskedTokens = 16

// turn follows one turn's tokens through the grammar, and knows which may come
// next. Words can share their first tokens, so it keeps every reading still open.
type turn struct {
	words    *lexicon
	style    Style
	grammar  env.Grammar
	readings []reading
	text     *freeText // where free text may start, or has
	thought  bool
	end      int32 // the token that ends the turn

	legal lm.Legal
	aside int // how many tokens at the end of legal.Only lead to free text
	done  bool
}

// reading is one way to go on: the words so far, and the tokens that remain of the last.
type reading struct {
	words []string
	rest  []int32
	ends  bool // rest is the end of the turn
}

// freeText is a stretch of text that the grammar does not constrain.
type freeText struct {
	length, limit int
	end           int32
	banned        []int32
	thought       bool // an action follows it
}

func newTurn(words *lexicon, style Style, grammar env.Grammar) *turn {
	t := &turn{words: words, style: style, grammar: grammar, end: words.EndOfTurn()}
	if style.OneTurn {
		t.end = words.newline
	}
	if style.NoActionMask {
		t.text = &freeText{length: 1, limit: 1 + unmaskedTokens + style.ThinkTokens + style.PromptTokens, end: t.end}
	} else {
		t.open(nil)
	}
	t.update()
	return t
}

// open adds the readings that follow some whole words.
func (t *turn) open(words []string) {
	if slices.Equal(words, []string{actions.Think}) {
		t.text, t.thought = &freeText{limit: t.style.ThinkTokens, end: t.words.newline, banned: t.words.inLine, thought: true}, true
		return
	}
	next := t.grammar.Next(words)
	if next.Text {
		t.text = &freeText{limit: t.style.PromptTokens, end: t.end, banned: t.words.inTurn}
		if t.style.OneTurn {
			t.text.banned = t.words.inLine
		}
		return
	}
	if next.End {
		t.readings = append(t.readings, reading{words, []int32{t.end}, true})
	}
	add := func(word string) {
		t.readings = append(t.readings, reading{words: append(slices.Clip(words), word), rest: t.words.spell(word, words == nil)})
	}
	for _, word := range next.Words {
		if t.style.PromptTokens > 0 || words != nil || word != string(actions.SetPrompt) {
			add(word)
		}
	}
	// There is nothing to reflect on before a prompt, or twice.
	if words == nil && t.style.ThinkTokens > 0 && !t.thought && !slices.Contains(next.Words, actions.Default) {
		add(actions.Think)
	}
}

// wordy reports whether a reading leads to free text.
func (r reading) wordy() bool {
	return r.words[0] == actions.Think || r.words[0] == string(actions.SetPrompt)
}

// take moves past a legal token.
func (t *turn) take(token int32) {
	readings, text := t.readings, t.text
	t.readings, t.text = nil, nil
	for _, r := range readings {
		if r.rest[0] != token {
			continue
		}
		text = nil
		if r.rest = r.rest[1:]; len(r.rest) > 0 {
			t.readings = append(t.readings, r)
		} else if t.done = r.ends; !t.done {
			t.open(r.words)
		}
	}
	switch {
	case text == nil:
	case token != text.end:
		text.length++
		t.text = text
	case text.thought:
		t.open(nil)
	default:
		t.done = true
	}
	t.update()
}

// update works out the legal tokens.
func (t *turn) update() {
	var plain, wordy []int32
	for _, r := range t.readings {
		if !r.wordy() && !slices.Contains(plain, r.rest[0]) {
			plain = append(plain, r.rest[0])
		}
	}
	for _, r := range t.readings {
		if !slices.Contains(plain, r.rest[0]) && !slices.Contains(wordy, r.rest[0]) {
			wordy = append(wordy, r.rest[0])
		}
	}
	t.legal, t.aside = lm.Legal{Only: append(plain, wordy...)}, 0
	switch text := t.text; {
	case text == nil && plain != nil:
		t.aside = len(wordy)
	case text == nil:
	case text.length >= text.limit:
		t.legal = lm.Legal{Only: []int32{text.end}}
	case text.length > 0:
		t.legal = lm.Legal{Except: text.banned}
	case t.readings == nil:
		t.legal = lm.Legal{Except: t.words.atStart}
	default: // after "prompt 1", the id may yet be 12
		t.legal = lm.Legal{Except: slices.DeleteFunc(slices.Clone(t.words.atStart), func(id int32) bool { return slices.Contains(t.legal.Only, id) })}
	}
}

// forced takes and returns the tokens that leave no choice.
func (t *turn) forced() (tokens []int32) {
	for !t.done && len(t.legal.Only) == 1 {
		tokens = append(tokens, t.legal.Only[0])
		t.take(t.legal.Only[0])
	}
	return tokens
}
