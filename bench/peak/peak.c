// Prints this x86 machine's peak rates on all cores: arithmetic with nothing but
// registers, and reading memory. The kernels' own rates are shares of these.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TWELVE(x) ".irp r,0,1,2,3,4,5,6,7,8,9,10,11\n" x "\n.endr"
// Prints the best of five runs of code, which does ops operations on each of twelve registers.
#define PEAK(name, feature, ops, code)                                       \
  if (__builtin_cpu_supports(feature)) {                                     \
    double best = 1e9;                                                       \
    for (int run = 0; run < 5; run++) {                                      \
      double start = omp_get_wtime();                                        \
      _Pragma("omp parallel") {                                              \
        __asm__ volatile("vzeroall");                                        \
        for (int i = 0; i < 2e7; i++) __asm__ volatile(TWELVE(code));        \
      }                                                                      \
      best = __builtin_fmin(best, omp_get_wtime() - start);                  \
    }                                                                        \
    printf("%s: %.0f Gop/s\n", name, omp_get_max_threads() * 2e7 * 12 * ops / best / 1e9); \
  }

int main(void) {
  PEAK("avx512 f32", "avx512f", 32, "vfmadd231ps %zmm14, %zmm15, %zmm\\r")
  PEAK("avx512 bf16", "avx512bf16", 64, "vdpbf16ps %zmm14, %zmm15, %zmm\\r")
  PEAK("avx512 int8", "avx512vnni", 128, "vpdpbusd %zmm14, %zmm15, %zmm\\r")
  PEAK("avx2 f32", "avx2", 16, "vfmadd231ps %ymm14, %ymm15, %ymm\\r")
  PEAK("avx2 int8", "avx2", 64, "vpmaddubsw %ymm14, %ymm15, %ymm12; vpmaddwd %ymm12, %ymm13, %ymm12; vpaddd %ymm12, %ymm\\r, %ymm\\r")

  const long words = 1 << 27;
  long *data = malloc(words * sizeof *data), sum = 0;
  if (!data) return 1;
  memset(data, 1, words * sizeof *data);
  double best = 1e9;
  for (int run = 0; run < 10; run++) {
    double start = omp_get_wtime();
#pragma omp parallel for reduction(^ : sum)
    for (long i = 0; i < words; i++) sum ^= data[i];
    best = __builtin_fmin(best, omp_get_wtime() - start);
  }
  printf("memory: %.1f GB/s\n", words * sizeof *data / best / 1e9);
  return sum != 0;
}
