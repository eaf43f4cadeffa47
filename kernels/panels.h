/* LANES doubles on which arithmetic acts side by side. */
#ifndef PYSCREEN_PANELS_H
#define PYSCREEN_PANELS_H
#if !defined(__GNUC__)
#define LANES 1
typedef double lanes;
#define PREFETCH(address)
#else
#if defined(__AVX512F__)
#define LANES 8
#elif defined(__AVX2__)
#define LANES 4
#else
#define LANES 2
#endif
typedef double lanes __attribute__((vector_size(8 * LANES), aligned(8), may_alias));
#define PREFETCH(address) __builtin_prefetch((const void*)(address), 0, 2)
#endif
static const lanes ZEROS = {0};
#endif
