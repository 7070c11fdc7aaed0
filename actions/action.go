// Package actions defines the eight edits that a designer can make and parses them.
//
// Each [Action] has a one-line form, such as "if Verify Revise", and a tagged form,
// such as "<action>finish</action>". [Parse] reads both. Its errors become the
// designer's next observation, so each is one short line that gives the position,
// what was found and what would be valid. Whether an edit fits a particular graph
// is for package canvas to say.
package actions

import (
	"strconv"
	"strings"
)

// Kind names an edit by the first word of its one-line form.
type Kind string

// The eight edits.
const (
	Add         Kind = "add"
	Parallel    Kind = "parallel"
	Conditional Kind = "if"
	Loop        Kind = "loop"
	Delete      Kind = "delete"
	Modify      Kind = "modify"
	SetPrompt   Kind = "prompt"
	Finish      Kind = "finish"
)

// Words of the one-line form that are not edits.
const (
	At      = "at"      // precedes a position
	Default = "default" // as a prompt, keeps the operator's own instruction
	Done    = "done"    // as the last branch of a conditional, does nothing
	Think   = "think"   // opens a line of reflection
)

const (
	// MaxBytes is the size of the longest turn that is parsed.
	MaxBytes = 64 << 10
	// MaxCount is the most times that a loop may run.
	MaxCount = 10
	// Append is the [Action.Position] of a stage that goes last.
	Append = -1
)

// Action is one edit.
type Action struct {
	Kind Kind
	// Operators holds one name for Add and Modify, the branches of a Parallel, the
	// body of a Loop, or a Conditional's check, its branch for failure and, if there
	// is one, its branch for success.
	Operators []string
	Position  int    // how many stages precede a new one, or Append
	Count     int    // Loop
	Target    Target // Delete, Modify and SetPrompt
	Prompt    string // SetPrompt; empty restores the operator's own instruction
}

// Target names a node by its id, or by the id of a structure's first node and a
// place in that structure: "p0" or "l0" onwards, "cond", "true" or "false".
type Target struct {
	ID    int
	Place string
}

func (t Target) String() string {
	if t.Place == "" {
		return strconv.Itoa(t.ID)
	}
	return strconv.Itoa(t.ID) + "_" + t.Place
}

// String returns the one-line form.
func (a Action) String() string {
	words := []string{string(a.Kind)}
	switch a.Kind {
	case Loop:
		words = append(words, strconv.Itoa(a.Count))
	case Delete, Modify, SetPrompt:
		words = append(words, a.Target.String())
	}
	words = append(words, a.Operators...)
	switch {
	case a.Kind == SetPrompt && a.Prompt == "":
		words = append(words, Default)
	case a.Kind == SetPrompt:
		words = append(words, a.Prompt)
	case a.Inserts() && a.Position != Append:
		words = append(words, At, strconv.Itoa(a.Position))
	}
	return strings.Join(words, " ")
}

// Inserts reports whether the action makes a new stage.
func (a Action) Inserts() bool {
	return a.Kind == Add || a.Kind == Parallel || a.Kind == Conditional || a.Kind == Loop
}
