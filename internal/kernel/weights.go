package kernel

import "math"

// Format is how weights are stored and multiplied.
type Format int

// The formats.
const (
	// F32 stores and multiplies float32.
	F32 Format = iota
	// WideBF16 stores BF16 and multiplies in float32, which is exact for a BF16 checkpoint.
	WideBF16
	// BF16 also rounds activations to BF16, and is twice as fast. It needs a
	// processor with BF16 products; elsewhere it is WideBF16.
	BF16
	// Int8 rounds both sides to 8 bits, in blocks of 64 with a scale each. Every
	// block is first rotated by a Hadamard matrix. That leaves products unchanged
	// and spreads out the outliers that would otherwise set the scale.
	Int8
)

const (
	block      = 64
	blockBytes = block + 8 // the values, their scale and their sum
	lineBytes  = 4 * Panel // one 32-bit word for each column of a panel
)

// layout describes one step of a format's tile.
type layout struct {
	tile
	depth    int // values of the shared dimension
	lines    int // of weights
	rowBytes int // of an activation row
}

func (f Format) layout() layout {
	switch f {
	case WideBF16:
		return layout{use.bf16, 2, 1, 8}
	case BF16:
		return layout{use.dotBF16, 2, 1, 4}
	case Int8:
		return layout{use.int8, block, block/4 + 1, blockBytes}
	}
	return layout{use.f32, 1, 1, 4}
}

// BytesPerWeight is the memory that one weight takes.
func (f Format) BytesPerWeight() float64 {
	l := f.layout()
	return float64(4*l.lines) / float64(l.depth)
}

// Weights is a matrix with a row of In values for each of Out outputs, packed so
// that a tile reads it straight through: panel by panel, and within a panel one
// 32-bit word of every output in turn.
type Weights struct {
	Out, In int
	format  Format
	steps   int
	words   int // for each output
	data    []byte
	arena   *Arena
}

// Pack builds weights from read, which fills dst with one output's row and is
// called from several threads.
func (a *Arena) Pack(f Format, out, in int, read func(row int, dst []float32)) *Weights {
	if f == BF16 && use.dotBF16.run == nil {
		f = WideBF16
	}
	l := f.layout()
	w := &Weights{Out: out, In: in, format: f, arena: a, steps: ceilDiv(in, l.depth)}
	w.words = w.steps * l.lines
	w.data = a.Bytes(ceilDiv(out, Panel) * w.words * lineBytes)
	Split(ceilDiv(out, Panel), Panel*in, func(lo, hi int) {
		s := GetScratch()
		defer s.Release()
		row, coded := s.Floats(w.steps*l.depth), s.Floats(w.steps*l.rowBytes/4)
		clear(row)
		for i := lo * Panel; i < min(hi*Panel, out); i++ {
			read(i, row[:in])
			w.store(i, row, coded)
		}
	})
	return w
}

// store encodes one output's row, by way of coded.
func (w *Weights) store(i int, row, coded []float32) {
	dst, words := w.column(i), Cast[uint32](coded)
	switch w.format {
	case Int8:
		use.quantize.apply(Cast[byte](coded), row)
		bias := uint32(use.int8Bias) * 0x01010101
		for step := range w.steps {
			src, to := (*[blockBytes / 4]uint32)(words[step*blockBytes/4:]), dst[step*(block/4+1)*Panel:][:block/4*Panel+1]
			for k := range block / 4 {
				to[k*Panel] = src[k] ^ bias
			}
			to[block/4*Panel] = src[block/4]
		}
		return
	case F32:
		words = Cast[uint32](row)
	default:
		roundBF16(Cast[uint16](coded), row)
	}
	for k, word := range words[:w.words] {
		dst[k*Panel] = word
	}
}

// column returns the memory in which output i has every Panel-th word.
func (w *Weights) column(i int) []uint32 { return Cast[uint32](w.data)[i/Panel*w.words*Panel+i%Panel:] }

// Transposed returns the weights that take the gradient of outputs lo to hi-1
// back to the input. lo is a multiple of Panel. Int8 weights have none.
func (w *Weights) Transposed(lo, hi int) *Weights {
	words := w.column(lo)
	depth := w.format.layout().depth
	return w.arena.Pack(w.format, w.In, hi-lo, func(k int, dst []float32) {
		shift, mask := 0, uint32(math.MaxUint32)
		if depth == 2 {
			shift, mask = 16*(1-k%2), 0xffff0000
		}
		for i := 0; i < len(dst); i += Panel {
			for j, word := range words[i*w.words+k/depth*Panel:][:min(Panel, len(dst)-i)] {
				dst[i+j] = math.Float32frombits(word << shift & mask)
			}
		}
	})
}
