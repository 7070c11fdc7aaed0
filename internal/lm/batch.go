package lm

import "slices"

// batch is sequences merged into a prefix tree, with one row for each distinct prefix.
type batch struct {
	members []member
	spans   []span // the part of each sequence that no earlier one has
	rows    int
}

// member is a sequence in a batch.
type member struct {
	Sequence
	index int     // in the caller's list
	path  []int32 // the row of each scored token
}

// splitBatches packs sequences, in order, into batches of at most maxRows rows.
func splitBatches(seqs []Sequence, maxRows int) []*batch {
	var batches []*batch
	for i, s := range seqs {
		if len(s.Choices) > 0 && (batches == nil || !batches[len(batches)-1].add(i, s, maxRows)) {
			batches = append(batches, new(batch))
			batches[len(batches)-1].add(i, s, maxRows)
		}
	}
	return batches
}

// add reports whether the sequence fits.
func (b *batch) add(index int, s Sequence, maxRows int) bool {
	tokens := s.scored()
	var path []int32
	for _, m := range b.members {
		if n := sharedPrefix(m.scored(), tokens); n > len(path) {
			path = m.path[:n]
		}
	}
	start := len(path)
	if b.rows+len(tokens)-start > maxRows {
		return false
	}
	for path = slices.Clone(path); len(path) < len(tokens); b.rows++ {
		path = append(path, int32(b.rows))
	}
	b.members = append(b.members, member{s, index, path})
	if start < len(tokens) {
		b.spans = append(b.spans, span{start: start, tokens: tokens[start:], rows: path[start:], path: path})
	}
	return true
}

// moveTo renumbers the batch into a recording of the given length, in which find
// locates a sequence's tokens. If one is missing it changes nothing and reports false.
func (b *batch) moveTo(find func(tokens []int32) []int32, rows int) bool {
	moved := make([]int32, b.rows)
	for _, m := range b.members {
		found := find(m.scored())
		if found == nil {
			return false
		}
		for i, row := range m.path {
			moved[row] = found[i]
		}
	}
	for _, m := range b.members { // spans share these paths
		for i, row := range m.path {
			m.path[i] = moved[row]
		}
	}
	b.rows = rows
	return true
}
