// Package memo remembers the results of slow work, in memory and on disk.
//
// Callers that ask for the same key at once share one computation. Errors are
// never stored. The disk is an optimisation: an entry that cannot be read is a
// miss, and one that cannot be written is still returned and kept in memory.
package memo

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"sync"

	"github.com/vmihailenco/msgpack/v5"
)

// ErrClosed reports the use of a closed cache.
var ErrClosed = errors.New("the cache is closed")

// Key is the hash of everything that a result depends on.
type Key [sha256.Size]byte

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// KeyOf hashes values that MessagePack can encode, other than maps.
func KeyOf(values ...any) (Key, error) {
	buffer, encoder := buffers.Get().(*bytes.Buffer), msgpack.GetEncoder()
	defer buffers.Put(buffer)
	defer msgpack.PutEncoder(encoder)
	buffer.Reset()
	encoder.Reset(buffer)
	err := encoder.EncodeMulti(values...)
	return sha256.Sum256(buffer.Bytes()), err
}

// Options say where a cache is and how large it may grow.
type Options[V any] struct {
	Dir         string // "" keeps everything in memory
	ReadOnly    bool   // Dir is read, but never changed
	MemoryBytes int64
	DiskBytes   int64
	// Transient, if set, picks the values that must not outlive this process.
	Transient func(V) bool
}

// Cache maps keys to values, which callers must not modify. It is safe for
// concurrent use, and several processes may share its folder.
type Cache[V any] struct {
	options Options[V]
	disk    *disk
	working sync.WaitGroup

	mu      sync.Mutex
	memory  memory[V]
	flights map[Key]*flight[V]
	closed  bool
}

// flight is a computation in progress.
type flight[V any] struct {
	done    chan struct{}
	cancel  context.CancelFunc
	waiters int
	value   V
	err     error
	fresh   bool // value was computed, and no caller has been told so yet
}

// Open opens a cache, creating its folder if need be.
func Open[V any](options Options[V]) (*Cache[V], error) {
	c := &Cache[V]{options: options, flights: map[Key]*flight[V]{}}
	c.memory.limit = options.MemoryBytes
	var err error
	if options.Dir != "" {
		c.disk, err = openDisk(options.Dir, options.DiskBytes, options.ReadOnly)
	}
	return c, err
}

// Do returns key's value, calling compute if it is neither stored nor on its way.
// Of the callers that share a computation, one is told that the value is fresh.
// The context of compute is cancelled once all of them have stopped waiting.
func (c *Cache[V]) Do(ctx context.Context, key Key, compute func(context.Context) (V, error)) (value V, fresh bool, err error) {
	if err := ctx.Err(); err != nil {
		return value, false, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return value, false, ErrClosed
	}
	if value, ok := c.memory.get(key); ok {
		return value, false, nil
	}
	f := c.flights[key]
	if f == nil {
		f = c.start(ctx, key, compute)
	}

	f.waiters++
	c.mu.Unlock()
	select {
	case <-f.done:
	case <-ctx.Done():
		err = ctx.Err()
	}
	c.mu.Lock()
	f.waiters--

	if err != nil {
		if f.waiters == 0 {
			c.end(key, f)
		}
		return value, false, err
	}
	fresh, f.fresh = f.fresh, false
	return f.value, fresh, f.err
}

// start begins a flight. The caller holds c.mu.
func (c *Cache[V]) start(ctx context.Context, key Key, compute func(context.Context) (V, error)) *flight[V] {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	f := &flight[V]{done: make(chan struct{}), cancel: cancel}
	c.flights[key] = f
	c.working.Go(func() {
		defer close(f.done)
		size := c.resolve(ctx, key, f, compute)
		c.mu.Lock()
		defer c.mu.Unlock()
		if size > 0 {
			c.memory.put(key, f.value, size)
		}
		c.end(key, f)
	})
	return f
}

// end cancels a flight, so that later callers start afresh. The caller holds c.mu.
func (c *Cache[V]) end(key Key, f *flight[V]) {
	f.cancel()
	if c.flights[key] == f {
		delete(c.flights, key)
	}
}

// resolve fills f from the disk or from compute, and returns the size of the
// encoded value, or 0 if there is none.
func (c *Cache[V]) resolve(ctx context.Context, key Key, f *flight[V], compute func(context.Context) (V, error)) int {
	if c.disk != nil {
		if data := c.disk.get(key); data != nil && msgpack.Unmarshal(data, &f.value) == nil {
			return len(data)
		}
	}
	if f.value, f.err = compute(ctx); f.err != nil {
		return 0
	}
	f.fresh = true
	data, err := msgpack.Marshal(f.value)
	if err != nil {
		return 0
	}
	if transient := c.options.Transient; c.disk != nil && (transient == nil || !transient(f.value)) {
		c.disk.put(key, data)
	}
	return len(data)
}

// Close cancels the computations in progress and waits for them to return.
func (c *Cache[V]) Close() {
	c.mu.Lock()
	c.closed = true
	for key, f := range c.flights {
		c.end(key, f)
	}
	c.mu.Unlock()
	c.working.Wait()
}
