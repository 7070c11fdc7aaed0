package kernel

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"

	"github.com/x448/float16"
)

// plain is the portable set, and the definition of each routine.
var plain = set{
	name: "go",
	f32: plainTile(func(sum *[Panel]float32, a, b unsafe.Pointer) {
		x := *(*float32)(a)
		for j, w := range (*[Panel]float32)(b) {
			sum[j] += x * w
		}
	}),
	f16: plainTile(func(sum *[Panel]float32, a, b unsafe.Pointer) {
		x := *(*float32)(a)
		for j, w := range (*[Panel]float16.Float16)(b) {
			sum[j] += x * w.Float32()
		}
	}),
	bf16: plainTile(func(sum *[Panel]float32, a, b unsafe.Pointer) {
		x := *(*[2]float32)(a)
		for j, w := range (*[Panel][2]uint16)(b) {
			sum[j] = sum[j] + x[0]*fromBF16(w[0]) + x[1]*fromBF16(w[1])
		}
	}),
	int8: plainTile(func(sum *[Panel]float32, a, b unsafe.Pointer) {
		var exact [Panel]int32
		lines := (*[block / 4][Panel][4]int8)(b)
		for n, x := range (*[block / 4][4]int8)(a) {
			for j, w := range &lines[n] {
				exact[j] += int32(x[0])*int32(w[0]) + int32(x[1])*int32(w[1]) + int32(x[2])*int32(w[2]) + int32(x[3])*int32(w[3])
			}
		}
		scale := *(*float32)(unsafe.Add(a, block))
		for j, s := range (*[Panel]float32)(unsafe.Add(b, block*Panel)) {
			sum[j] += float32(exact[j]) * s * scale
		}
	}),

	dot: func(x, y *float32, n int) (sum float32) {
		for i, v := range unsafe.Slice(x, n) {
			sum += v * *at(y, i)
		}
		return sum
	},
	max: func(x *float32, n int) float32 { return slices.Max(unsafe.Slice(x, n)) },
	combine: func(dst, x, y *float32, p, q float32, n int) {
		for i := range n {
			*at(dst, i) = p**at(x, i) + q**at(y, i)
		}
	},
	product: func(dst, x, y *float32, shift, scale float32, n int) {
		for i := range n {
			*at(dst, i) = (*at(x, i) + shift) * scale * *at(y, i)
		}
	},
	exp: func(dst, x *float32, shift, scale float32, n int) (sum float32) {
		for i := range n {
			*at(dst, i) = clampedExp((*at(x, i) + shift) * scale)
			sum += *at(dst, i)
		}
		return sum
	},
	swiglu: func(dst, gate, up *float32, n int) {
		for i, g := range unsafe.Slice(gate, n) {
			*at(dst, i) = g * sigmoid(g) * *at(up, i)
		}
	},
	swigluGrad: func(gate, up, dy *float32, n int) {
		for i, d := range unsafe.Slice(dy, n) {
			g, u := at(gate, i), at(up, i)
			s := sigmoid(*g)
			silu := *g * s
			*g, *u = (s+silu-s*silu)*d**u, silu*d
		}
	},
	rotate: func(x, y, cos, sin *float32, n int) {
		for i := range n {
			p, q, c, s := at(x, i), at(y, i), *at(cos, i), *at(sin, i)
			*p, *q = *p*c-*q*s, *q*c+*p*s
		}
	},
	widenBF16: func(dst *float32, x *uint16, n int) {
		for i, v := range unsafe.Slice(x, n) {
			*at(dst, i) = fromBF16(v)
		}
	},
	roundF16: func(dst *uint16, x *float32, n int) {
		for i, v := range unsafe.Slice(x, n) {
			*at(dst, i) = float16.Fromfloat32(min(max(v, -65504), 65504)).Bits()
		}
	},
	roundBF16: func(dst *uint16, x *float32, n int) {
		for i, v := range unsafe.Slice(x, n) {
			bits := math.Float32bits(v)
			*at(dst, i) = uint16((bits + 0x7fff + bits>>16&1) >> 16) // to nearest, ties to even
		}
	},
	quantize: plainQuantizer(false),
}

func plainQuantizer(pairs bool) quantizer {
	return func(dst *byte, x *float32, n int) {
		for i := range n / block {
			quantizeBlock(unsafe.Slice(at(dst, i*blockBytes), blockBytes), [block]float32(unsafe.Slice(at(x, i*block), block)), pairs)
		}
	}
}

// plainTile makes a one-row tile from the work of one step.
func plainTile(step func(sum *[Panel]float32, a, b unsafe.Pointer)) tile {
	return tile{1, func(c, from *float32, _ int, a *byte, _, ak int, b *byte, ldb, _, steps int, _ uintptr, _ int) {
		sum := (*[Panel]float32)(unsafe.Pointer(c))
		if from == nil {
			clear(sum[:])
		} else {
			copy(sum[:], unsafe.Slice(from, Panel))
		}
		for k := range steps {
			step(sum, unsafe.Pointer(at(a, k*ak)), unsafe.Pointer(at(b, k*ldb)))
		}
	}}
}

// quantizeBlock rotates x by a Hadamard matrix and rounds it to 8 bits. It writes
// the values, their scale, and -128 times their sum.
func quantizeBlock(dst []byte, x [block]float32, pairs bool) {
	for span := 1; span < block; span *= 2 {
		for i := range block {
			if i&span == 0 {
				x[i], x[i+span] = x[i]+x[i+span], x[i]-x[i+span]
			}
		}
	}
	top := float32(1e-30)
	for i, v := range x {
		if top = max(top, v, -v); pairs {
			top = max(top, v+x[i^1], -v-x[i^1])
		}
	}
	var sum int32
	for i, v := range x {
		q := int32(math.RoundToEven(float64(v * (127 / top))))
		dst[i], sum = byte(q), sum+q
	}
	// Dividing by 8, the square root of block, makes the rotation preserve products.
	binary.LittleEndian.PutUint32(dst[block:], math.Float32bits(top*(1.0/(127*8))))
	binary.LittleEndian.PutUint32(dst[block+4:], uint32(-128*sum))
}

func at[T any](p *T, i int) *T { return (*T)(unsafe.Add(unsafe.Pointer(p), i*int(unsafe.Sizeof(*p)))) }

func fromBF16(v uint16) float32 { return math.Float32frombits(uint32(v) << 16) }

func clampedExp(x float32) float32 { return float32(math.Exp(float64(min(max(x, -60), 60)))) }

func sigmoid(x float32) float32 { return 1 / (1 + clampedExp(-x)) }
