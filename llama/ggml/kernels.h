// The tuned CPU operations. Each is a ggml custom operation: thread ith of nth computes its share
// of dst from dst->src. Shapes are in ggml's order, row length first; tuned.go documents them.
#pragma once

#include <ggml.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    TIPSTER_PAGE = 16,        // tokens in a page of the cache
    TIPSTER_PANEL = 64,       // outputs in a panel of a packed matrix; its inputs are padded to as many
    TIPSTER_BLOCK = 256,      // inputs that share a scale in int8
    TIPSTER_BLOCK_TAIL = 2,   // words after each such block: its scale and, for weights, its offset
    TIPSTER_ROW_TAIL = 64,    // the bytes that those add to a narrowed row are rounded up to this
    TIPSTER_QUERIES = 6,      // query heads that attention scores together
    TIPSTER_TRAINING_BLOCK = 48, // the same in training, and what its keys are padded to
    TIPSTER_MAX_TOP_K = 128,
};

// Each format is half as wide as the one before.
typedef enum { TIPSTER_F32, TIPSTER_BF16, TIPSTER_INT8 } tipster_format;

// Says that oneDNN does every product. It takes one scale a row.
extern bool tipster_has_amx;

// The 32-bit words of each block, in a narrowed row of so many.
static inline int64_t block_words(tipster_format format, int64_t words) {
    return format == TIPSTER_INT8 && !tipster_has_amx && words > TIPSTER_BLOCK / 4 ? TIPSTER_BLOCK / 4 : words;
}

// An operation's settings travel inside its userdata pointer, so that nothing has to outlive Go's call.
typedef struct {
    int32_t whole;
    float real;
} tipster_settings;

static inline tipster_settings settings_of(void *userdata) {
    tipster_settings settings;
    memcpy(&settings, &userdata, sizeof settings);
    return settings;
}

static inline void *row_at(const struct ggml_tensor *t, int64_t row) { return (char *)t->data + row * t->nb[1]; }

// The first of n items that belongs to thread ith.
static inline int64_t share(int64_t n, int ith, int nth) { return n * ith / nth; }

static inline int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

// Work is cut in a run for each thread, or for each few. The counts of what is taken live in
// parameters that ggml leaves at zero, which serves because a graph runs once.
static inline int runs_of(int nth) { return least(nth, 8); }

// Takes one of dst's items of work, or gives `items` if none is left. A thread starts with its own run,
// whose rows it has in cache, and then helps with the others: cores that share a host run at unlike speeds.
static inline int64_t claim(struct ggml_tensor *dst, int64_t items, int ith, int nth) {
    const int runs = runs_of(nth);
    for (int i = 0; i < runs; i++) {
        const int run = (ith * runs / nth + i) % runs;
        int32_t *taken = &dst->op_params[GGML_MAX_OP_PARAMS / sizeof(int32_t) - 1 - run];
        const int64_t item = share(items, run, runs) + __atomic_fetch_add(taken, 1, __ATOMIC_RELAXED);
        if (item < share(items, run + 1, runs)) return item;
    }
    return items;
}

#define FOR_CLAIMED(item, items) for (int64_t item, all_ = (items); (item = claim(dst, all_, ith, nth)) < all_;)
#define AVX512 __attribute__((target("prfchw,avx512f,avx512vl,avx512bw,avx512dq")))
#define OPERATION(name) void name(struct ggml_tensor *dst, int ith, int nth, void *userdata)
#define FOR_MY_ROWS(row) \
    for (int64_t row = share(ggml_nrows(dst), ith, nth), end_ = share(ggml_nrows(dst), ith + 1, nth); row < end_; row++)

// The operations that are compiled once for each instruction set.
typedef struct {
    ggml_custom_op_t norm, swiglu, swiglu_back, rotate, stored_product, recompute;
    ggml_custom_op_t store, attend, train_attend, train_attend_back;
    ggml_custom_op_t top_k, log_sum_exp, policy, policy_back;
} tipster_kernels;

extern const tipster_kernels tipster_avx2, tipster_avx512;

OPERATION(tipster_narrow);
OPERATION(tipster_product);
OPERATION(tipster_matmul);

// Computes the rows from row to end of one panel's share of a product, through oneDNN.
void tipster_library_panel(struct ggml_tensor *dst, tipster_format format, int64_t index, int64_t row, int64_t end);

void tipster_pack(tipster_format format, const float *src, int64_t outs, int64_t ins, int64_t out_stride,
                  int64_t in_stride, const float *smoothing, void *panel);

// What went wrong in an operation, which has no way to return it.
typedef enum { TIPSTER_FINE, TIPSTER_LIBRARY_FAILED, TIPSTER_READ_FAILED } tipster_failure;

void tipster_fail(tipster_failure failure);

// Gives the last failure, and forgets it.
tipster_failure tipster_take_failure(void);
