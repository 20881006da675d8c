// Attention over a paged cache. Scores are laid out by position, so the result does not depend on
// how a context is cut into pages.
#pragma once

#include "cells.h"

typedef struct {
    int32_t row, rows; // of the batch
    int32_t visible;   // tokens that the first of them sees
    int32_t pages, pages_end; // its context in the page list
    int32_t pages_new;        // where that leaves the pages of the tile before
} tile;

typedef struct {
    int32_t page, tokens;
} page_use;

// Fetches the pages that a thread will read next and has not just read, at a pace that spreads them
// over its work on this tile, so that memory and arithmetic overlap.
typedef struct {
    const char *cache, *line, *end;
    size_t page_bytes, head_bytes, step;
    const page_use *use, *last;
} lookahead;

// Is called with the lines that have been read since the last call.
INLINE void look_ahead(lookahead *a, const int lines) {
    if (__builtin_expect(a->line >= a->end, 0)) {
        if (a->use == a->last) return;
        a->line = a->cache + a->use++->page * a->page_bytes, a->end = a->line + a->head_bytes;
    }
    for (int i = 0; i < lines; i++, a->line += a->step) __builtin_prefetch(a->line, 0, 2);
}

// What a block of queries of one key/value head reads.
typedef struct {
    const char *cache; // at that head
    size_t page_bytes;
    const page_use *pages;
    int size, visible;
    lookahead *ahead;
} context;

// Scores two vectors of keys at a time: two pages, or the two halves of one. Lanes past a page's
// last token hold junk, which the next page's scores or the mask overwrite.
INLINE void score_keys(const context *c, const float *const *q, float *const *scores, const int queries, const cell_type type) {
    const page_use *use = c->pages;
    for (int at = 0; at < c->visible;) {
        const char *first = c->cache + use->page * c->page_bytes, *second = first + LANES * lane_bytes(type);
        int second_at = at + LANES, next = at + use++->tokens;
        if (LANES == TIPSTER_PAGE) {
            second = first, second_at = next;
            if (next < c->visible) second = c->cache + use->page * c->page_bytes, next += use++->tokens;
        }
        vec a[TIPSTER_QUERIES] = {0}, b[TIPSTER_QUERIES] = {0};
        for (int64_t i = 0; i < c->size >> paired(type); i += 4) {
            look_ahead(c->ahead, 4 * lane_bytes(type) * 2 * LANES / 64);
#pragma GCC unroll 4
            for (int j = 0; j < 4; j++) {
                const int64_t d = i + j;
                vec ka = load_cached(first, d * TIPSTER_PAGE, type), kb = load_cached(second, d * TIPSTER_PAGE, type);
                for (int r = 0; r < queries; r++) a[r] = add_scaled(a[r], ka, q[r] + d, type), b[r] = add_scaled(b[r], kb, q[r] + d, type);
            }
        }
        for (int r = 0; r < queries; r++) *(vec *)(scores[r] + at) = a[r], *(vec *)(scores[r] + second_at) = b[r];
        at = next;
    }
}

// Adds the value at a position, or the pair of them, with only the bits that have been written.
INLINE void add_values(vec sums[][4], const char *values, const int32_t written, float *const *weights, int64_t at,
                       const int width, const int queries, const cell_type type) {
    for (int j = 0; j < width; j++) {
        const vec v = (vec)((ivec)load_cached(values, j * LANES, type) & written);
        for (int r = 0; r < queries; r++) {
            sums[r][j] = add_scaled(sums[r][j], v, paired(type) ? (float *)((uint16_t *)weights[r] - at - 2) : weights[r] + at, type);
        }
    }
}

// Mixes `width` vectors of each value, starting at element `from`.
INLINE void mix_values(const context *c, float *const *weights, const float *scales, float *const *out, int from,
                       const int width, const int queries, const cell_type type) {
    vec sums[TIPSTER_QUERIES][4] = {0};
    const page_use *use = c->pages;
    for (int at = 0; at < c->visible; use++) {
        const char *values = c->cache + use->page * c->page_bytes + c->size * TIPSTER_PAGE * cell_bytes(type) + from * lane_bytes(type);
        const int end = least(at + use->tokens, c->visible);
        for (; at + paired(type) < end; at += 1 + paired(type), values += c->size * lane_bytes(type)) {
            look_ahead(c->ahead, width * LANES * lane_bytes(type) / 64);
            add_values(sums, values, ~0, weights, at, width, queries, type);
        }
        if (paired(type) && at < end) add_values(sums, values, 0xFFFF0000, weights, at, width, queries, type); // its partner is junk
        at = end;
    }
    for (int r = 0; r < queries; r++) {
        for (int j = 0; j < width; j++) *(vec *)(out[r] + from + j * LANES) = sums[r][j] * scales[r];
    }
}

// `queries` and `type` are constants at each call, so that the sums stay in registers. The half row
// before each row of scores is for its weights in pairs.
INLINE void attend_block(const context *c, const float **q, const int *visible, float *const *scores, float *const *out,
                         const int queries, const cell_type type) {
    for (int r = 0; paired(type) && r < queries; r++) {
        put_pairs(q[r], c->size, out[r]);
        q[r] = out[r];
    }
    score_keys(c, q, scores, queries, type);
    const int padded = (c->visible + LANES - 1) / LANES * LANES, width = LANES / 4;
    float scales[TIPSTER_QUERIES];
    for (int r = 0; r < queries; r++) {
        for (int at = visible[r]; at < padded; at += LANES) *(vec *)(scores[r] + at) = splat(MASKED);
        const float max = row_max(scores[r], padded), scale = 1 / sqrtf(c->size);
        if (paired(type)) ((uint16_t *)scores[r])[-padded - 1] = 0;
        scales[r] = 1 / (paired(type) ? exponentiate_pairs(scores[r], (uint16_t *)scores[r], padded, max, scale) : exponentiate(scores[r], scores[r], padded, max, scale));
    }
    int from = 0;
    for (; from + width * LANES <= c->size; from += width * LANES) mix_values(c, scores, scales, out, from, width, queries, type);
    for (; from < c->size; from += LANES) mix_values(c, scores, scales, out, from, 1, queries, type);
}

KERNEL OPERATION(attend) {
    const struct ggml_tensor *cache = dst->src[1];
    const int size = cache->ne[0] / (2 * TIPSTER_PAGE), kv_heads = cache->ne[1], group = dst->ne[0] / size / kv_heads;
    const int64_t items = ggml_nbytes(dst->src[2]) / sizeof(tile) * kv_heads;
    float *scores[TIPSTER_QUERIES];
    for (int r = 0; r < TIPSTER_QUERIES; r++) scores[r] = (float *)row_at(dst->src[4], ith * TIPSTER_QUERIES + r) + dst->src[4]->ne[0] / 3;

    const tile *tiles = dst->src[2]->data;
    const page_use *pages = dst->src[3]->data;
    const int together = items >= 16 * nth * kv_heads ? kv_heads : 1; // a claim costs a tenth of a short item
    for (int item = together * claim(dst, items / together, ith, nth), next; item < items; item = next) {
        lookahead ahead = {0};
        next = (item + 1) % together ? item + 1 : together * claim(dst, items / together, ith, nth);
        if (next < items) {
            const tile t = tiles[next / kv_heads];
            const size_t step = least(64, 72 * (t.pages_end - t.pages_new) / (t.pages_end - t.pages) + 1);
            ahead = (lookahead){row_at(cache, next % kv_heads), NULL, NULL, cache->nb[2], cache->nb[1], step, pages + t.pages_new, pages + t.pages_end};
            for (int r = 0; r < t.rows; r++) {
                const float *q = (float *)row_at(dst->src[0], t.row + r) + next % kv_heads * group * size;
                for (int i = 0; i < group * size; i += 16) __builtin_prefetch(q + i, 0, 2);
            }
        }
        const tile t = tiles[item / kv_heads];
        const int head = item % kv_heads;
        context c = {row_at(cache, head), cache->nb[2], pages + t.pages, size, 0, &ahead};
        for (int first = 0, queries; first < t.rows * group; first += queries) {
            queries = least(t.rows * group - first, TIPSTER_QUERIES);
            const float *q[TIPSTER_QUERIES];
            float *out[TIPSTER_QUERIES];
            int visible[TIPSTER_QUERIES];
            for (int r = 0; r < queries; r++) {
                const int token = (first + r) / group, offset = (head * group + (first + r) % group) * size;
                q[r] = (float *)row_at(dst->src[0], t.row + token) + offset;
                out[r] = (float *)row_at(dst, t.row + token) + offset;
                c.visible = visible[r] = t.visible + token;
            }
#define BLOCK_OF(n, type) attend_block(&c, q, visible, scores, out, n, GGML_TYPE_##type)
#define CASE(n) \
    case n: paired(cache->type) ? BLOCK_OF(n, BF16) : cache->type == GGML_TYPE_F16 ? BLOCK_OF(n, F16) : BLOCK_OF(n, F32); break;
            switch (queries) { CASE(1) CASE(2) CASE(3) CASE(4) CASE(5) CASE(6) }
        }
    }
}
