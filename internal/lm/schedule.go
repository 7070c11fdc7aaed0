package lm

import "slices"

const (
	maxBatch = 128 // requests served at once
	passRows = 512 // tokens computed in one pass
	// Up to about this many rows, a pass takes as long as reading the weights
	// does, so the spare rows can check guesses for free.
	freeRows = 10
)

// plan decides which tokens the next pass computes. Older requests go first, and
// take pages from younger ones when memory is short.
func (s *Sampler) plan(batch []*request) []span {
	var spans []span
	var owners []*request
	room, c := passRows, s.cache
	for i, r := range batch {
		need := pagesFor(len(r.tokens)) - len(r.pages)
		if r.pages == nil && i > 0 && c.held+need+i > c.budget {
			break // it would leave those before it no room to grow
		}
		for _, young := range slices.Backward(batch[i+1:]) {
			if c.held+need <= c.budget {
				break
			}
			c.release(young.pages...)
			young.pages, young.cached = nil, 0
		}
		// Those behind it keep a row each, so that a long prompt does not stall them.
		if next := s.extend(r, room-(len(batch)-1-i)); len(next.tokens) > 0 {
			spans, owners, room = append(spans, next), append(owners, r), room-len(next.tokens)
		}
	}
	if s.record == nil {
		spare := freeRows - (passRows - room)
		for i, r := range owners {
			r.draft = r.guess(spare)
			spans[i].tokens, spare = slices.Concat(spans[i].tokens, r.draft), spare-len(r.draft)
		}
	}
	return spans
}

// extend moves r along the cache, and returns up to room tokens that are not in it yet.
func (s *Sampler) extend(r *request, room int) (todo span) {
	for r.cached < len(r.tokens) {
		i := r.cached / pageTokens
		want := r.tokens[i*pageTokens : min((i+1)*pageTokens, len(r.tokens))]
		parent, current := &s.cache.root, (*page)(nil)
		if i > 0 {
			parent = r.pages[i-1]
		}
		if i < len(r.pages) {
			current = r.pages[i]
		}
		p, n := match(parent, current, want)
		if n < len(want) {
			diverges := p == nil || n < len(p.tokens)
			if len(todo.tokens) >= room || diverges && p != nil && n > p.ready {
				break // no room, or it must copy tokens that this pass has yet to compute
			}
			if diverges {
				p = s.cache.branch(parent, p, n)
			}
			fresh := want[n:min(len(want), n+room-len(todo.tokens))]
			if todo.tokens == nil {
				todo.start = i*pageTokens + n
			}
			p.tokens, todo.tokens, n = append(p.tokens, fresh...), append(todo.tokens, fresh...), n+len(fresh)
		}
		s.cache.hold(p)
		s.cache.release(current)
		r.pages, r.cached = append(r.pages[:i], p), i*pageTokens+n
	}
	todo.pages = r.pages
	return todo
}

// guess drafts up to limit tokens by finding the sequence's end earlier in it:
// replies often copy from their prompt. The draft borrows the unused part of the
// last page, and joins the cache only as far as it proves right.
func (r *request) guess(limit int) []int32 {
	n, used := len(r.tokens), (len(r.tokens)-1)%pageTokens+1
	limit = min(limit, r.trust, pageTokens-used)
	if limit <= 0 || r.cached < n || r.Legal.Only != nil || len(r.lastPage().tokens) > used {
		return nil
	}
	const longEnough, lookBack = 8, 4096
	from, best := 0, 0
	for end := n - 1; end > max(0, n-lookBack) && best < longEnough; end-- {
		length := 0
		for length < min(end, longEnough) && r.tokens[end-1-length] == r.tokens[n-1-length] {
			length++
		}
		if length > best {
			from, best = end, length
		}
	}
	// A short match is weak evidence, so it earns a short draft.
	return r.tokens[from:min(from+min(limit, best*best), n)]
}
