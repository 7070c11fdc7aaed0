package kernel

// PageFormat lays out pages: the keys, or the values, of one attention head for
// Panel consecutive tokens. Keys are stored with a column for each token, and
// values with a row for each, so that both products read a page straight through.
type PageFormat struct {
	Dim  int  // values in a head
	Half bool // float16 instead of float32
}

func (f PageFormat) tile() (t tile, line int) {
	if f.Half {
		return use.f16, lineBytes / 2
	}
	return use.f32, lineBytes
}

// Bytes is the size of a page.
func (f PageFormat) Bytes() int {
	_, line := f.tile()
	return roundUp(f.Dim, Panel) * line
}

// SetColumn stores x as the key of a page's token.
func (f PageFormat) SetColumn(page []byte, token int, x []float32) {
	if !f.Half {
		setColumn(Cast[float32](page)[token:], x)
		return
	}
	s := GetScratch()
	defer s.Release()
	half := Cast[uint16](s.Floats(len(x)))[:len(x)]
	roundF16(half, x)
	setColumn(Cast[uint16](page)[token:], half)
}

func setColumn[T any](dst, x []T) {
	for i, v := range x {
		dst[i*Panel] = v
	}
}

// SetRow stores x as the value of a page's token.
func (f PageFormat) SetRow(page []byte, token int, x []float32) {
	for lo := 0; lo < len(x); lo += Panel {
		part, offset := x[lo:min(lo+Panel, len(x))], (lo+token)*Panel
		if f.Half {
			roundF16(Cast[uint16](page)[offset:], part)
		} else {
			copy(Cast[float32](page)[offset:], part)
		}
	}
}

// MulColumns sets dst[i][t] to the product of x's row i with token t's column.
// dst has Panel columns for each page. after is prefetched last.
func (f PageFormat) MulColumns(dst, x Mat, pages [][]byte, after []byte) {
	t, line := f.tile()
	for p, page := range pages {
		t.strip(dst.panel(p), Mat{}, rowsOf(x), operand{data: page, along: line}, f.Dim, following(pages, p, after))
	}
}

// MulRows sets dst[i] to the sum of the tokens' rows, weighted by x[i]. x has a
// column for each token in use.
func (f PageFormat) MulRows(dst, x Mat, pages [][]byte) {
	t, line := f.tile()
	var from Mat
	for p, page := range pages {
		weights, next := x.panel(p), following(pages, p, page)
		for part := range ceilDiv(f.Dim, Panel) {
			offset := part * Panel * line
			t.strip(dst.panel(part), from.panel(part), rowsOf(weights), operand{data: page[offset:], along: line}, weights.Cols, next+uintptr(offset))
		}
		from = dst
	}
}

func following(pages [][]byte, p int, after []byte) uintptr {
	if p+1 < len(pages) {
		return address(pages[p+1])
	}
	return address(after)
}
