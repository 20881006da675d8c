// Rows of F32 in the formats that products read. Weights and activations take the same path.
// BF16 and int8 are only chosen on CPUs with the AVX-512 extensions used here.
#include <immintrin.h>
#include <math.h>

#include "kernels.h"

static int64_t padded(int64_t n) { return (n + TIPSTER_PANEL - 1) / TIPSTER_PANEL * TIPSTER_PANEL; }

AVX512 static inline __m512 load_or_zero(const float *src, int64_t i, int64_t n) {
    if (i + 16 <= n) return _mm512_loadu_ps(src + i);
    return _mm512_maskz_loadu_ps(i >= n ? 0 : (1u << least(n - i, 16)) - 1, src + i);
}

AVX512 __attribute__((target("avx512bf16"))) static void to_bf16(const float *src, int64_t n, uint16_t *dst) {
    for (int64_t i = 0; i < padded(n); i += 32) {
        _mm512_storeu_si512(dst + i, (__m512i)_mm512_cvtne2ps_pbh(load_or_zero(src, i + 16, n), load_or_zero(src, i, n)));
    }
}

AVX512 static inline __m512 signs(__mmask16 negative) { return _mm512_mask_blend_ps(negative, _mm512_set1_ps(1), _mm512_set1_ps(-1)); }

// Multiplies 64 values by a Hadamard matrix, which spreads an outlier over them all. Doing so to
// both sides of a product only scales it, by 64.
AVX512 static inline __attribute__((always_inline)) void hadamard(const float *src, const float *factors, int64_t i, int64_t n, __m512 out[4]) {
    __m512 v[4];
    for (int j = 0; j < 4; j++) {
        __m512 x = load_or_zero(src, i + 16 * j, n);
        if (factors) x *= load_or_zero(factors, i + 16 * j, n);
        x = x * signs(0xAAAA) + _mm512_permute_ps(x, 0xB1);
        x = x * signs(0xCCCC) + _mm512_permute_ps(x, 0x4E);
        x = x * signs(0xF0F0) + _mm512_shuffle_f32x4(x, x, 0xB1);
        v[j] = x * signs(0xFF00) + _mm512_shuffle_f32x4(x, x, 0x4E);
    }
    const __m512 a = v[0] + v[1], b = v[0] - v[1], c = v[2] + v[3], d = v[2] - v[3];
    out[0] = a + c, out[1] = b + d, out[2] = a - c, out[3] = b - d;
}

// Carries the rotation on past each 64: over runs of a power of two, the longest first. Each
// run is scaled back to the size of one 64's. Returns the largest magnitudes, compared as
// integers so that a NaN is kept.
AVX512 static inline __attribute__((always_inline)) __m512i mix_runs(__m512 *v, int64_t vectors) {
    __m512i largest = _mm512_setzero_si512();
    for (int64_t run; vectors > 0; v += run, vectors -= run) {
        run = 1 << (63 - __builtin_clzll(vectors));
#pragma GCC unroll 2
        for (int64_t apart = 4; apart < run; apart *= 2) {
#pragma GCC unroll 16
            for (int64_t i = 0; i < run; i++) {
                if (i & apart) continue;
                const __m512 a = v[i], b = v[i + apart];
                v[i] = a + b, v[i + apart] = a - b;
            }
        }
        const float scale = 1 / sqrtf(run / 4);
        for (int64_t i = 0; i < run; i++) largest = _mm512_max_epi32(largest, (__m512i)_mm512_abs_ps(v[i] *= scale));
    }
    return largest;
}

// Writes each value plus 128, since VNNI's left side is unsigned, and then the scale.
AVX512 static inline __attribute__((always_inline)) void block_to_int8(const float *src, const float *factors, int64_t n, uint8_t *dst) {
    const int64_t vectors = padded(n) / 16;
    __m512 v[vectors];
#pragma GCC unroll 4
    for (int64_t i = 0; i < vectors; i += 4) hadamard(src, factors, 16 * i, n, v + i);
    const __m512i largest = mix_runs(v, vectors);
    const int32_t bits = _mm512_reduce_max_epi32(largest);
    float max;
    memcpy(&max, &bits, sizeof max);
    const float inverse = max > 1e-30f ? 127 / max : 0, scale = max / 127 / 8;
    for (int64_t i = 0; i < vectors; i++) {
        _mm_storeu_si128((void *)(dst + 16 * i), _mm512_cvtepi32_epi8(_mm512_cvtps_epi32(v[i] * inverse + 128)));
    }
    memcpy(dst + padded(n), &scale, sizeof scale);
}

// Given as a constant, a whole block's length lets it stay in registers.
AVX512 static void to_int8(const float *src, const float *factors, int64_t n, uint8_t *dst) {
    const int64_t block = 4 * block_words(TIPSTER_INT8, padded(n) / 4);
    for (int64_t i = 0; i < n; i += block, dst += block + 4 * TIPSTER_BLOCK_TAIL) {
        if (least(n - i, block) == TIPSTER_BLOCK) {
            block_to_int8(src + i, factors ? factors + i : NULL, TIPSTER_BLOCK, dst);
        } else {
            block_to_int8(src + i, factors ? factors + i : NULL, least(n - i, block), dst);
        }
    }
}

// Only int8 takes factors, which may be null.
static void narrow_row(tipster_format format, const float *src, const float *factors, int64_t n, void *dst) {
    switch (format) {
    case TIPSTER_F32:
        memcpy(dst, src, n * sizeof(float));
        memset((float *)dst + n, 0, (padded(n) - n) * sizeof(float));
        break;
    case TIPSTER_BF16: to_bf16(src, n, dst); break;
    case TIPSTER_INT8: to_int8(src, factors, n, dst); break;
    }
}

OPERATION(tipster_narrow) {
    const struct ggml_tensor *x = dst->src[0];
    FOR_MY_ROWS(row) {
        if (row < x->ne[1]) {
            narrow_row(settings_of(userdata).whole, row_at(x, row), dst->src[1] ? dst->src[1]->data : NULL, x->ne[0], row_at(dst, row));
        } else {
            memset(row_at(dst, row), 0, dst->nb[1]);
        }
    }
}

// Makes a narrowed block of weights signed, and returns what takes the activations' 128 out of its product.
AVX512 static int32_t make_signed(uint32_t *row, int64_t words) {
    __m512i sums = _mm512_setzero_si512();
    for (int64_t i = 0; i < words; i += 16) {
        const __m512i v = _mm512_loadu_si512(row + i);
        sums += _mm512_sad_epu8(v, _mm512_setzero_si512());
        _mm512_storeu_si512(row + i, v ^ _mm512_set1_epi8(-128));
    }
    return 128 * (128 * 4 * words - _mm512_reduce_add_epi64(sums));
}

// A panel is [64, words] of 32-bit words, each holding consecutive inputs of one output: oneDNN's
// blocked layout in all three formats. In int8, a word of scales and one of offsets follow each block.
void tipster_pack(tipster_format format, const float *src, int64_t outs, int64_t ins, int64_t out_stride,
                  int64_t in_stride, const float *smoothing, void *panel) {
    enum { TOGETHER = 8 }; // outputs, whose words are neighbours
    const int64_t words = padded(ins) >> format, block = block_words(format, words);
    const int64_t all_words = words + (format == TIPSTER_INT8 ? (words + block - 1) / block * TIPSTER_BLOCK_TAIL : 0);
    float gathered[ins], factors[ins];
    uint32_t rows[TOGETHER][all_words];
    for (int64_t i = 0; smoothing && i < ins; i++) factors[i] = 1 / smoothing[i];
    for (int64_t first = 0; first < outs; first += TOGETHER) {
        for (int64_t r = 0; r < TOGETHER; r++) {
            const float *row = src + least(first + r, outs - 1) * out_stride;
            for (int64_t i = 0; in_stride != 1 && i < ins; i++) gathered[i] = row[i * in_stride];
            narrow_row(format, in_stride == 1 ? row : gathered, smoothing ? factors : NULL, ins, rows[r]);
            for (int64_t at = 0; format == TIPSTER_INT8 && at < all_words; at += block + TIPSTER_BLOCK_TAIL) {
                const int64_t n = least(block, all_words - at - TIPSTER_BLOCK_TAIL);
                rows[r][at + n + 1] = make_signed(rows[r] + at, n);
            }
        }
        for (int64_t i = 0; i < all_words; i++) {
            for (int64_t r = 0; r < TOGETHER; r++) ((uint32_t *)panel)[i * TIPSTER_PANEL + first + r] = rows[r][i];
        }
    }
}
