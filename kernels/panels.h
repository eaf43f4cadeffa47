/* LANES doubles on which arithmetic acts side by side.
 * lanes_at converts the numbers at a pointer of any type.
 * lanes_low and lanes_high interleave the first and the second halves of two such vectors. */
#ifndef PYSCREEN_PANELS_H
#define PYSCREEN_PANELS_H
#if !defined(__GNUC__)
#define LANES 1
typedef double lanes;
#define PREFETCH(address)
#define lanes_at(p) ((double)(p)[0])
#define lanes_low(a, b) (a)
#define lanes_high(a, b) (b)
#define all_positive(a) ((a) > 0)
#else
#if defined(__AVX512F__)
#include <immintrin.h>
#define LANES 8
#define lanes_at(p) ((lanes){(p)[0], (p)[1], (p)[2], (p)[3], (p)[4], (p)[5], (p)[6], (p)[7]})
#define LANES_ZIP(a, b, i) \
    _mm512_permutex2var_pd(a, _mm512_setr_epi64(i, i + 8, i + 1, i + 9, i + 2, i + 10, i + 3, i + 11), b)
#define lanes_low(a, b) LANES_ZIP(a, b, 0)
#define lanes_high(a, b) LANES_ZIP(a, b, 4)
#define all_positive(a) (_mm512_cmp_pd_mask(a, ZEROS, _CMP_GT_OQ) == 0xFF)
#elif defined(__AVX2__)
#include <immintrin.h>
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
#define PREFETCH(address) __builtin_prefetch((const void*)(address), 0, 3)
#endif
static const lanes ZEROS = {0};
#endif
