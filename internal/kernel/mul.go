package kernel

// operand is one side of a product as a tile walks it. Strides are in bytes.
type operand struct {
	data       []byte
	row, along int // to the next row, and to the next step
}

func rowsOf(m Mat) operand { return operand{Cast[byte](m.Data), 4 * m.Stride, 4} }

// strip sets c, of at most Panel columns, to from + a·b. from is empty or laid
// out like c. Meanwhile it prefetches as much memory as b takes, from next.
func (t tile) strip(c, from Mat, a, b operand, steps int, next uintptr) {
	if c.Cols < Panel {
		t.narrowStrip(c, from, a, b, steps, next)
		return
	}
	tiles := ceilDiv(c.Rows, t.maxRows)
	aheadStep := ceilDiv(min(b.along, lineBytes), tiles)
	share := uintptr(steps * b.along / tiles)
	for lo := 0; tiles > 0; tiles-- {
		rows := ceilDiv(c.Rows-lo, tiles)
		var start *float32
		if from.Data != nil {
			start = &from.Data[lo*c.Stride]
		}
		t.run(&c.Data[lo*c.Stride], start, 4*c.Stride, &a.data[lo*a.row], a.row, a.along, &b.data[0], b.along, rows, steps, next, aheadStep)
		lo, next = lo+rows, next+share
	}
}

// narrowStrip works in a full-width copy of c.
func (t tile) narrowStrip(c, from Mat, a, b operand, steps int, next uintptr) {
	s := GetScratch()
	defer s.Release()
	wide := s.Mat(c.Rows, Panel)
	clear(wide.Data)
	for i := range from.Rows {
		copy(wide.Row(i), from.Row(i))
	}
	t.strip(wide, wide, a, b, steps, next)
	for i := range c.Rows {
		copy(c.Row(i), wide.Row(i))
	}
}

// panel returns the columns of panel p. An empty matrix stays empty.
func (m Mat) panel(p int) Mat {
	if m.Data == nil {
		return m
	}
	return m.Columns(p*Panel, min((p+1)*Panel, m.Cols))
}

// Mul sets dst = from + x·wᵀ on all cores. from is empty, or has dst's shape and
// stride, and may be dst.
func (w *Weights) Mul(dst, from, x Mat) {
	if x.Cols != w.In || dst.Cols != w.Out || dst.Rows != x.Rows || from.Data != nil && from.Stride != dst.Stride {
		panic("kernel: mismatched shapes")
	}
	if x.Rows == 0 {
		return
	}
	s := GetScratch()
	defer s.Release()
	l, a := w.format.layout(), w.encode(x, s)

	// A task takes a band of rows that stays in the core's cache through a run of panels.
	const bandBytes, taskWork = 384 << 10, 1 << 23
	panels, panelBytes := ceilDiv(w.Out, Panel), w.words*lineBytes
	rowBytes := w.steps * l.rowBytes
	if w.In <= 2*Panel { // so thin a product is bound by its results
		rowBytes = 8 * w.Out
	}
	band := roundUp(ceilDiv(x.Rows, ceilDiv(x.Rows*rowBytes, bandBytes)), l.maxRows)
	threads := Threads()
	runs := min(panels, threads*min(max(min(band, x.Rows)*w.In*w.Out/(threads*taskWork), 1), 8))
	Parallel(ceilDiv(x.Rows, band)*runs, func(task int) {
		lo, run := task/runs*band, task%runs
		hi := min(lo+band, x.Rows)
		a, dst, from := operand{a.data[lo*a.row:], a.row, a.along}, dst.Slice(lo, hi), from
		if from.Data != nil {
			from = from.Slice(lo, hi)
		}
		// One tile streams through the weights; several share the fetching of the next panel.
		lead := panelBytes
		if hi-lo <= l.maxRows {
			lead = streamLead
		}
		for p := run * panels / runs; p < (run+1)*panels/runs; p++ {
			b := operand{data: w.data[p*panelBytes:], along: l.lines * lineBytes}
			l.strip(dst.panel(p), from.panel(p), a, b, w.steps, address(b.data)+uintptr(lead))
		}
	})
}

const streamLead = 4 << 10

// encode puts activations in the form that w's tile reads.
func (w *Weights) encode(x Mat, s *Scratch) operand {
	l := w.format.layout()
	if w.format == F32 || w.format == WideBF16 && w.In%2 == 0 {
		return operand{Cast[byte](x.Data), 4 * x.Stride, l.rowBytes}
	}
	// An odd number of cache lines keeps a tile's rows in different cache sets.
	coded := s.Mat(x.Rows, 16*(ceilDiv(w.steps*l.rowBytes, 64)|1))
	quantize := use.quantize
	if use.quantizePairs != nil {
		quantize = use.quantizePairs
	}
	x.Each(func(i int, row []float32) {
		dst := coded.Row(i)
		dst[w.steps*l.rowBytes/4-1] = 0 // the partner of an odd last value
		switch w.format {
		case Int8:
			quantize.apply(Cast[byte](dst), row)
		case BF16:
			roundBF16(Cast[uint16](dst), row)
		default:
			copy(dst, row)
		}
	})
	return operand{Cast[byte](coded.Data), 4 * coded.Stride, l.rowBytes}
}

// MulAdd adds a·b to c, on the calling thread.
func MulAdd(c, a, b Mat) { mulAdd(c, rowsOf(a), b) }

// TransposedMulAdd adds aᵀ·b to c, on the calling thread.
func TransposedMulAdd(c, a, b Mat) { mulAdd(c, operand{Cast[byte](a.Data), 4, 4 * a.Stride}, b) }

func mulAdd(c Mat, a operand, b Mat) {
	for p := range ceilDiv(c.Cols, Panel) {
		part := b.panel(p)
		if part.Cols < Panel {
			wide := NewMat(b.Rows, Panel)
			for i := range b.Rows {
				copy(wide.Row(i), part.Row(i))
			}
			part = wide
		}
		use.f32.strip(c.panel(p), c.panel(p), a, operand{data: Cast[byte](part.Data), along: 4 * part.Stride}, b.Rows, address(part.Data))
	}
}
