/* Every vector type and instruction that the kernels use. vectors.pxd declares them to Cython, and
 * says what each does. setup.py defines PYSCREEN_<TARGET>. */
#ifndef PYSCREEN_VECTORS_H
#define PYSCREEN_VECTORS_H
#include <stdint.h>

#if defined(PYSCREEN_SCALAR) || !defined(__GNUC__)
#define LANES 1
typedef double lanes;
#else
#if defined(PYSCREEN_AVX512)
#define LANES 8
#elif defined(PYSCREEN_AVX2)
#define LANES 4
#else
#define LANES 2
#endif
typedef double lanes __attribute__((vector_size(8 * LANES), aligned(8), may_alias));
#endif
static const lanes ZEROS = {0};
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define KEY(a) ((uint32_t)(int32_t)((a) > 0 ? (a) : 0)) /* C leaves the conversion of NaN undefined */

#if LANES == 8
#if defined(PYSCREEN_SIMDE) /* the same intrinsics in plain C, to test them on any CPU */
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#undef _mm512_madd_epi16 /* SIMDe 0.7.4 gives this alias four arguments */
#define _mm512_madd_epi16 simde_mm512_madd_epi16
#define TRUNCATED(a) _mm256_setr_epi32(KEY((a)[0]), KEY((a)[1]), KEY((a)[2]), KEY((a)[3]), \
                                       KEY((a)[4]), KEY((a)[5]), KEY((a)[6]), KEY((a)[7]))
#else
#include <immintrin.h>
#define TRUNCATED _mm512_cvttpd_epi32
#endif
#define IN_REGISTERS 16
#define ZIP_64(i) _mm512_setr_epi64(i, i + 8, i + 1, i + 9, i + 2, i + 10, i + 3, i + 11)
#define ZIP_32(i) _mm512_setr_epi32(i, i + 16, i + 1, i + 17, i + 2, i + 18, i + 3, i + 19, \
                                    i + 4, i + 20, i + 5, i + 21, i + 6, i + 22, i + 7, i + 23)
#define lanes_at(p) ((lanes){(p)[0], (p)[1], (p)[2], (p)[3], (p)[4], (p)[5], (p)[6], (p)[7]})
#define lanes_low(a, b) _mm512_permutex2var_pd(a, ZIP_64(0), b)
#define lanes_high(a, b) _mm512_permutex2var_pd(a, ZIP_64(4), b)
#define lanes_min _mm512_min_pd
#define lanes_max _mm512_max_pd
#define all_positive(a) (_mm512_cmp_pd_mask(a, ZEROS, _CMP_GT_OQ) == 0xFF)
typedef __m512i narrow;
#define narrow_keys(a, b, bits, label) _mm512_or_si512(_mm512_set1_epi32(label), _mm512_sll_epi32( \
    _mm512_inserti64x4(_mm512_castsi256_si512(TRUNCATED(a)), TRUNCATED(b), 1), \
    _mm_cvtsi32_si128(bits)))
#define narrow_min _mm512_min_epu32
#define narrow_max _mm512_max_epu32
#define narrow_zip_low(a, b) _mm512_permutex2var_epi32(a, ZIP_32(0), b)
#define narrow_zip_high(a, b) _mm512_permutex2var_epi32(a, ZIP_32(8), b)
#define narrow_reverse(a) _mm512_permutexvar_epi32( \
    _mm512_set_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), a)
typedef __m512i wide;
#define wide_min _mm512_min_epu64
#define wide_max _mm512_max_epu64
#define wide_zip_low(a, b) _mm512_permutex2var_epi64(a, ZIP_64(0), b)
#define wide_zip_high(a, b) _mm512_permutex2var_epi64(a, ZIP_64(4), b)
#define wide_reverse(a) _mm512_permutexvar_epi64(_mm512_set_epi64(0, 1, 2, 3, 4, 5, 6, 7), a)

#elif LANES == 4
#if !defined(__clang__) && __GNUC__ <= 15 /* GCC takes 0.3 s a file to read the AVX-512 headers */
#define _IMMINTRIN_H_INCLUDED
#include <smmintrin.h>
#include <avxintrin.h>
#include <avx2intrin.h>
#include <fmaintrin.h>
#else
#include <immintrin.h>
#endif
#define IN_REGISTERS 8
#define ZIP_64(a, b, half) \
    _mm256_permute2f128_pd(_mm256_unpacklo_pd(a, b), _mm256_unpackhi_pd(a, b), half)
#define ZIP_32(a, b, half) \
    _mm256_permute2x128_si256(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b), half)
#define lanes_at(p) ((lanes){(p)[0], (p)[1], (p)[2], (p)[3]})
#define lanes_low(a, b) ZIP_64(a, b, 0x20)
#define lanes_high(a, b) ZIP_64(a, b, 0x31)
#define lanes_min _mm256_min_pd
#define lanes_max _mm256_max_pd
#define all_positive(a) (_mm256_movemask_pd(_mm256_cmp_pd(a, ZEROS, _CMP_GT_OQ)) == 0xF)
typedef __m256i narrow;
#define narrow_keys(a, b, bits, label) _mm256_or_si256(_mm256_set1_epi32(label), _mm256_sllv_epi32( \
    _mm256_setr_m128i(_mm256_cvttpd_epi32(a), _mm256_cvttpd_epi32(b)), _mm256_set1_epi32(bits)))
#define narrow_min _mm256_min_epu32
#define narrow_max _mm256_max_epu32
#define narrow_zip_low(a, b) ZIP_32(a, b, 0x20)
#define narrow_zip_high(a, b) ZIP_32(a, b, 0x31)
#define narrow_reverse(a) _mm256_permutevar8x32_epi32(a, _mm256_set_epi32(0, 1, 2, 3, 4, 5, 6, 7))
typedef __m256d wide; /* AVX2 has no 64-bit integer minimum; the keys are positive doubles too */
#define wide_min _mm256_min_pd
#define wide_max _mm256_max_pd
#define wide_zip_low lanes_low
#define wide_zip_high lanes_high
#define wide_reverse(a) _mm256_permute4x64_pd(a, 0x1B)

#elif LANES == 2 && defined(PYSCREEN_NEON)
#include <arm_neon.h>
#define IN_REGISTERS 16
#define lanes_at(p) ((lanes){(p)[0], (p)[1]})
#define lanes_low(a, b) ((lanes)vzip1q_f64((float64x2_t)(a), (float64x2_t)(b)))
#define lanes_high(a, b) ((lanes)vzip2q_f64((float64x2_t)(a), (float64x2_t)(b)))
#define lanes_min(a, b) ((lanes)vminq_f64((float64x2_t)(a), (float64x2_t)(b)))
#define lanes_max(a, b) ((lanes)vmaxq_f64((float64x2_t)(a), (float64x2_t)(b)))
#define all_positive(a) (vminvq_u32(vreinterpretq_u32_u64(vcgtzq_f64((float64x2_t)(a)))) != 0)
typedef uint32_t narrow __attribute__((vector_size(16), may_alias));
#define ON_32(operation, a, b) ((narrow)operation((uint32x4_t)(a), (uint32x4_t)(b)))
#define TRUNCATED(a) vreinterpretq_u32_u64(vcvtq_u64_f64((float64x2_t)(a)))
#define narrow_keys(a, b, bits, label) \
    ((narrow)vuzp1q_u32(TRUNCATED(a), TRUNCATED(b)) << (bits) | (uint32_t)(label))
#define narrow_min(a, b) ON_32(vminq_u32, a, b)
#define narrow_max(a, b) ON_32(vmaxq_u32, a, b)
#define narrow_zip_low(a, b) ON_32(vzip1q_u32, a, b)
#define narrow_zip_high(a, b) ON_32(vzip2q_u32, a, b)
#define narrow_reverse(a) ((narrow)vrev64q_u32(vextq_u32((uint32x4_t)(a), (uint32x4_t)(a), 2)))
typedef double wide __attribute__((vector_size(16), may_alias)); /* as for AVX2 */
#define wide_min(a, b) ((wide)vminq_f64((float64x2_t)(a), (float64x2_t)(b)))
#define wide_max(a, b) ((wide)vmaxq_f64((float64x2_t)(a), (float64x2_t)(b)))
#define wide_zip_low lanes_low
#define wide_zip_high lanes_high
#define wide_reverse(a) ((wide)vextq_f64((float64x2_t)(a), (float64x2_t)(a), 1))

#elif LANES == 2 /* the compiler's own vectors of 128 bits, which become SSE2 on x86 */
#define IN_REGISTERS 8
#define lanes_at(p) ((lanes){(p)[0], (p)[1]})
#define lanes_low(a, b) ((lanes){(a)[0], (b)[0]})
#define lanes_high(a, b) ((lanes){(a)[1], (b)[1]})
#define lanes_min(a, b) ((lanes){LESSER((a)[0], (b)[0]), LESSER((a)[1], (b)[1])})
#define lanes_max(a, b) ((lanes){GREATER((a)[0], (b)[0]), GREATER((a)[1], (b)[1])})
#define all_positive(a) ((a)[0] > 0 && (a)[1] > 0)
typedef uint32_t narrow __attribute__((vector_size(16), may_alias));
#define narrow_keys(a, b, bits, label) \
    ((narrow){KEY((a)[0]), KEY((a)[1]), KEY((b)[0]), KEY((b)[1])} << (bits) | (uint32_t)(label))
#define narrow_min(a, b) ((a) ^ ((narrow)((b) < (a)) & ((a) ^ (b))))
#define narrow_max(a, b) ((b) ^ ((narrow)((b) < (a)) & ((a) ^ (b))))
#define narrow_zip_low(a, b) ((narrow){a[0], b[0], a[1], b[1]})
#define narrow_zip_high(a, b) ((narrow){a[2], b[2], a[3], b[3]})
#define narrow_reverse(a) ((narrow){a[3], a[2], a[1], a[0]})
typedef double wide __attribute__((vector_size(16), may_alias));
#define WIDE_SWAP(a, b) ((narrow)((b) < (a)) & ((narrow)(a) ^ (narrow)(b)))
#define wide_min(a, b) ((wide)((narrow)(a) ^ WIDE_SWAP(a, b)))
#define wide_max(a, b) ((wide)((narrow)(b) ^ WIDE_SWAP(a, b)))
#define wide_zip_low lanes_low
#define wide_zip_high lanes_high
#define wide_reverse(a) ((wide){a[1], a[0]})

#else /* one lane, in which there is nothing to move */
#define IN_REGISTERS 8
#define lanes_at(p) ((double)(p)[0])
#define lanes_low(a, b) (a)
#define lanes_high(a, b) (b)
#define lanes_min LESSER
#define lanes_max GREATER
#define all_positive(a) ((a) > 0)
typedef uint32_t narrow;
#define narrow_keys(a, b, bits, label) (KEY(a) << (bits) | (label))
#define narrow_min LESSER
#define narrow_max(a, b) ((a) ^ (b) ^ narrow_min(a, b))
#define narrow_zip_low lanes_low
#define narrow_zip_high lanes_high
#define narrow_reverse(a) (a)
typedef uint64_t wide;
#define wide_min narrow_min
#define wide_max narrow_max
#define wide_zip_low lanes_low
#define wide_zip_high lanes_high
#define wide_reverse narrow_reverse
#endif

#if LANES == 1
typedef narrow unaligned_narrow;
#else
typedef narrow unaligned_narrow __attribute__((aligned(4), may_alias));
#endif
#define narrow_load(keys) ((narrow)*(const unaligned_narrow*)(keys))
#define narrow_store(keys, a) (*(unaligned_narrow*)(keys) = (a))

#if LANES == 4 /* a zip takes two shuffles here, and a stage of a transpose needs only one */
#define lanes_stage_low(a, b, distance) \
    ((distance) == 2 ? _mm256_permute2f128_pd(a, b, 0x20) : _mm256_unpacklo_pd(a, b))
#define lanes_stage_high(a, b, distance) \
    ((distance) == 2 ? _mm256_permute2f128_pd(a, b, 0x31) : _mm256_unpackhi_pd(a, b))
#define narrow_stage_low(a, b, distance) \
    ((distance) == 4 ? _mm256_permute2x128_si256(a, b, 0x20) : _mm256_unpacklo_epi32(a, b))
#define narrow_stage_high(a, b, distance) \
    ((distance) == 4 ? _mm256_permute2x128_si256(a, b, 0x31) : _mm256_unpackhi_epi32(a, b))
#else
#define lanes_stage_low(a, b, distance) lanes_low(a, b)
#define lanes_stage_high(a, b, distance) lanes_high(a, b)
#define narrow_stage_low(a, b, distance) narrow_zip_low(a, b)
#define narrow_stage_high(a, b, distance) narrow_zip_high(a, b)
#endif

#define SIDE (LANES == 8 ? 16 : 8)

#if LANES >= 4
typedef double four_lanes __attribute__((vector_size(32), aligned(8), may_alias));
#define add_three(sums, a, b, c, scale) (*(four_lanes*)(sums) += (four_lanes){a, b, c, 0} * (scale))
#else
#define add_three(sums, a, b, c, scale) \
    ((sums)[0] += (a) * (scale), (sums)[1] += (b) * (scale), (sums)[2] += (c) * (scale))
#endif

/* `totals` is TOTALS 32-bit sums of products of 16-bit integers, which come in twos. */
#if LANES > 1
#define TOTALS (2 * LANES)
typedef int32_t totals __attribute__((vector_size(8 * LANES), aligned(4), may_alias));
#else
#define TOTALS 1
typedef int32_t totals;
#endif
static const totals NO_TOTALS = {0};
#if LANES == 8
#define twos_products(a, b) ((totals)_mm512_madd_epi16((__m512i)(a), (__m512i)(b)))
#elif LANES == 4
#define twos_products(a, b) ((totals)_mm256_madd_epi16((__m256i)(a), (__m256i)(b)))
#elif LANES == 2 && defined(PYSCREEN_NEON)
#define twos_products(a, b) ((totals)vpaddq_s32( \
    vmull_s16(vget_low_s16((int16x8_t)(a)), vget_low_s16((int16x8_t)(b))), \
    vmull_high_s16((int16x8_t)(a), (int16x8_t)(b))))
#elif LANES == 2 && defined(__SSE2__)
#include <emmintrin.h>
#define twos_products(a, b) ((totals)_mm_madd_epi16((__m128i)(a), (__m128i)(b)))
#else
#define LOW_HALF(a) ((((a) & 0xFFFF) ^ 0x8000) - 0x8000)
#define twos_products(a, b) (LOW_HALF(a) * LOW_HALF(b) + ((a) >> 16) * ((b) >> 16))
#endif
#if LANES == 4 && !defined(__clang__)
#define keep_in_register(a) __asm__("" : "+x"(a))
#else
#define keep_in_register(a)
#endif
/* Left to itself, GCC puts off the additions and runs out of registers. */
#define add_totals(sum, a) do { *(sum) += (a); keep_in_register(*(sum)); } while (0)

/* The same with unsigned bytes times signed ones, which come in fours. x86 sums them in 16 bits. */
#if LANES > 1
typedef int16_t shorts __attribute__((vector_size(8 * LANES)));
#endif
#if LANES > 2
#if LANES == 8
#define BYTE_PRODUCTS(u, s) ((shorts)_mm512_maddubs_epi16((__m512i)(u), (__m512i)(s)))
#else
#define BYTE_PRODUCTS(u, s) ((shorts)_mm256_maddubs_epi16((__m256i)(u), (__m256i)(s)))
#endif
typedef shorts partial;
#define fours_products BYTE_PRODUCTS
#define as_totals(a) twos_products(a, NO_TOTALS + 0x10001)
#else
typedef totals partial;
#define as_totals(a) (a)
#if LANES == 2
#define EVEN_BYTES(a) ((totals)((((shorts)(a) & 0xFF) ^ 0x80) - 0x80))
#define ODD_BYTES(a) ((totals)((shorts)(a) >> 8))
#define fours_products(u, s) \
    (twos_products(EVEN_BYTES(u), EVEN_BYTES(s)) + twos_products(ODD_BYTES(u), ODD_BYTES(s)))
#else
#define BYTE_PRODUCT(u, s, k) ((int8_t)((u) >> 8 * k) * (int8_t)((s) >> 8 * k))
#define fours_products(u, s) \
    (BYTE_PRODUCT(u, s, 0) + BYTE_PRODUCT(u, s, 1) + BYTE_PRODUCT(u, s, 2) + BYTE_PRODUCT(u, s, 3))
#endif
#endif
static const partial NO_PARTIAL = {0};
#define add_partial add_totals

#define TO_L1 3
#define TO_L2 2
#if defined(__GNUC__)
#define keep_scalar() __asm__ volatile("")
#define INLINED_VOID __attribute__((always_inline)) void
/* Without the empty statement, GCC deletes loops that only prefetch. */
#define PREFETCH(address, cache) \
    do { __builtin_prefetch((const void*)(address), 0, cache); keep_scalar(); } while (0)
#else
#define keep_scalar()
#define INLINED_VOID void
#define PREFETCH(address, cache)
#endif
#endif
