package lm

import (
	"container/list"
	"slices"

	"flowcanvas/internal/kernel"
)

// page is the state of up to pageTokens tokens of every sequence that starts
// with its ancestors' tokens and then its own. Only full pages have children.
type page struct {
	parent   *page
	children []*page
	tokens   []int32
	ready    int // how many of tokens are computed; the rest will be by the coming pass

	kv       []byte     // by layer and KV head: a page of keys, then one of values
	hidden   kernel.Mat // each token's final hidden state
	tapeRows [pageTokens]int32

	holders int
	idle    *list.Element // while nothing holds it
}

// cache is a tree of pages. A sequence holds the pages on its path; the others
// stay until their memory is needed, oldest first.
type cache struct {
	root   page
	idle   list.List // children come before their parents
	free   []*page
	held   int // pages that sequences hold
	made   int
	budget int // pages

	arena           kernel.Arena
	kvBytes, hidden int
}

func (m *Model) newCache() *cache {
	c := &cache{kvBytes: 2 * m.Layers * m.KVHeads * m.pageFormat().Bytes(), hidden: m.Hidden}
	c.budget = m.cacheBytes / c.pageBytes()
	return c
}

func (c *cache) pageBytes() int { return c.kvBytes + 4*pageTokens*c.hidden }

// hold keeps p, which may be nil, from being evicted.
func (c *cache) hold(p *page) {
	if p == nil {
		return
	}
	if p.holders++; p.holders == 1 {
		c.held++
		if p.idle != nil {
			c.idle.Remove(p.idle)
			p.idle = nil
		}
	}
}

// release lets go of a path.
func (c *cache) release(path ...*page) {
	for _, p := range slices.Backward(path) {
		if p == nil {
			continue
		}
		if p.holders--; p.holders == 0 {
			c.held--
			p.idle = c.idle.PushBack(p)
		}
	}
}

// match returns the child of parent that shares the most of its start with
// tokens, and how much. current, which may be nil, wins ties.
func match(parent, current *page, tokens []int32) (best *page, n int) {
	if best = current; best != nil {
		n = sharedPrefix(best.tokens, tokens)
	}
	for _, child := range parent.children {
		if n == len(tokens) {
			break
		}
		if shared := sharedPrefix(child.tokens, tokens); shared > n {
			best, n = child, shared
		}
	}
	return best, n
}

func sharedPrefix(a, b []int32) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// branch adds a child of parent that starts as the first n tokens of from, which
// may be nil. It exceeds the budget only if every page is held.
func (c *cache) branch(parent, from *page, n int) *page {
	c.hold(from)
	defer c.release(from)
	if len(c.free) == 0 {
		if c.made >= c.budget && c.idle.Len() > 0 {
			c.evict()
		} else {
			c.grow()
		}
	}
	p := c.free[len(c.free)-1]
	c.free = c.free[:len(c.free)-1]
	p.parent, p.tokens, p.ready = parent, p.tokens[:0], n
	parent.children = append(parent.children, p)
	if n > 0 {
		p.tokens, p.tapeRows = append(p.tokens, from.tokens[:n]...), from.tapeRows
		kernel.Split(len(p.kv), 1, func(lo, hi int) { copy(p.kv[lo:hi], from.kv[lo:hi]) })
		copy(p.hidden.Data, from.hidden.Data[:n*c.hidden])
	}
	return p
}

func (c *cache) evict() {
	p := c.idle.Remove(c.idle.Front()).(*page)
	p.idle = nil
	p.parent.children = slices.DeleteFunc(p.parent.children, func(sibling *page) bool { return sibling == p })
	c.free = append(c.free, p)
}

func (c *cache) grow() {
	c.free = append(c.free, &page{kv: c.arena.Bytes(c.kvBytes), hidden: c.arena.Mat(pageTokens, c.hidden)})
	c.made++
}

// forget empties the cache, none of which may be held.
func (c *cache) forget() {
	for c.idle.Len() > 0 {
		c.evict()
	}
}

// tapeRows returns the tape row of each token, or nil unless all are cached.
func (c *cache) tapeRows(tokens []int32) []int32 {
	parent, rows := &c.root, make([]int32, 0, len(tokens))
	for part := range slices.Chunk(tokens, pageTokens) {
		p, n := match(parent, nil, part)
		if n < len(part) {
			return nil
		}
		parent, rows = p, append(rows, p.tapeRows[:n]...)
	}
	return rows
}
