package lm

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/edsrzf/mmap-go"
	"github.com/nlpodyssey/safetensors"
	"github.com/x448/float16"

	"flowcanvas/internal/kernel"
)

// table is a stored matrix, or a vector as one row, in its file's number format.
type table struct {
	dtype      safetensors.DType
	rows, cols int
	data       []byte
}

// read converts row i to float32.
func (t table) read(i int, dst []float32) {
	size := t.cols * int(t.dtype.Size())
	row := t.data[i*size:][:size]
	switch t.dtype {
	case safetensors.BF16:
		kernel.WidenBF16(dst, kernel.Cast[uint16](row))
	case safetensors.F16:
		for j, h := range kernel.Cast[float16.Float16](row) {
			dst[j] = h.Float32()
		}
	default:
		copy(kernel.Cast[byte](dst), row)
	}
}

// tensorFiles is a set of mapped safetensors files. Its getters remember the
// first error and return nothing after it, so that a loader checks once.
type tensorFiles struct {
	maps   []mmap.MMap
	unread map[string]safetensors.TensorView
	err    error
}

func openTensors(paths ...string) (*tensorFiles, error) {
	f := &tensorFiles{unread: map[string]safetensors.TensorView{}}
	for _, path := range paths {
		if err := f.add(path); err != nil {
			f.close()
			return nil, fmt.Errorf("%s is damaged or cut off: %w", filepath.Base(path), err)
		}
	}
	return f, nil
}

func (f *tensorFiles) add(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	mem, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return err
	}
	f.maps = append(f.maps, mem)
	tensors, err := safetensors.Deserialize(mem)
	if err != nil {
		return err
	}
	for _, t := range tensors.Tensors() {
		f.unread[t.Name] = t.TensorView
	}
	return nil
}

func (f *tensorFiles) close() {
	for _, mem := range f.maps {
		_ = mem.Unmap() // it fails only for memory that is not mapped
	}
}

func (f *tensorFiles) has(name string) bool {
	_, ok := f.unread[name]
	return ok
}

// take returns a tensor of one or two dimensions, valid until close.
func (f *tensorFiles) take(name string, shape ...uint64) table {
	t, ok := f.unread[name]
	delete(f.unread, name)
	switch {
	case f.err != nil:
	case !ok:
		f.err = fmt.Errorf("tensor %s is missing", name)
	case !slices.Equal(t.Shape(), shape):
		f.err = fmt.Errorf("tensor %s has shape %v where %v is needed", name, t.Shape(), shape)
	case !slices.Contains([]safetensors.DType{safetensors.F32, safetensors.F16, safetensors.BF16}, t.DType()):
		f.err = fmt.Errorf("tensor %s has unsupported type %s", name, t.DType())
	default:
		cols := int(shape[len(shape)-1])
		return table{t.DType(), len(t.Data()) / int(t.DType().Size()) / cols, cols, t.Data()}
	}
	return table{}
}

func (f *tensorFiles) matrix(name string, rows, cols int) table {
	return f.take(name, uint64(rows), uint64(cols))
}

func (f *tensorFiles) vector(name string, n int) []float32 {
	t := f.take(name, uint64(n))
	if f.err != nil {
		return nil
	}
	v := make([]float32, n)
	t.read(0, v)
	return v
}
