package kernel

import (
	"slices"
	"sync"
)

// Mat is a view of a row-major matrix.
type Mat struct {
	Data               []float32
	Rows, Cols, Stride int
}

// NewMat returns a matrix of zeros.
func NewMat(rows, cols int) Mat { return Heap.Mat(rows, cols) }

// AsMat views the start of data as a matrix.
func AsMat(data []float32, rows, cols int) Mat { return Mat{data[:rows*cols], rows, cols, cols} }

// Row returns row i.
func (m Mat) Row(i int) []float32 { return m.Data[i*m.Stride:][:m.Cols] }

// Slice returns rows lo to hi-1.
func (m Mat) Slice(lo, hi int) Mat {
	return Mat{m.Data[min(lo*m.Stride, len(m.Data)):], hi - lo, m.Cols, m.Stride}
}

// Columns returns columns lo to hi-1.
func (m Mat) Columns(lo, hi int) Mat { return Mat{m.Data[lo:], m.Rows, hi - lo, m.Stride} }

// Each calls do for every row, on all cores if the matrix is large.
func (m Mat) Each(do func(i int, row []float32)) {
	Split(m.Rows, m.Cols, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			do(i, m.Row(i))
		}
	})
}

// Scratch hands out temporary memory, which holds anything at first.
type Scratch struct {
	buf  []float32
	used int
	// arenas own the large buffers: the last is buf's, and the others are outgrown
	// but may be in use until Reset.
	arenas []*Arena
}

var scratches = sync.Pool{New: func() any { return new(Scratch) }}

// GetScratch returns a Scratch that the caller must Release.
func GetScratch() *Scratch { return scratches.Get().(*Scratch) }

// Reset ends the use of all that s handed out.
func (s *Scratch) Reset() {
	if s.used = 0; len(s.arenas) > 1 {
		s.arenas = slices.Delete(s.arenas, 0, len(s.arenas)-1)
	}
}

// Release resets s and gives it back.
func (s *Scratch) Release() {
	s.Reset()
	scratches.Put(s)
}

// Floats returns n values.
func (s *Scratch) Floats(n int) []float32 {
	start := s.used
	s.used += roundUp(n, 16)
	if s.used > len(s.buf) {
		arena := Heap
		if 4*s.used > hugePage {
			arena = new(Arena)
			s.arenas = append(s.arenas, arena)
		}
		s.buf = arena.Floats(2 * s.used)
	}
	return s.buf[start:][:n:n]
}

// Mat returns a matrix.
func (s *Scratch) Mat(rows, cols int) Mat { return AsMat(s.Floats(rows*cols), rows, cols) }

func ceilDiv(n, d int) int { return (n + d - 1) / d }

func roundUp(n, d int) int { return ceilDiv(n, d) * d }
