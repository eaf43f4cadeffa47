/* Every vector type and instruction that the kernels use. vectors.pxd declares them to Cython. */
#ifndef PYSCREEN_VECTORS_H
#define PYSCREEN_VECTORS_H
#include <stdint.h>
#if defined(__AVX2__)
#include <immintrin.h>
#endif

/* `lanes` is LANES doubles on which arithmetic acts side by side. */
#if !defined(__GNUC__)
#define LANES 1
typedef double lanes;
#define lanes_at(p) ((double)(p)[0])
#define lanes_low(a, b) (a)
#define lanes_high(a, b) (b)
#define all_positive(a) ((a) > 0)
#else
#if defined(__AVX512F__)
#define LANES 8
#define lanes_at(p) ((lanes){(p)[0], (p)[1], (p)[2], (p)[3], (p)[4], (p)[5], (p)[6], (p)[7]})
#define LANES_ZIP(a, b, i) \
    _mm512_permutex2var_pd(a, _mm512_setr_epi64(i, i + 8, i + 1, i + 9, i + 2, i + 10, i + 3, i + 11), b)
#define lanes_low(a, b) LANES_ZIP(a, b, 0)
#define lanes_high(a, b) LANES_ZIP(a, b, 4)
#define all_positive(a) (_mm512_cmp_pd_mask(a, ZEROS, _CMP_GT_OQ) == 0xFF)
#elif defined(__AVX2__)
#define LANES 4
#define lanes_at(p) ((lanes){(p)[0], (p)[1], (p)[2], (p)[3]})
#define LANES_ZIP(a, b, half) \
    _mm256_permute2f128_pd(_mm256_unpacklo_pd(a, b), _mm256_unpackhi_pd(a, b), half)
#define lanes_low(a, b) LANES_ZIP(a, b, 0x20)
#define lanes_high(a, b) LANES_ZIP(a, b, 0x31)
#define all_positive(a) (_mm256_movemask_pd(_mm256_cmp_pd(a, ZEROS, _CMP_GT_OQ)) == 0xF)
#else
#define LANES 2
#define lanes_at(p) ((lanes){(p)[0], (p)[1]})
#define lanes_low(a, b) ((lanes){(a)[0], (b)[0]})
#define lanes_high(a, b) ((lanes){(a)[1], (b)[1]})
#define all_positive(a) ((a)[0] > 0 && (a)[1] > 0)
#endif
typedef double lanes __attribute__((vector_size(8 * LANES), aligned(8), may_alias));
#endif
static const lanes ZEROS = {0};

/* Sort keys: `narrow` holds 32-bit keys and `wide` 64-bit ones. */
#if defined(__AVX512F__)
typedef __m512i narrow;
typedef __m512i wide;
#define narrow_min _mm512_min_epu32
#define narrow_max _mm512_max_epu32
#define NARROW_ZIP(i) _mm512_setr_epi32(i, i + 16, i + 1, i + 17, i + 2, i + 18, i + 3, i + 19, \
                                        i + 4, i + 20, i + 5, i + 21, i + 6, i + 22, i + 7, i + 23)
#define narrow_zip_low(a, b) _mm512_permutex2var_epi32(a, NARROW_ZIP(0), b)
#define narrow_zip_high(a, b) _mm512_permutex2var_epi32(a, NARROW_ZIP(8), b)
#define narrow_reverse(a) _mm512_permutexvar_epi32( \
    _mm512_set_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), a)
#define wide_min _mm512_min_epu64
#define wide_max _mm512_max_epu64
#define WIDE_ZIP(i) _mm512_setr_epi64(i, i + 8, i + 1, i + 9, i + 2, i + 10, i + 3, i + 11)
#define wide_zip_low(a, b) _mm512_permutex2var_epi64(a, WIDE_ZIP(0), b)
#define wide_zip_high(a, b) _mm512_permutex2var_epi64(a, WIDE_ZIP(4), b)
#define wide_reverse(a) _mm512_permutexvar_epi64(_mm512_set_epi64(0, 1, 2, 3, 4, 5, 6, 7), a)

#elif defined(__AVX2__)
typedef __m256i narrow;
typedef __m256d wide; /* AVX2 has no 64-bit integer minimum; the keys are positive doubles too */
#define narrow_min _mm256_min_epu32
#define narrow_max _mm256_max_epu32
#define NARROW_ZIP(a, b, half) \
    _mm256_permute2x128_si256(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b), half)
#define narrow_zip_low(a, b) NARROW_ZIP(a, b, 0x20)
#define narrow_zip_high(a, b) NARROW_ZIP(a, b, 0x31)
#define narrow_reverse(a) _mm256_permutevar8x32_epi32(a, _mm256_set_epi32(0, 1, 2, 3, 4, 5, 6, 7))
#define wide_min _mm256_min_pd
#define wide_max _mm256_max_pd
#define WIDE_ZIP(a, b, half) \
    _mm256_permute2f128_pd(_mm256_unpacklo_pd(a, b), _mm256_unpackhi_pd(a, b), half)
#define wide_zip_low(a, b) WIDE_ZIP(a, b, 0x20)
#define wide_zip_high(a, b) WIDE_ZIP(a, b, 0x31)
#define wide_reverse(a) _mm256_permute4x64_pd(a, 0x1B)

#elif defined(__GNUC__) /* 128 bits, which become NEON on Arm and SSE2 on x86 */
typedef uint32_t narrow __attribute__((vector_size(16), may_alias));
typedef double wide __attribute__((vector_size(16), may_alias));
#define narrow_min(a, b) ((a) ^ ((narrow)((b) < (a)) & ((a) ^ (b))))
#define narrow_max(a, b) ((b) ^ ((narrow)((b) < (a)) & ((a) ^ (b))))
#define narrow_zip_low(a, b) ((narrow){a[0], b[0], a[1], b[1]})
#define narrow_zip_high(a, b) ((narrow){a[2], b[2], a[3], b[3]})
#define narrow_reverse(a) ((narrow){a[3], a[2], a[1], a[0]})
#define WIDE_SWAP(a, b) ((narrow)((b) < (a)) & ((narrow)(a) ^ (narrow)(b)))
#define wide_min(a, b) ((wide)((narrow)(a) ^ WIDE_SWAP(a, b)))
#define wide_max(a, b) ((wide)((narrow)(b) ^ WIDE_SWAP(a, b)))
#define wide_zip_low(a, b) ((wide){a[0], b[0]})
#define wide_zip_high(a, b) ((wide){a[1], b[1]})
#define wide_reverse(a) ((wide){a[1], a[0]})

#else /* one lane, in which there is nothing to move */
typedef uint32_t narrow;
typedef uint64_t wide;
#define narrow_min(a, b) ((a) < (b) ? (a) : (b))
#define narrow_max(a, b) ((a) ^ (b) ^ narrow_min(a, b))
#define narrow_zip_low(a, b) (a)
#define narrow_zip_high(a, b) (b)
#define narrow_reverse(a) (a)
#define wide_min narrow_min
#define wide_max narrow_max
#define wide_zip_low narrow_zip_low
#define wide_zip_high narrow_zip_high
#define wide_reverse narrow_reverse
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
#define IN_REGISTERS 16 /* vectors that fit there, with room to work */
#else
#define IN_REGISTERS 8
#endif

#if defined(__GNUC__)
#define INLINED_VOID __attribute__((always_inline)) void
#else
#define INLINED_VOID void
#endif

#define TO_L1 3
#define TO_L2 2
#if defined(__GNUC__)
/* Without the empty statement, GCC deletes loops that only prefetch. */
#define PREFETCH(address, cache) \
    do { __builtin_prefetch((const void*)(address), 0, cache); __asm__ volatile(""); } while (0)
#else
#define PREFETCH(address, cache)
#endif
#endif
