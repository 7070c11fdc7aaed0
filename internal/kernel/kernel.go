// Package kernel is the arithmetic under the transformer: matrix products,
// element-wise routines and the worker pool that spreads them over the cores.
//
// Every product is built from tiles of a few rows by [Panel] columns. A tile sums
// each of its results in one fixed order, so a row's result depends neither on
// the other rows in its batch nor on the number of threads.
//
// The routines come in sets, one for each instruction set, and the best one that
// the processor runs is chosen at start-up. Plain Go is the reference that the
// others are tested against.
package kernel

//go:generate go run ./gen -out kernels_amd64.s -stubs kernels_amd64.go -pkg kernel

import (
	"fmt"
	"strings"
)

// Panel is the number of columns in a tile.
const Panel = 32

// tile sets rows × Panel results: c = from + a·b, where from may be nil and
// shares c's stride. Each of the steps moves a by ak and b by ldb, and
// prefetches from ahead, which moves by aheadStep for each line of b that is read.
// All strides are in bytes.
type tile struct {
	maxRows int
	run     func(c, from *float32, ldc int, a *byte, lda, ak int, b *byte, ldb, rows, steps int, ahead uintptr, aheadStep int)
}

// set is one implementation of every routine. Element counts are positive
// multiples of 16, and of block for quantize.
type set struct {
	name string

	f32, f16, bf16 tile // float32 activations, by the type of the weights
	dotBF16        tile // BF16 on both sides; absent where the processor lacks it
	int8           tile
	int8Bias       byte // added to each stored weight

	dot        func(x, y *float32, n int) float32
	max        func(x *float32, n int) float32
	combine    func(dst, x, y *float32, p, q float32, n int)
	product    func(dst, x, y *float32, shift, scale float32, n int)
	exp        func(dst, x *float32, shift, scale float32, n int) float32
	swiglu     func(dst, gate, up *float32, n int)
	swigluGrad func(gate, up, dy *float32, n int)
	rotate     func(x, y, cos, sin *float32, n int)
	widenBF16  func(dst *float32, x *uint16, n int)
	roundF16   func(dst *uint16, x *float32, n int)
	roundBF16  func(dst *uint16, x *float32, n int)
	quantize   quantizer
	// quantizePairs, if set, rounds activations so that no two neighbours sum to more than 128.
	quantizePairs quantizer
}

type quantizer func(dst *byte, x *float32, n int)

var (
	sets = append(assemblySets(), plain) // fastest first
	use  = sets[0]
)

// Name names the set of routines in use.
func Name() string { return use.name }

// Names lists the sets that this processor can run, fastest first.
func Names() []string {
	names := make([]string, len(sets))
	for i, s := range sets {
		names[i] = s.name
	}
	return names
}

// Use switches to the named set. Weights packed before the switch are no longer valid.
func Use(name string) error {
	for _, s := range sets {
		if s.name == name {
			use = s
			return nil
		}
	}
	return fmt.Errorf("no %q kernels for this processor; it has %s", name, strings.Join(Names(), ", "))
}
