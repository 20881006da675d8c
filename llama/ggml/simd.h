// One vector type over AVX2 and AVX-512. The including file sets LANES and TARGET.
#pragma once

#include <immintrin.h>
#include <math.h>

#include "kernels.h"

#define KERNEL static __attribute__((target(TARGET)))
#define INLINE static inline __attribute__((target(TARGET), always_inline))

typedef float vec __attribute__((vector_size(LANES * 4), aligned(4), may_alias));
typedef int32_t ivec __attribute__((vector_size(LANES * 4), aligned(4), may_alias));

#if LANES == 16
#define LANE_NUMBERS ((ivec){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})
INLINE vec load_halves(const void *p) { return _mm512_cvtph_ps(_mm256_loadu_si256(p)); }
INLINE vec larger(vec a, vec b) { return _mm512_max_ps(a, b); }
INLINE unsigned lanes_above(vec a, float limit) { return _mm512_cmp_ps_mask(a, _mm512_set1_ps(limit), _CMP_GT_OQ); }
#else
#define LANE_NUMBERS ((ivec){0, 1, 2, 3, 4, 5, 6, 7})
INLINE vec load_halves(const void *p) { return _mm256_cvtph_ps(_mm_loadu_si128(p)); }
INLINE vec larger(vec a, vec b) { return _mm256_max_ps(a, b); }
INLINE unsigned lanes_above(vec a, float limit) { return _mm256_movemask_ps((__m256)(a > limit)); }
#endif

INLINE vec splat(float x) { return x - (vec){0}; }

// Reads the vector at p + i of a row of n, with filler past the row's end.
INLINE vec load(const float *p, int64_t i, int64_t n, float filler) {
    if (i + LANES <= n) return *(const vec *)(p + i);
    vec v = splat(filler);
    memcpy(&v, p + i, (n - i) * sizeof(float));
    return v;
}

INLINE void put(float *p, int64_t i, int64_t n, vec v) {
    if (i + LANES <= n) {
        *(vec *)(p + i) = v;
    } else {
        vec last = v;
        memcpy(p + i, &last, (n - i) * sizeof(float));
    }
}

INLINE float sum_lanes(vec v) {
    for (int apart = LANES / 2; apart > 0; apart /= 2) v += __builtin_shuffle(v, LANE_NUMBERS ^ apart);
    return v[0];
}

// Stands for a masked logit. Unlike minus infinity, it gives 0 when multiplied by 0.
#define MASKED (-1e30f)

INLINE float row_max(const float *x, int64_t n) {
    vec best = splat(MASKED);
    for (int64_t i = 0; i < n; i += LANES) best = larger(best, load(x, i, n, MASKED));
    for (int apart = LANES / 2; apart > 0; apart /= 2) best = larger(best, __builtin_shuffle(best, LANE_NUMBERS ^ apart));
    return best[0];
}

// e^x as 2^n times a Taylor series in the remainder, good to 2e-7. It is 0 below -87 and keeps NaN.
INLINE vec exponential(vec x) {
    ivec vanishes = x < -87.0f;
    x = -larger(splat(-88.0f), -larger(splat(-87.0f), x));
    const float rounder = 0x1.8p23f;
    vec shifted = x * (float)M_LOG2E + rounder, n = shifted - rounder;
    vec r = (x - n * 0.693359375f) + n * 2.12194440e-4f;
    vec series = 1 + r * (1 + r * (1.0f / 2 + r * (1.0f / 6 + r * (1.0f / 24 + r * (1.0f / 120 + r * (1.0f / 720))))));
    vec power = (vec)(((ivec)shifted << 23) + (127 << 23));
    return (vec)((ivec)(series * power) & ~vanishes);
}

// Writes exp(scale * (x - max)) to y, unless y is null, and returns the sum.
INLINE float exponentiate(const float *x, float *y, int64_t n, float max, float scale) {
    vec sum = {0};
    for (int64_t i = 0; i < n; i += LANES) {
        vec e = exponential((load(x, i, n, MASKED) - max) * scale);
        sum += e;
        if (y) put(y, i, n, e);
    }
    return sum_lanes(sum);
}
