package tokenizer

// bpe is the byte-pair model.
type bpe struct {
	byteIDs [256]int32 // -1 for a byte that the vocabulary lacks
	merges  map[uint64]merge
	words   map[string]int32 // tokens that bypass the merges, with ignore_merges
}

// merge is the rule for a pair of tokens. Lower ranks apply first.
type merge struct{ rank, id int32 }

func pair(high, low int32) uint64 { return uint64(uint32(high))<<32 | uint64(uint32(low)) }

// symbol is a link in a word's list of tokens. Its id is -1 once it is absorbed.
type symbol struct{ id, prev, next int32 }

// merger is the memory that appendWord reuses from word to word.
type merger struct {
	symbols []symbol
	queue   minHeap // pair(rank, position) of each candidate merge
}

// appendWord applies the merges by rank, leftmost first, in O(n log n). As in the
// tokenizers library, bytes that have no token are dropped.
func (b *bpe) appendWord(ids []int32, word string, m *merger) []int32 {
	if id, ok := b.words[word]; ok {
		return append(ids, id)
	}
	symbols := m.symbols[:0]
	for i := range len(word) {
		if id, at := b.byteIDs[word[i]], int32(len(symbols)); id >= 0 {
			symbols = append(symbols, symbol{id, at - 1, at + 1})
		}
	}
	m.symbols = symbols
	end := int32(len(symbols))
	ruleAt := func(at int32) (merge, bool) {
		if at < 0 || symbols[at].id < 0 || symbols[at].next == end {
			return merge{}, false
		}
		rule, ok := b.merges[pair(symbols[at].id, symbols[symbols[at].next].id)]
		return rule, ok
	}
	offer := func(at int32) {
		if rule, ok := ruleAt(at); ok {
			m.queue.push(pair(rule.rank, at))
		}
	}
	for at := range end {
		offer(at)
	}
	for len(m.queue) > 0 {
		best := m.queue.pop()
		rank, at := int32(best>>32), int32(best)
		rule, ok := ruleAt(at)
		if !ok || rule.rank != rank {
			continue // a neighbour has merged since this was offered
		}
		left := &symbols[at]
		right := &symbols[left.next]
		left.id, left.next, right.id = rule.id, right.next, -1
		if left.next < end {
			symbols[left.next].prev = at
		}
		offer(left.prev)
		offer(at)
	}
	for at := int32(0); at < end; at = symbols[at].next {
		ids = append(ids, symbols[at].id)
	}
	return ids
}

// minHeap avoids the allocation that container/heap makes for every item.
type minHeap []uint64

func (p *minHeap) push(v uint64) {
	h := append(*p, v)
	for i := len(h) - 1; i > 0 && h[i] < h[(i-1)/2]; i = (i - 1) / 2 {
		h[i], h[(i-1)/2] = h[(i-1)/2], h[i]
	}
	*p = h
}

func (p *minHeap) pop() uint64 {
	h := *p
	least := h[0]
	h[0], h = h[len(h)-1], h[:len(h)-1]
	for i, child := 0, 1; child < len(h); i, child = child, 2*child+1 {
		if child+1 < len(h) && h[child+1] < h[child] {
			child++
		}
		if h[i] <= h[child] {
			break
		}
		h[i], h[child] = h[child], h[i]
	}
	*p = h
	return least
}
