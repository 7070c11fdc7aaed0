package kernel

import (
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/edsrzf/mmap-go"
)

const (
	cacheLine  = 64
	hugePage   = 2 << 20
	arenaChunk = 256 << 20 // address space: only what is touched takes memory
)

// Arena hands out long-lived memory from outside Go's heap. There it gets huge
// pages, and it does not raise the amount of garbage that the collector tolerates.
// The memory lasts as long as the Arena is reachable, so whatever holds some of it
// must hold the Arena too. A nil Arena uses the heap.
type Arena struct {
	mu   sync.Mutex
	rest []byte
}

// Bytes returns n zeros, aligned to a cache line.
func (a *Arena) Bytes(n int) []byte {
	if a == nil {
		return aligned(make([]byte, n+cacheLine), cacheLine)[:n:n]
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	size := roundUp(n, cacheLine)
	if size > len(a.rest) {
		chunk, err := mmap.MapRegion(nil, max(size, arenaChunk)+hugePage, mmap.COPY, mmap.ANON, 0)
		if err != nil {
			panic(fmt.Errorf("out of memory: %w", err)) // as make would
		}
		runtime.AddCleanup(a, func(chunk mmap.MMap) { _ = chunk.Unmap() }, chunk)
		a.rest = aligned(chunk, hugePage)
		adviseHuge(a.rest)
	}
	mem := a.rest[:n:n]
	a.rest = a.rest[size:]
	return mem
}

// Floats returns n zeros.
func (a *Arena) Floats(n int) []float32 { return Cast[float32](a.Bytes(4 * n)) }

// Mat returns a matrix of zeros.
func (a *Arena) Mat(rows, cols int) Mat { return AsMat(a.Floats(rows*cols), rows, cols) }

// Heap is the nil Arena, for memory that is small or short-lived.
var Heap *Arena

func aligned(mem []byte, to uintptr) []byte { return mem[-address(mem)&(to-1):] }

// Cast views the memory of a slice as another type.
func Cast[To, From any](s []From) []To {
	var to To
	var from From
	n := len(s) * int(unsafe.Sizeof(from)) / int(unsafe.Sizeof(to))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), n)
}

func address[T any](s []T) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(s))) }
