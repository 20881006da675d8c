// A product in F32 with weights that stay in their file.
#pragma once

#include <unistd.h>

#include "simd.h"

typedef struct {
    int64_t offset;
    int32_t file, type;
} stored_matrix;

KERNEL OPERATION(stored_product) {
    const struct ggml_tensor *x = dst->src[0];
    const stored_matrix m = *(stored_matrix *)dst->src[1]->data;
    const int64_t n = x->ne[0], row_bytes = ggml_row_size(m.type, n), chunk = (128 << 10) / row_bytes + 1;
    _Alignas(64) char raw[chunk * row_bytes];
    float decoded[n];
    for (int64_t first; (first = claim(dst, chunk)) < dst->ne[0];) {
        const int64_t outs = least(chunk, dst->ne[0] - first);
        if (pread(m.file, raw, outs * row_bytes, m.offset + first * row_bytes) != outs * row_bytes) {
            tipster_fail(TIPSTER_READ_FAILED);
            return;
        }
        for (int64_t out = 0; out < outs; out++) {
            const float *w = m.type == GGML_TYPE_F32 ? (float *)raw + out * n : decoded;
            if (w == decoded) ggml_get_type_traits(m.type)->to_float(raw + out * row_bytes, decoded, n);
            for (int64_t row = 0; row < x->ne[1]; row++) {
                vec sum = {0};
                for (int64_t i = 0; i < n; i += LANES) sum += load(w, i, n, 0) * load(row_at(x, row), i, n, 0);
                ((float *)row_at(dst, row))[first + out] = sum_lanes(sum);
            }
        }
    }
}
