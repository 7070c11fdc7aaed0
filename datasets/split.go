package datasets

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Split is one of the disjoint parts of a data set.
type Split string

// The splits.
const (
	Train      Split = "train"
	Validation Split = "validation"
	Test       Split = "test"
)

var splits = []Split{Train, Validation, Test}

// Digest identifies a problem by its words, whatever their case, spacing and Unicode
// form, and whatever instruction was put before them. Equal digests mean overlap.
func (p Problem) Digest() uint64 { return digest(strings.TrimPrefix(p.Text, p.Preamble)) }

// name is the id of a task that has none.
func (p Problem) name() string { return fmt.Sprintf("%016x", p.Digest()) }

func digest(text string) uint64 {
	sum := sha256.Sum256([]byte(fold(text)))
	return binary.BigEndian.Uint64(sum[:])
}

func fold(text string) string { return words(strings.ToLower(norm.NFC.String(text))) }

// shares gives the split for each tenth of the hashes.
type shares [10]Split

var (
	fileShares = shares{Test, Validation, Train, Train, Train, Train, Train, Train, Train, Train}
	// trainShares holds validation tasks out of a publisher's training file.
	trainShares = shares{Train, Validation, Train, Train, Train, Train, Train, Train, Train, Train}
	// sampleShares divides a lone sample, which is too small to test on a tenth of.
	sampleShares = shares{Test, Validation, Test, Test, Test, Test, Train, Train, Train, Train}
)

// of assigns a task by the hash of its passage, or else of its problem. Duplicates and
// a passage's questions stay together, and adding tasks moves none of the others.
func (s shares) of(d *draft) Split {
	if d.passage != "" {
		return s[digest(d.passage)%10]
	}
	return s[d.Problem.Digest()%10]
}

var passageLabel = regexp.MustCompile(`(?:Context|Passage|context|passage)s?:`)

// minUnlabelledPassage tells a passage before "Question:" from a line of instructions.
const minUnlabelledPassage = 200

// embeddedPassage finds the passage in a problem that includes one, as FlowSteer's do.
func embeddedPassage(text string) string {
	question := max(strings.LastIndex(text, "Question:"), strings.LastIndex(text, "question:"))
	if question < 0 {
		return ""
	}
	label := passageLabel.FindStringIndex(text)
	if label == nil {
		if question < minUnlabelledPassage {
			return ""
		}
		return text[:question]
	}
	if start := label[1]; start <= question {
		return strings.TrimSpace(text[start:question])
	}
	return strings.TrimSpace(text[label[1]:])
}
