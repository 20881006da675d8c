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

KERNEL OPERATION(stored_product) {
    const struct ggml_tensor *x = dst->src[0];
    const stored_matrix m = *(stored_matrix *)dst->src[1]->data;
    const int64_t n = x->ne[0], row_bytes = ggml_row_size(m.type, n), chunk = (128 << 10) / row_bytes + 1;
    _Alignas(64) char raw[chunk * row_bytes];
    float room[n];
    FOR_CLAIMED(item, (dst->ne[0] + chunk - 1) / chunk) {
        const int64_t first = item * chunk, outs = least(chunk, dst->ne[0] - first);
        if (pread(m.file, raw, outs * row_bytes, m.offset + first * row_bytes) != outs * row_bytes) {
            tipster_fail(TIPSTER_READ_FAILED);
            return;
        }
        for (int64_t out = 0; out < outs; out++) {
            const float *w = decode(m.type, raw + out * row_bytes, room, n);
            for (int64_t row = 0; row < x->ne[1]; row++) ((float *)row_at(dst, row))[first + out] = dot(w, row_at(x, row), n);
        }
    }
}
