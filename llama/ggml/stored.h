// Products in F32 with weights as they are stored, for the few results that int8 must not round.
#pragma once

#include <unistd.h>

#include "simd.h"

INLINE const float *decode(enum ggml_type type, const void *row, float *room, int64_t n) {
    if (type == GGML_TYPE_F32) return row;
    ggml_get_type_traits(type)->to_float(row, room, n);
    return room;
}

INLINE float dot(const float *a, const float *b, int64_t n) {
    vec sum = {0};
    for (int64_t i = 0; i < n; i += LANES) sum += load(a, i, n, 0) * load(b, i, n, 0);
    return sum_lanes(sum);
}

KERNEL OPERATION(recompute) {
    const struct ggml_tensor *elements = dst->src[1], *x = dst->src[2], *w = dst->src[3];
    float room[x->ne[0]];
    FOR_MY_ROWS(row) {
        for (int64_t i = 0; i < elements->ne[0]; i++) {
            const int32_t out = ((int32_t *)row_at(elements, row))[i];
            ((float *)row_at(dst, row))[out] = dot(decode(w->type, row_at(w, out), room, x->ne[0]), row_at(x, row), x->ne[0]);
        }
    }
}

typedef struct {
    int64_t offset;
    int32_t file, type;
} stored_matrix;

enum { SQUARE = 4 };

INLINE void add_square(vec sums[SQUARE][SQUARE], const float **xs, const float **ws, int64_t i, int64_t n) {
#pragma GCC unroll 16
    for (int at = 0; at < SQUARE * SQUARE; at++) sums[at / SQUARE][at % SQUARE] += load(xs[at / SQUARE], i, n, 0) * load(ws[at % SQUARE], i, n, 0);
}

// Gives the dots of SQUARE rows of x, from `row` on, with as many of w. Past the last of either it repeats that.
INLINE void multiply_square(struct ggml_tensor *dst, int64_t first, const float *w, int64_t out, int64_t outs, int64_t row) {
    const struct ggml_tensor *x = dst->src[0];
    const int64_t n = x->ne[0];
    const float *xs[SQUARE], *ws[SQUARE];
    for (int i = 0; i < SQUARE; i++) xs[i] = row_at(x, least(row + i, x->ne[1] - 1)), ws[i] = w + least(out + i, outs - 1) * n;
    vec sums[SQUARE][SQUARE] = {0};
    int64_t i = 0;
    for (; i + LANES <= n; i += LANES) add_square(sums, xs, ws, i, i + LANES);
    if (i < n) add_square(sums, xs, ws, i, n);
#pragma GCC unroll 16
    for (int at = 0; at < SQUARE * SQUARE; at++) {
        const int r = at / SQUARE, o = at % SQUARE;
        if (row + r < x->ne[1] && out + o < outs) ((float *)row_at(dst, row + r))[first + out + o] = sum_lanes(sums[r][o]);
    }
}

KERNEL OPERATION(stored_product) {
    const stored_matrix m = *(stored_matrix *)dst->src[1]->data;
    const int64_t n = dst->src[0]->ne[0], row_bytes = ggml_row_size(m.type, n), chunk = ((16 << 10) / n + 1) * SQUARE;
    _Alignas(64) char raw[chunk * row_bytes];
    _Alignas(64) float room[chunk * n];
    FOR_CLAIMED(item, (dst->ne[0] + chunk - 1) / chunk) {
        const int64_t first = item * chunk, outs = least(chunk, dst->ne[0] - first);
        if (pread(m.file, raw, outs * row_bytes, m.offset + first * row_bytes) != outs * row_bytes) {
            tipster_fail(TIPSTER_READ_FAILED);
            return;
        }
        const float *w = decode(m.type, raw, room, outs * n);
        for (int64_t row = 0; row < dst->ne[1]; row += SQUARE) {
            for (int64_t out = 0; out < outs; out += SQUARE) multiply_square(dst, first, w, out, outs, row);
        }
    }
}
