package kernel

import (
	"slices"

	"golang.org/x/sys/cpu"
)

func assemblySets() []set {
	x86 := cpu.X86
	if !x86.HasAVX2 || !x86.HasFMA {
		return nil
	}
	avx2 := set{
		name: "avx2",
		f32:  tile{6, tileF32AVX2}, f16: tile{6, tileF16AVX2}, bf16: tile{6, tileBF16AVX2}, int8: tile{2, tileInt8AVX2}, int8Bias: 128,
		dot: dotAVX2, max: maxAVX2, combine: combineAVX2, product: productAVX2, exp: expAVX2,
		swiglu: swigluAVX2, swigluGrad: swigluGradAVX2, rotate: rotateAVX2,
		widenBF16: widenBF16AVX2, roundF16: roundF16AVX2, roundBF16: plain.roundBF16,
		quantize: quantizeAVX2, quantizePairs: quantizePairsAVX2,
	}
	sets := []set{avx2}
	if x86.HasAVXVNNI {
		vnni := avx2
		vnni.name, vnni.int8, vnni.quantizePairs = "avx2-vnni", tile{3, tileInt8AVXVNNI}, nil
		sets = slices.Insert(sets, 0, vnni)
	}
	if !x86.HasAVX512F || !x86.HasAVX512DQ || !x86.HasAVX512BW {
		return sets
	}
	avx512 := set{
		name: "avx512",
		f32:  tile{12, tileF32AVX512}, f16: tile{12, tileF16AVX512}, bf16: tile{12, tileBF16AVX512}, int8: avx2.int8, int8Bias: 128,
		dot: dotAVX512, max: maxAVX512, combine: combineAVX512, product: productAVX512, exp: expAVX512,
		swiglu: swigluAVX512, swigluGrad: swigluGradAVX512, rotate: rotateAVX512,
		widenBF16: widenBF16AVX512, roundF16: roundF16AVX512, roundBF16: plain.roundBF16,
		quantize: quantizeAVX2, quantizePairs: quantizePairsAVX2,
	}
	if x86.HasAVX512VNNI {
		avx512.int8, avx512.quantizePairs = tile{7, tileInt8VNNI}, nil
	}
	if !x86.HasAVX512BF16 {
		return slices.Insert(sets, 0, avx512)
	}
	bf16 := avx512
	bf16.name, bf16.dotBF16, bf16.roundBF16 = "avx512-bf16", tile{12, tileDotBF16}, roundBF16AVX512
	return slices.Insert(sets, 0, bf16, avx512)
}
