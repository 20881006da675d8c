// Attention over a paged cache. For each page and key/value head, the cache holds the keys
// transposed, [token, size], and then the values, [size, token]. Scores are laid out by position,
// so the result does not depend on how a context is cut into pages.
#pragma once

#include "simd.h"

typedef struct {
    int32_t row, rows; // of the batch
    int32_t visible;   // tokens that the first of them sees
    int32_t pages, pages_end; // its context in the page list
} tile;

typedef struct {
    int32_t page, tokens;
} page_use;

// Fetches the context that a thread will read next while it works on this one, a line at a time so
// that memory and arithmetic overlap. It starts from the end, since shared pages are in cache already.
typedef struct {
    const char *cache, *line, *end;
    size_t page_bytes, head_bytes;
    const page_use *first, *use;
} lookahead;

INLINE void look_ahead(lookahead *a) {
    if (__builtin_expect(a->line == a->end, 0)) {
        if (a->use == a->first) return;
        a->line = a->cache + (--a->use)->page * a->page_bytes, a->end = a->line + a->head_bytes;
    }
    __builtin_prefetch(a->line, 0, 2);
    a->line += 64;
}

// What a block of queries of one key/value head reads.
typedef struct {
    const char *cache; // at that head
    size_t page_bytes;
    const page_use *pages;
    int size, visible;
    lookahead *ahead;
} context;

INLINE size_t cell_bytes(bool half) { return half ? 2 : 4; }

INLINE vec load_cached(const char *p, int64_t i, bool half) { return half ? load_halves(p + 2 * i) : *(const vec *)(p + 4 * i); }

INLINE void put_cached(char *p, int64_t i, float x, bool half) {
    if (half) {
        ((uint16_t *)p)[i] = _cvtss_sh(x, _MM_FROUND_TO_NEAREST_INT);
    } else {
        ((float *)p)[i] = x;
    }
}

KERNEL OPERATION(store) {
    const int64_t size = dst->ne[0] / (2 * TIPSTER_PAGE), rows = dst->src[1]->ne[1], items = dst->ne[1] * rows;
    const int32_t *cells = dst->src[3]->data;
    const bool half = dst->type == GGML_TYPE_F16;
    for (int64_t item = share(items, ith, nth), end = share(items, ith + 1, nth); item < end; item++) {
        const int64_t head = item / rows, row = item % rows, token = cells[row] % TIPSTER_PAGE;
        const float *k = (float *)row_at(dst->src[1], row) + head * size, *v = (float *)row_at(dst->src[2], row) + head * size;
        char *page = (char *)row_at(dst, head) + cells[row] / TIPSTER_PAGE * dst->nb[2];
        for (int64_t i = 0; i < size; i++) {
            put_cached(page, i * TIPSTER_PAGE + token, k[i], half);
            put_cached(page, (TIPSTER_PAGE + token) * size + i, v[i], half);
        }
    }
}

// Scores two vectors of keys at a time: two pages, or the two halves of one. Lanes past a page's
// last token hold junk, which the next page's scores or the mask overwrite.
INLINE void score_keys(const context *c, const float *const *q, float *const *scores, const int queries, const bool half) {
    const size_t key_bytes = c->size * TIPSTER_PAGE * cell_bytes(half);
    const page_use *use = c->pages;
    for (int at = 0; at < c->visible;) {
        const char *first = c->cache + use->page * c->page_bytes, *second = first + LANES * cell_bytes(half);
        int second_at = at + LANES, next = at + use++->tokens;
        if (LANES == TIPSTER_PAGE) {
            second = first, second_at = next;
            if (next < c->visible) second = c->cache + use->page * c->page_bytes, next += use++->tokens;
        }
        // The page list has two spare entries, so that looking ahead is always in bounds.
        const char *ahead[] = {first + key_bytes, second + key_bytes, c->cache + use[0].page * c->page_bytes,
                               c->cache + use[1].page * c->page_bytes};
        vec a[TIPSTER_QUERIES] = {0}, b[TIPSTER_QUERIES] = {0};
        for (int i = 0; i < c->size; i += 2) {
            for (int j = 0; j < 4; j++) __builtin_prefetch(ahead[j] + i * TIPSTER_PAGE * cell_bytes(half), 0, 2);
            look_ahead(c->ahead);
            for (int d = i; d < i + 2; d++) {
                vec ka = load_cached(first, d * TIPSTER_PAGE, half), kb = load_cached(second, d * TIPSTER_PAGE, half);
                for (int r = 0; r < queries; r++) a[r] += ka * q[r][d], b[r] += kb * q[r][d];
            }
        }
        for (int r = 0; r < queries; r++) *(vec *)(scores[r] + at) = a[r], *(vec *)(scores[r] + second_at) = b[r];
        at = next;
    }
}

// Mixes `width` vectors of each value, starting at element `from`.
INLINE void mix_values(const context *c, float *const *weights, const float *scales, float *const *out, int from,
                       const int width, const int queries, const bool half) {
    vec sums[TIPSTER_QUERIES][4] = {0};
    const page_use *use = c->pages;
    for (int at = 0; at < c->visible; use++) {
        const char *values = c->cache + use->page * c->page_bytes + (c->size * TIPSTER_PAGE + from) * cell_bytes(half);
        for (const int end = least(at + use->tokens, c->visible); at < end; at++, values += c->size * cell_bytes(half)) {
            look_ahead(c->ahead);
            for (int j = 0; j < width; j++) {
                vec v = load_cached(values, j * LANES, half);
                for (int r = 0; r < queries; r++) sums[r][j] += v * weights[r][at];
            }
        }
    }
    for (int r = 0; r < queries; r++) {
        for (int j = 0; j < width; j++) *(vec *)(out[r] + from + j * LANES) = sums[r][j] * scales[r];
    }
}

// `queries` and `half` are constants at each call, so that the sums stay in registers.
INLINE void attend_block(const context *c, const float *const *q, const int *visible, float *const *scores, float *const *out,
                         const int queries, const bool half) {
    score_keys(c, q, scores, queries, half);
    const int padded = (c->visible + LANES - 1) / LANES * LANES, width = LANES / 4;
    float scales[TIPSTER_QUERIES];
    for (int r = 0; r < queries; r++) {
        for (int at = visible[r]; at < padded; at += LANES) *(vec *)(scores[r] + at) = splat(MASKED);
        scales[r] = 1 / exponentiate(scores[r], scores[r], padded, row_max(scores[r], padded), 1 / sqrtf(c->size));
    }
    int from = 0;
    for (; from + width * LANES <= c->size; from += width * LANES) mix_values(c, scores, scales, out, from, width, queries, half);
    for (; from < c->size; from += LANES) mix_values(c, scores, scales, out, from, 1, queries, half);
}

KERNEL OPERATION(attend) {
    const struct ggml_tensor *cache = dst->src[1];
    const int size = cache->ne[0] / (2 * TIPSTER_PAGE), kv_heads = cache->ne[1], group = dst->ne[0] / size / kv_heads;
    const int64_t items = ggml_nbytes(dst->src[2]) / sizeof(tile) * kv_heads;
    float *scores[TIPSTER_QUERIES];
    for (int r = 0; r < TIPSTER_QUERIES; r++) scores[r] = row_at(dst->src[4], ith * TIPSTER_QUERIES + r);

    const tile *tiles = dst->src[2]->data;
    const page_use *pages = dst->src[3]->data;
    for (int item = claim(dst, 1), next; item < items; item = next) {
        lookahead ahead = {0};
        if ((next = claim(dst, 1)) < items) {
            const tile t = tiles[next / kv_heads];
            ahead = (lookahead){row_at(cache, next % kv_heads), NULL, NULL, cache->nb[2], cache->nb[1], pages + t.pages, pages + t.pages_end};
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
#define CASE(n) \
    case n: cache->type == GGML_TYPE_F16 ? attend_block(&c, q, visible, scores, out, n, true) \
                                         : attend_block(&c, q, visible, scores, out, n, false); break;
            switch (queries) { CASE(1) CASE(2) CASE(3) CASE(4) CASE(5) CASE(6) }
        }
    }
}
