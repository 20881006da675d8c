// Attention in training, forward and back. A tile's keys are copied into scratch memory, where
// every step is the same small product, and the weights of 48 queries at a time stay in cache.
#pragma once

#include "simd.h"

enum { STRIP = 6, BLOCK = TIPSTER_TRAINING_BLOCK };

// c [n, m] is, or gains, the product of a and b [n, k]. Element (i, j) of a is at i * a_row + j * a_step.
typedef struct {
    float *c;
    const float *a, *b;
    int64_t c_row, a_row, a_step, b_row, k;
    bool add;
} product;

INLINE void multiply_strip(const product *p, int64_t row, int64_t column, const int width) {
    vec sums[STRIP][4] = {0};
    const float *a = p->a + row * p->a_row, *b = p->b + column;
    for (int64_t j = 0; j < p->k; j++, a += p->a_step, b += p->b_row) {
        for (int r = 0; r < STRIP; r++) {
            for (int w = 0; w < width; w++) sums[r][w] += ((const vec *)b)[w] * a[r * p->a_row];
        }
    }
    for (int r = 0; r < STRIP; r++) {
        vec *c = (vec *)(p->c + (row + r) * p->c_row + column);
        for (int w = 0; w < width; w++) {
            if (p->add) sums[r][w] += c[w];
            c[w] = sums[r][w];
        }
    }
}

// m is rounded up to whole strips, and n to whole vectors.
KERNEL void multiply(const product p, int64_t m, int64_t n) {
    const int width = LANES / 4;
    int64_t column = 0;
    for (; column + width * LANES <= n; column += width * LANES) {
        for (int64_t row = 0; row < m; row += STRIP) multiply_strip(&p, row, column, width);
    }
    for (; column < n; column += LANES) {
        for (int64_t row = 0; row < m; row += STRIP) multiply_strip(&p, row, column, 1);
    }
}

typedef struct {
    int32_t row, rows;   // of the batch
    int32_t first, keys; // of the key list; the last are the rows' own
} training_tile;

// Keys or values of one head, by row and by column, and their gradient.
typedef struct {
    float *rows, *columns, *gradient;
} table;

// An id counts the rows of the prefix, which may be absent, and then those of the batch.
INLINE table load_table(float **scratch, const struct ggml_tensor *prefix, const struct ggml_tensor *own, const int32_t *ids,
                        int keys, int padded, int offset, int size) {
    const table t = {*scratch, *scratch + padded * size, *scratch + 2 * padded * size};
    memset(*scratch, 0, 3 * padded * size * sizeof(float));
    *scratch += 3 * padded * size;
    const int64_t shared = prefix ? prefix->ne[1] : 0;
    for (int key = 0; key < keys; key++) {
        const float *x = (float *)(ids[key] < shared ? row_at(prefix, ids[key]) : row_at(own, ids[key] - shared)) + offset;
        memcpy(t.rows + key * size, x, size * sizeof(float));
        for (int i = 0; i < size; i++) t.columns[i * padded + key] = x[i];
    }
    return t;
}

// Sources: q, k, v, tiles, the key list, scratch, dy (q again when going forward), and the prefix's keys and values.
// The result is y, or dq followed by the gradients of each listed key and then of each listed value.
INLINE void attend_tiles(struct ggml_tensor *dst, int ith, int nth, int size, const bool back) {
    struct ggml_tensor **src = dst->src;
    const int width = src[0]->ne[0], key_width = src[1]->ne[0], kv_heads = key_width / size, group = width / key_width;
    const float scale = 1 / sqrtf(size);
    FOR_CLAIMED(item, ggml_nelements(src[3]) / 4 * kv_heads) {
        const training_tile t = ((training_tile *)src[3]->data)[item / kv_heads];
        const int head = item % kv_heads, padded = (t.keys + BLOCK - 1) / BLOCK * BLOCK;
        const int32_t *ids = (int32_t *)src[4]->data + t.first;
        float *scratch = row_at(src[5], ith);
        const table k = load_table(&scratch, src[7], src[1], ids, t.keys, padded, head * size, size);
        const table v = load_table(&scratch, src[8], src[2], ids, t.keys, padded, head * size, size);
        float *q = scratch, *dy = q + BLOCK * size, *out = dy + BLOCK * size, *p = out + BLOCK * size, *ds = p + BLOCK * padded;

        for (int first = 0; first < t.rows * group; first += BLOCK) {
            const int queries = least(BLOCK, t.rows * group - first), seen = t.keys - t.rows + (first + queries - 1) / group + 1;
            const int span = (seen + BLOCK - 1) / BLOCK * BLOCK;
            int64_t places[BLOCK];
            for (int r = 0; r < BLOCK; r++) {
                const int query = first + least(r, queries - 1);
                places[r] = (int64_t)(t.row + query / group) * width + (head * group + query % group) * size;
                memcpy(q + r * size, (float *)src[0]->data + places[r], size * sizeof(float));
                if (back) memcpy(dy + r * size, (float *)src[6]->data + places[r], size * sizeof(float));
            }
            multiply((product){p, q, k.columns, padded, size, 1, padded, size}, queries, seen);
            if (back) multiply((product){ds, dy, v.columns, padded, size, 1, padded, size}, queries, seen);
            for (int r = 0; r < (queries + STRIP - 1) / STRIP * STRIP; r++) {
                float *weights = p + r * padded, *slopes = ds + r * padded;
                for (int i = least(seen, t.keys - t.rows + (first + r) / group + 1); i < span; i++) weights[i] = MASKED, slopes[i] = 0;
                const float normaliser = 1 / exponentiate(weights, weights, span, row_max(weights, span), scale);
                vec mean = {0};
                for (int i = 0; i < span; i += LANES) {
                    *(vec *)(weights + i) *= normaliser;
                    if (back) mean += *(vec *)(weights + i) * *(vec *)(slopes + i);
                }
                const float centre = sum_lanes(mean);
                for (int i = 0; back && i < span; i += LANES) *(vec *)(slopes + i) = *(vec *)(weights + i) * (*(vec *)(slopes + i) - centre) * scale;
            }
            multiply((product){out, back ? ds : p, back ? k.rows : v.rows, size, padded, 1, size, seen}, queries, size);
            for (int r = 0; r < queries; r++) memcpy((float *)dst->data + places[r], out + r * size, size * sizeof(float));
            if (back) {
                multiply((product){k.gradient, ds, q, size, 1, padded, size, queries, true}, seen, size);
                multiply((product){v.gradient, p, dy, size, 1, padded, size, queries, true}, seen, size);
            }
        }
        for (int key = 0; back && key < t.keys; key++) {
            float *dk = (float *)dst->data + ggml_nelements(src[0]) + (int64_t)(t.first + key) * key_width + head * size;
            memcpy(dk, k.gradient + key * size, size * sizeof(float));
            memcpy(dk + ggml_nelements(src[4]) * key_width, v.gradient + key * size, size * sizeof(float));
        }
    }
}

KERNEL OPERATION(train_attend) { attend_tiles(dst, ith, nth, settings_of(userdata).whole, false); }

KERNEL OPERATION(train_attend_back) { attend_tiles(dst, ith, nth, settings_of(userdata).whole, true); }
