package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"flowcanvas/datasets"
)

func TestTicketsLoadAsClassification(t *testing.T) {
	var first, again, other bytes.Buffer
	for out, seed := range map[*bytes.Buffer]uint64{&first: 1, &again: 1, &other: 2} {
		if err := write(out, 400, seed); err != nil {
			t.Fatal(err)
		}
	}
	if first.String() != again.String() || first.String() == other.String() {
		t.Error("the tickets do not follow the seed")
	}
	path := filepath.Join(t.TempDir(), "tickets.csv")
	if err := os.WriteFile(path, first.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	set, err := datasets.Load(t.Context(), path, datasets.Options{})
	if err != nil {
		t.Fatal(err)
	}
	counts, texts := map[string]int{}, map[string]bool{}
	for _, task := range set.Tasks {
		if p := task.Problem; p.Kind != datasets.Label || len(p.Labels) != len(teams) || strings.ContainsAny(p.Text, "<>{}|") {
			t.Errorf("%s is %+v", task.ID, p)
		}
		counts[task.Gold.Answers[0]]++
		texts[task.Problem.Text] = true
	}
	for _, team := range teams {
		if counts[team.label] < 50 || len(texts) != 400 {
			t.Fatalf("%d different tickets, by label %v", len(texts), counts)
		}
	}
}
