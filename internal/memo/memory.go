package memo

// entryOverhead is roughly what a map spends on an entry besides its content.
const entryOverhead = 128

// memory keeps recently used values in two generations of half the limit each.
// When the young one is full the old one is dropped; a hit makes an entry young.
type memory[V any] struct {
	young, old  map[Key]sized[V]
	used, limit int64 // used counts the young generation
}

type sized[V any] struct {
	value V
	size  int
}

func (m *memory[V]) get(key Key) (V, bool) {
	e, ok := m.young[key]
	if !ok {
		if e, ok = m.old[key]; ok {
			m.put(key, e.value, e.size)
		}
	}
	return e.value, ok
}

func (m *memory[V]) put(key Key, value V, size int) {
	cost := int64(size) + entryOverhead
	if cost > m.limit/2 {
		return
	}
	if m.young == nil || m.used+cost > m.limit/2 {
		m.old, m.young, m.used = m.young, map[Key]sized[V]{}, 0
	}
	m.young[key] = sized[V]{value, size}
	m.used += cost
}
