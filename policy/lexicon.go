package policy

import (
	"bytes"
	"sync"

	"flowcanvas/internal/lm"
	"flowcanvas/internal/lm/tokenizer"
)

// lexicon is what the action mask needs to know of a vocabulary.
type lexicon struct {
	*tokenizer.Tokenizer
	newline  int32
	spelling sync.Map // word → its one tokenisation

	// The tokens that are banned at the start of free text, which is a space, and in
	// text that ends with its turn or with its line.
	atStart, inTurn, inLine []int32
}

func newLexicon(m *lm.Model) *lexicon {
	l := &lexicon{Tokenizer: m.Tokenizer, newline: m.Tokenizer.Encode("\n")[0]}
	for id := range int32(m.Vocab) {
		piece := l.Piece(id)
		never := piece == nil || l.IsControl(id) || bytes.ContainsAny(piece, "\r\n")
		if never || piece[0] != ' ' {
			l.atStart = append(l.atStart, id)
		}
		if never && id != l.EndOfTurn() {
			l.inTurn = append(l.inTurn, id)
		}
		if never && id != l.newline {
			l.inLine = append(l.inLine, id)
		}
	}
	return l
}

func (l *lexicon) spell(word string, first bool) []int32 {
	if !first {
		word = " " + word
	}
	tokens, known := l.spelling.Load(word)
	if !known {
		tokens, _ = l.spelling.LoadOrStore(word, l.Encode(word))
	}
	return tokens.([]int32)
}
