package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

type runner[T any] interface {
	Run(string, func(T)) bool
}

func forEachSet[T runner[T]](t T, do func(T)) {
	defer func() { use = sets[0] }()
	for _, use = range sets {
		t.Run(use.name, do)
	}
}

// random returns a matrix of values that BF16 and float16 hold exactly.
func random(rng *rand.Rand, rows, cols int) Mat {
	m := NewMat(rows, cols)
	for i := range m.Data {
		m.Data[i] = float32(rng.IntN(255)-127) / 64
	}
	return m
}

func transpose(m Mat) Mat {
	t := NewMat(m.Cols, m.Rows)
	for i := range m.Rows {
		for j, v := range m.Row(i) {
			t.Row(j)[i] = v
		}
	}
	return t
}

// naive returns from + x·wᵀ.
func naive(from, x, w Mat) Mat {
	want := NewMat(x.Rows, w.Rows)
	copy(want.Data, from.Data)
	for i := range x.Rows {
		for j := range w.Rows {
			want.Row(i)[j] += plain.dot(&x.Row(i)[0], &w.Row(j)[0], x.Cols)
		}
	}
	return want
}

var arena Arena

func pack(f Format, w Mat) *Weights {
	return arena.Pack(f, w.Rows, w.Cols, func(i int, dst []float32) { copy(dst, w.Row(i)) })
}

func near(t *testing.T, what string, got, want []float32, tolerance float64) {
	t.Helper()
	for i := range want {
		if d := math.Abs(float64(got[i] - want[i])); !(d <= tolerance*(1+math.Abs(float64(want[i])))) {
			t.Fatalf("%s[%d] = %v, want %v", what, i, got[i], want[i])
		}
	}
}

func TestMul(t *testing.T) {
	forEachSet(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		for rows := 1; rows < 30; rows++ {
			in, out := 1+rng.IntN(200), 1+rng.IntN(100)
			x, w, from := random(rng, rows, in), random(rng, out, in), Mat{}
			if rows%2 == 0 {
				from = random(rng, rows, out)
			}
			for f, tolerance := range map[Format]float64{F32: 1e-6, WideBF16: 1e-6, BF16: 1e-6, Int8: 0.06 * math.Sqrt(float64(in))} {
				got := random(rng, rows, out)
				pack(f, w).Mul(got, from, x)
				near(t, fmt.Sprint("format ", f, " rows ", rows), got.Data, naive(from, x, w).Data, tolerance)
				if f != Int8 {
					pack(f, transpose(w)).Transposed(0, in).Mul(got, from, x)
					near(t, "transposed", got.Data, naive(from, x, w).Data, tolerance)
				}
			}
			got := random(rng, rows, out)
			want := naive(naive(got, x, w), x, w)
			MulAdd(got, x, transpose(w))
			TransposedMulAdd(got, transpose(x), transpose(w))
			near(t, "MulAdd", got.Data, want.Data, 1e-6)
		}
	})
}

func TestInt8MatchesPlain(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	x, w := random(rng, 17, 320), random(rng, 64, 320)
	clear(x.Row(3))
	x.Row(5)[7] = 3e4
	x.Row(6)[0], w.Row(0)[0] = 3e4, 3e4 // rotated, every value of both is the largest
	forEachSet(t, func(t *testing.T) {
		got, want, pairs := NewMat(17, 64), NewMat(17, 64), use.quantizePairs != nil
		pack(Int8, w).Mul(got, Mat{}, x)
		if use = plain; pairs {
			use.quantizePairs = plainQuantizer(true)
		}
		pack(Int8, w).Mul(want, Mat{}, x)
		near(t, "product", got.Data, want.Data, 1e-4)
	})
}

func TestRowsDoNotDependOnBatchOrThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	forEachSet(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(5, 6))
		x, w := NewMat(130, 900), random(rng, 70, 900)
		for i := range x.Data {
			x.Data[i] = float32(rng.NormFloat64())
		}
		for f := range Int8 + 1 {
			packed, all, one := pack(f, w), NewMat(130, 70), NewMat(130, 70)
			runtime.GOMAXPROCS(5)
			packed.Mul(all, Mat{}, x)
			runtime.GOMAXPROCS(1)
			for i := range x.Rows {
				packed.Mul(one.Slice(i, i+1), Mat{}, x.Slice(i, i+1))
			}
			if !slices.Equal(all.Data, one.Data) {
				t.Errorf("format %d depends on the batch", f)
			}
		}
	})
}

func TestPages(t *testing.T) {
	forEachSet(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(7, 8))
		for _, f := range []PageFormat{{64, false}, {64, true}, {24, false}, {40, true}} {
			const tokens = 70
			kv, q, p := random(rng, tokens, f.Dim), random(rng, 14, f.Dim), random(rng, 14, tokens)
			var keys, values [][]byte
			for i := range tokens {
				if i%Panel == 0 {
					keys, values = append(keys, Heap.Bytes(f.Bytes())), append(values, Heap.Bytes(f.Bytes()))
				}
				f.SetColumn(keys[i/Panel], i%Panel, kv.Row(i))
				f.SetRow(values[i/Panel], i%Panel, kv.Row(i))
			}
			scores, mixed := NewMat(14, 3*Panel), random(rng, 14, f.Dim)
			f.MulColumns(scores, q, keys, nil)
			for i := range 14 {
				near(t, "scores", scores.Row(i), naive(Mat{}, q, kv).Row(i), 1e-6)
			}
			f.MulRows(mixed, p, values)
			near(t, "mixed", mixed.Data, naive(Mat{}, p, transpose(kv)).Data, 1e-6)
		}
	})
}

func TestVectorRoutinesMatchPlain(t *testing.T) {
	results := func(n int) []float32 {
		rng := rand.New(rand.NewPCG(9, uint64(n)))
		m := NewMat(12, n)
		for i := range m.Data {
			m.Data[i] = float32(3 * rng.NormFloat64())
		}
		r := m.Row
		r(1)[0], r(1)[n/2] = -200, 1e5
		sums := []float32{Dot(r(0), r(0)), Max(r(0)), Exp(r(2), r(1), -2, 0.7)}
		Combine(r(3), 2, r(0), -3, r(3))
		Product(r(4), r(0), 1, 0.5, r(4))
		SwiGLU(r(5), r(1), r(5))
		SwiGLUGrad(r(6), r(7), r(0))
		Rotate(r(8), r(9), r(10), r(0))
		half := make([]uint16, n)
		roundBF16(half, r(11))
		WidenBF16(r(11), half)
		roundF16(half, r(1))
		for _, h := range half {
			sums = append(sums, float32(h)/64)
		}
		return append(sums, m.Data...)
	}
	for _, n := range []int{3, 16, 83, 256} {
		use = plain
		want := results(n)
		forEachSet(t, func(t *testing.T) { near(t, "results", results(n), want, 5e-6) })
	}
}

func TestExpPassesNaNThrough(t *testing.T) {
	forEachSet(t, func(t *testing.T) {
		x := make([]float32, 32)
		x[5] = float32(math.NaN())
		if sum := Exp(x, x, 0, 1); !math.IsNaN(float64(sum)) {
			t.Errorf("sum = %v", sum)
		}
	})
}

func TestParallelRunsEachTaskOnce(t *testing.T) {
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for n := range 200 {
				counts := make([]atomic.Int32, n)
				Parallel(n, func(i int) { counts[i].Add(1) })
				for i := range counts {
					if got := counts[i].Load(); got != 1 {
						t.Errorf("task %d of %d ran %d times", i, n, got)
					}
				}
			}
		})
	}
	callers.Wait()
}

func TestUseRefusesUnknownSet(t *testing.T) {
	if err := Use("mmx"); err == nil || Name() != Names()[0] {
		t.Fatalf("Use = %v, leaving %s", err, Name())
	}
}

// BenchmarkMul streams through more weights than any cache holds, as a model does.
func BenchmarkMul(b *testing.B) {
	const in, out, layers = 960, 5120, 48
	rng := rand.New(rand.NewPCG(1, 1))
	w := random(rng, out, in)
	forEachSet(b, func(b *testing.B) {
		for f, name := range []string{"f32", "wide", "bf16", "int8"} {
			b.Run(name, func(b *testing.B) {
				var packed []*Weights
				for range layers {
					packed = append(packed, pack(Format(f), w))
				}
				for _, rows := range []int{1, 8, 16, 64, 512} {
					x, y := random(rng, rows, in), NewMat(rows, out)
					b.Run(fmt.Sprint(rows), func(b *testing.B) {
						b.SetBytes(int64(len(packed[0].data)))
						for i := 0; b.Loop(); i++ {
							packed[i%layers].Mul(y, Mat{}, x)
						}
						b.ReportMetric(float64(2*rows*in*out*b.N)/float64(b.Elapsed().Nanoseconds()), "Gop/s")
					})
				}
			})
		}
	})
}
