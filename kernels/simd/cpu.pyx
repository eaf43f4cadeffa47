"""Which instruction sets this CPU and operating system can run."""


cdef extern from *:
    """
    #if defined(_M_X64)
    #include <windows.h>
    #define HAS_AVX2 IsProcessorFeaturePresent(40)
    #define HAS_AVX512 IsProcessorFeaturePresent(41)
    #elif defined(__x86_64__)
    #define HAS(feature) __builtin_cpu_supports(feature)
    #define HAS_AVX2 (HAS("avx2") && HAS("fma"))
    #define HAS_AVX512 (HAS("avx512f") && HAS("avx512dq") && HAS("avx512bw") && HAS("avx512vl"))
    #else
    #define HAS_AVX2 0
    #define HAS_AVX512 0
    #endif
    """
    const bint HAS_AVX2
    const bint HAS_AVX512


def runnable_targets():
    """The targets that can run here, narrowest first."""
    return ["portable"] + ["avx2"] * bool(HAS_AVX2) + ["avx512"] * bool(HAS_AVX512)
