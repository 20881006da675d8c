// The attention cache's three types. For each page and key/value head, the cache holds the keys
// transposed, [token, size], and then the values, [size, token].
//
// In BF16, which needs AVX-512, a 32-bit word holds the two numbers that one multiplication sums over:
// neighbouring elements of a key, or one element of two neighbouring values. The CPU adds the upper
// half first, so that is the earlier token's, and a sum's order does not depend on where pages end.
#pragma once

#include "simd.h"

typedef enum ggml_type cell_type;

INLINE bool paired(cell_type type) { return LANES == 16 && type == GGML_TYPE_BF16; }

INLINE size_t cell_bytes(cell_type type) { return type == GGML_TYPE_F32 ? 4 : 2; }

// The bytes of a lane of what load_cached reads.
INLINE size_t lane_bytes(cell_type type) { return type == GGML_TYPE_F16 ? 2 : 4; }

INLINE vec load_cached(const char *p, int64_t i, cell_type type) { return type == GGML_TYPE_F16 ? load_halves(p + 2 * i) : *(const vec *)(p + 4 * i); }

#if LANES == 16
// These are in assembly since the rest must also run on CPUs without them.
INLINE __m256i to_bf16(vec v) {
    __m256i narrowed;
    __asm__("vcvtneps2bf16 %1, %0" : "=v"(narrowed) : "v"(v));
    return narrowed;
}

INLINE vec add_pairs(vec sum, vec v, const void *word) {
    int32_t bits;
    memcpy(&bits, word, sizeof bits);
    __asm__("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(v), "v"(_mm512_set1_epi32(bits)));
    return sum;
}

INLINE void put_pairs(const float *x, int64_t n, void *to) {
    for (int64_t i = 0; i < n; i += LANES) _mm256_storeu_si256((void *)((uint16_t *)to + i), to_bf16(*(const vec *)(x + i)));
}

INLINE void store_pairs(char *page, int64_t token, const float *k, const float *v, int64_t size) {
    uint32_t words[size / 2], *values = (uint32_t *)page + (TIPSTER_PAGE / 2 + token / 2) * size;
    put_pairs(k, size, words);
    for (int64_t i = 0; i < size / 2; i++) ((uint32_t *)page)[i * TIPSTER_PAGE + token] = words[i];
    for (int64_t i = 0; i < size; i += LANES) {
        const __m512i lower = _mm512_cvtepu16_epi32(to_bf16(*(const vec *)(v + i)));
        _mm512_mask_storeu_epi16(values + i, token % 2 ? 0x55555555 : 0xAAAAAAAA, lower | _mm512_slli_epi32(lower, 16));
    }
}

// Is exponentiate, to BF16's precision. The weights go backwards from end, so that each word's upper half is the earlier.
INLINE float exponentiate_pairs(const float *x, uint16_t *end, int64_t n, float max, float scale) {
    const __m256i backwards = _mm256_set_epi16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    vec sum = {0};
    for (int64_t i = 0; i < n; i += LANES) {
        const vec power = larger(splat(-120), (*(const vec *)(x + i) - max) * (scale * (float)M_LOG2E));
        const vec r = _mm512_reduce_ps(power, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
        const vec e = _mm512_maskz_scalef_ps(lanes_above(power, -120), 1 + r * (0.69511661f + r * (0.22764493f + r * 0.07706710f)), power);
        sum += e;
        _mm256_storeu_si256((void *)(end - i - LANES), _mm256_permutexvar_epi16(backwards, to_bf16(e)));
    }
    return sum_lanes(sum);
}
#else // paired is never true
#define add_pairs(sum, v, word) (sum)
#define put_pairs(...)
#define store_pairs(...)
#define exponentiate_pairs(...) 1
#endif

// Adds v times a lane of the same type.
INLINE vec add_scaled(vec sum, vec v, const float *lane, cell_type type) {
    if (paired(type)) return add_pairs(sum, v, lane);
    return sum + v * *lane;
}

INLINE void put_cached(char *p, int64_t i, float x, cell_type type) {
    if (type == GGML_TYPE_F16) {
        ((uint16_t *)p)[i] = _cvtss_sh(x, _MM_FROUND_TO_NEAREST_INT);
    } else {
        ((float *)p)[i] = x;
    }
}

KERNEL OPERATION(store) {
    const int64_t size = dst->ne[0] / (2 * TIPSTER_PAGE), rows = dst->src[1]->ne[1], items = dst->ne[1] * rows;
    const int32_t *cells = dst->src[3]->data;
    for (int64_t item = share(items, ith, nth), end = share(items, ith + 1, nth); item < end; item++) {
        const int64_t head = item % dst->ne[1], row = item / dst->ne[1], token = cells[row] % TIPSTER_PAGE;
        const float *k = (float *)row_at(dst->src[1], row) + head * size, *v = (float *)row_at(dst->src[2], row) + head * size;
        char *page = (char *)row_at(dst, head) + cells[row] / TIPSTER_PAGE * dst->nb[2];
        if (paired(dst->type)) {
            store_pairs(page, token, k, v, size);
            continue;
        }
        for (int64_t i = 0; i < size; i++) {
            put_cached(page, i * TIPSTER_PAGE + token, k[i], dst->type);
            put_cached(page, (TIPSTER_PAGE + token) * size + i, v[i], dst->type);
        }
    }
}
