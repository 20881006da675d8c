// Row-wise operations of a transformer layer. The stock ones are built without AVX.
#pragma once

#include "simd.h"

KERNEL OPERATION(norm) {
    const int64_t n = dst->ne[0];
    const float *weight = dst->src[1]->data;
    FOR_MY_ROWS(row) {
        const float *x = row_at(dst->src[0], row);
        float *y = row_at(dst, row);
        vec squares = {0};
        for (int64_t i = 0; i < n; i += LANES) {
            __builtin_prefetch(y + n + i, 1); // the next row, which another core may have had last
            squares += load(x, i, n, 0) * load(x, i, n, 0);
        }
        const float scale = 1 / sqrtf(sum_lanes(squares) / n + settings_of(userdata).real);
        for (int64_t i = 0; i < n; i += LANES) put(y, i, n, load(x, i, n, 0) * scale * load(weight, i, n, 0));
    }
}

INLINE vec sigmoid(vec x) { return 1 / (1 + exponential(-x)); }

KERNEL OPERATION(swiglu) {
    const int64_t n = dst->ne[0];
    FOR_MY_ROWS(row) {
        const float *gate = row_at(dst->src[0], row), *up = row_at(dst->src[1], row);
        float *y = row_at(dst, row);
        for (int64_t i = 0; i < n; i += LANES) {
            vec g = load(gate, i, n, 0);
            put(y, i, n, g * sigmoid(g) * load(up, i, n, 0));
        }
    }
}

KERNEL OPERATION(swiglu_back) {
    const int64_t n = dst->ne[0];
    FOR_MY_ROWS(row) {
        const float *dy = row_at(dst->src[0], row), *gate = row_at(dst->src[1], row), *up = row_at(dst->src[2], row);
        float *dgate = row_at(dst, row);
        for (int64_t i = 0; i < n; i += LANES) {
            vec g = load(gate, i, n, 0), s = sigmoid(g);
            put(dgate, i, n, load(dy, i, n, 0) * load(up, i, n, 0) * s * (1 + g * (1 - s)));
        }
    }
}

// x may be y.
INLINE void rotate_head(const float *x, float *y, const float *restrict cosine, const float *restrict sine,
                        int64_t pairs, int64_t step, int64_t partner) {
#pragma GCC ivdep
    for (int64_t i = 0; i < pairs; i++) {
        const float a = x[i * step], b = x[i * step + partner];
        y[i * step] = a * cosine[i] - b * sine[i];
        y[i * step + partner] = a * sine[i] + b * cosine[i];
    }
}

KERNEL OPERATION(rotate) {
    const int64_t size = dst->src[1]->ne[0], pairs = size / 2;
    FOR_MY_ROWS(row) {
        const float *x = row_at(dst->src[0], row), *angles = row_at(dst->src[1], row);
        float *y = row_at(dst, row);
        for (int64_t head = 0; head < dst->ne[0]; head += size) {
            if (settings_of(userdata).whole) {
                rotate_head(x + head, y + head, angles, angles + pairs, pairs, 1, pairs);
            } else {
                rotate_head(x + head, y + head, angles, angles + pairs, pairs, 2, 1);
            }
        }
    }
}
