package kernel

// On other processors, name this file: go generate sets_arm64.go
//go:generate go run ./genarm

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

func assemblySets() []set {
	neon := set{
		name: "neon",
		f32:  tile{6, tileF32NEON}, f16: tile{6, tileF16NEON}, bf16: tile{6, tileBF16NEON}, int8: plain.int8,
		dot: dotNEON, max: maxNEON, combine: combineNEON, product: productNEON, exp: expNEON,
		swiglu: swigluNEON, swigluGrad: swigluGradNEON, rotate: rotateNEON,
		widenBF16: widenBF16NEON, roundF16: roundF16NEON, roundBF16: roundBF16NEON, quantize: quantizeNEON,
	}
	// Every Arm Mac has SDOT, but older versions of macOS do not report every feature.
	if cpu.ARM64.HasASIMDDP || runtime.GOOS == "darwin" {
		neon.int8 = tile{6, tileInt8SDOT}
	}
	return []set{neon}
}
