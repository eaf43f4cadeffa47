"""Which instruction sets this CPU and its operating system can run."""

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GNUC__)
    #include <cpuid.h>
    static void read_x86_registers(unsigned* basic, unsigned* extended, unsigned* saved) {
        unsigned a, b, c, d;
        __get_cpuid(1, &a, &b, basic, &d);
        __get_cpuid_count(7, 0, &a, extended, &c, &d);
        if (*basic & bit_OSXSAVE) /* or else the instruction is illegal */
            __asm__ volatile("xgetbv" : "=a"(*saved), "=d"(d) : "c"(0));
    }
    #else
    #define read_x86_registers(basic, extended, saved)
    #endif
    #if defined(__aarch64__)
    #define IS_ARM 1
    #else
    #define IS_ARM 0
    #endif
    """
    const bint IS_ARM
    void read_x86_registers(unsigned* basic, unsigned* extended, unsigned* saved)


def x86_targets(unsigned basic, unsigned extended, unsigned saved):
    """From ECX of CPUID leaf 1, EBX of leaf 7, and XCR0: the registers that the system saves."""
    cdef unsigned avx = 1 << 12 | 1 << 27 | 1 << 28  # FMA, OSXSAVE and AVX
    cdef unsigned avx2 = 1 << 5
    cdef unsigned avx512 = 1U << 16 | 1U << 17 | 1U << 30 | 1U << 31  # F, DQ, BW and VL
    cdef unsigned ymm_state = 0b110, zmm_state = 0b11100000  # the latter includes the masks
    if basic & avx != avx or not extended & avx2 or saved & ymm_state != ymm_state:
        return []
    if extended & avx512 != avx512 or saved & zmm_state != zmm_state:
        return ["avx2"]
    return ["avx2", "avx512"]


def runnable_targets():
    """The targets that can run here, narrowest first. Every 64-bit Arm CPU has NEON."""
    cdef unsigned basic = 0, extended = 0, saved = 0
    read_x86_registers(&basic, &extended, &saved)
    return ["scalar", "portable"] + (["neon"] if IS_ARM else x86_targets(basic, extended, saved))
