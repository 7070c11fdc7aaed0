package operators

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"flowcanvas/datasets"
	"flowcanvas/internal/answer"
)

// A passage is a question and the text before it, in which to find the answer.
type passage struct {
	preamble, text, question string
	asked                    []string // the question's terms
}

const (
	questionLabel = "Question:"
	maxQuestion   = 2048 // bytes; each of its terms is sought in the whole passage
	stemLetters   = 5
	echoWords     = 3 // an answer that opens with this many of the question's words restates it
)

var (
	sentenceEnd = regexp.MustCompile(`[.!?] +[\p{Lu}"]|\n`)
	commonWords = strings.Fields(`a an the of in on at to is are was were be been by for with as and or that which who whom what
		when where why how did do does it its this these those from has have had can could would will there their they`)
)

// passageOf finds the passage of a task whose last line is a question about the lines before it.
func passageOf(p datasets.Problem) (_ passage, ok bool) {
	text := strings.TrimSpace(strings.TrimPrefix(p.Text, p.Preamble))
	end := strings.LastIndexByte(text, '\n')
	question, labelled := strings.CutPrefix(text[end+1:], questionLabel)
	if p.Kind != datasets.QA || p.MayAbstain || end < 0 || len(question) > maxQuestion || !labelled && !strings.HasSuffix(question, "?") {
		return passage{}, false
	}
	found := passage{p.Preamble, strings.TrimSpace(text[:end]), strings.TrimSpace(question), terms(question)}
	lower := strings.ToLower(found.text)
	return found, slices.ContainsFunc(found.asked, func(term string) bool { return strings.Contains(lower, term) })
}

// terms returns the stems of text's uncommon words, once each.
func terms(text string) (stems []string) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), outsideWord) {
		if letters := []rune(word); len(letters) > stemLetters && !unicode.IsDigit(letters[0]) {
			stems = append(stems, string(letters[:stemLetters]))
		} else if word = strings.TrimSuffix(word, "s"); word != "" && !slices.Contains(commonWords, string(letters)) {
			stems = append(stems, word)
		}
	}
	slices.Sort(stems)
	return slices.Compact(stems)
}

// outsideWord reports whether r parts words. A script's own marks, such as Hindi's vowels, do not.
func outsideWord(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && (!unicode.IsMark(r) || unicode.Is(unicode.Inherited, r))
}

// echoes reports whether words say nothing that the question does not.
func (p passage) echoes(words string) bool {
	return !slices.ContainsFunc(terms(words), func(term string) bool { return !slices.Contains(p.asked, term) })
}

func (p passage) sentences() (sentences []string) {
	start := 0
	for _, at := range append(sentenceEnd.FindAllStringIndex(p.text, -1), []int{len(p.text) - 1}) {
		if sentence := strings.TrimSpace(p.text[start : at[0]+1]); sentence != "" {
			sentences = append(sentences, sentence)
		}
		start = at[0] + 1
	}
	return sentences
}

// closest returns the n sentences that best match the question, in the text's order. A term
// counts for more the fewer sentences have it. Long texts give n for each dozen sentences.
func (p passage) closest(n int) string {
	sentences := p.sentences()
	held, order, scores := make([][]string, len(sentences)), make([]int, len(sentences)), make([]float64, len(sentences))
	spread := map[string]float64{}
	for i, sentence := range sentences {
		held[i] = slices.DeleteFunc(terms(sentence), func(term string) bool { return !slices.Contains(p.asked, term) })
		for _, term := range held[i] {
			spread[term]++
		}
	}
	for i := range sentences {
		order[i] = i
		for _, term := range held[i] {
			scores[i] += math.Log1p(float64(len(sentences)) / spread[term])
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	var kept []string
	for _, i := range slices.Sorted(slices.Values(order[:min(n*max(len(order)/12, 1), len(order))])) {
		kept = append(kept, sentences[i])
	}
	return strings.Join(kept, " ")
}

// phrases returns the runs of words in the closest sentence that the question does not have.
func (p passage) phrases() (phrases []string) {
	var run []string
	for _, word := range append(strings.Fields(p.closest(1)), "") {
		fresh := !p.echoes(word)
		if fresh {
			run = append(run, word)
		}
		if run != nil && (!fresh || strings.ContainsAny(word[len(word)-1:], ",.;:")) {
			phrases, run = append(phrases, strings.Trim(strings.Join(run, " "), ",.;:()")), nil
		}
	}
	return phrases
}

// trim drops a restatement of the question from around an answer.
func (p passage) trim(found string) string {
	words := strings.Fields(found)
	first := slices.IndexFunc(words, func(word string) bool { return !p.echoes(word) })
	if first < echoWords {
		return found
	}
	return strings.Join(words[first:], " ")
}

// doubts gives the reasons to think that found does not answer the question.
func (p passage) doubts(found string) (doubts []string) {
	said := answer.Normalize(found)
	if said == "yes" || said == "no" {
		return nil
	}
	if p.echoes(found) && !strings.Contains(p.question, " or ") {
		return []string{"The answer only repeats the question.", "It names nothing new."}
	}
	if !strings.Contains(answer.Normalize(p.text), said) {
		return []string{"The answer is not in the text."}
	}
	return nil
}

// about returns the task of answering the question from another text.
func (p passage) about(text string) string {
	return p.preamble + text + "\n\n" + questionLabel + " " + p.question
}
