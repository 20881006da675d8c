// Matrix products through oneDNN. Each ggml thread runs single-threaded primitives on its own share.
#include <dnnl.h>
#include <stdlib.h>

#include "kernels.h"

enum { MAX_ROWS = 96 };

static bool ok(dnnl_status_t status) {
    if (status != dnnl_success) tipster_fail(TIPSTER_LIBRARY_FAILED);
    return status == dnnl_success;
}

// Multiplies up to MAX_ROWS narrowed rows by one panel.
typedef struct {
    dnnl_primitive_t primitive;
    dnnl_exec_arg_t args[4];
} multiplier;

typedef struct family {
    tipster_format format;
    int64_t ins, stride; // of the result
    multiplier by_rows[MAX_ROWS / 2 + 1];
    struct family *next;
} family;

// Threads that shared a primitive would share its scratchpad, so each keeps its own for good.
static _Thread_local struct {
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    family *families;
} local;

static family *family_of(tipster_format format, int64_t ins, int64_t stride) {
    if (!local.stream && !(ok(dnnl_engine_create(&local.engine, dnnl_cpu, 0)) &&
                           ok(dnnl_stream_create(&local.stream, local.engine, dnnl_stream_default_flags)))) {
        return NULL;
    }
    for (family *f = local.families; f; f = f->next) {
        if (f->format == format && f->ins == ins && f->stride == stride) return f;
    }
    family *f = calloc(1, sizeof *f);
    if (!ok(f ? dnnl_success : dnnl_out_of_memory)) return NULL;
    f->format = format, f->ins = ins, f->stride = stride, f->next = local.families;
    return local.families = f;
}

static bool create_multiplier(const family *f, int64_t rows, multiplier *m) {
    static const struct {
        dnnl_data_type_t left, right, result;
        dnnl_format_tag_t panel;
    } layouts[] = {
        [TIPSTER_F32] = {dnnl_f32, dnnl_f32, dnnl_f32, dnnl_BA16a64b},
        [TIPSTER_BF16] = {dnnl_bf16, dnnl_bf16, dnnl_f32, dnnl_BA16a64b2a},
        [TIPSTER_INT8] = {dnnl_u8, dnnl_s8, dnnl_s32, dnnl_BA16a64b4a},
    };
    const dnnl_dims_t strides = {f->ins + TIPSTER_ROW_TAIL / (4 >> f->format), 1};
    dnnl_memory_desc_t left = NULL, right = NULL, result = NULL;
    dnnl_primitive_attr_t attributes = NULL;
    dnnl_primitive_desc_t description = NULL;
    bool made =
        ok(dnnl_memory_desc_create_with_strides(&left, 2, (dnnl_dims_t){rows, f->ins}, layouts[f->format].left, strides)) &&
        ok(dnnl_memory_desc_create_with_tag(&right, 2, (dnnl_dims_t){f->ins, TIPSTER_PANEL}, layouts[f->format].right, layouts[f->format].panel)) &&
        ok(dnnl_memory_desc_create_with_strides(&result, 2, (dnnl_dims_t){rows, TIPSTER_PANEL}, layouts[f->format].result, (dnnl_dims_t){f->stride, 1})) &&
        ok(dnnl_primitive_attr_create(&attributes)) &&
        ok(dnnl_primitive_attr_set_scratchpad_mode(attributes, dnnl_scratchpad_mode_user)) &&
        ok(dnnl_matmul_primitive_desc_create(&description, local.engine, left, right, NULL, result, attributes));
    static const int names[] = {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST, DNNL_ARG_SCRATCHPAD};
    for (int i = 0; made && i < 4; i++) {
        m->args[i].arg = names[i];
        made = ok(dnnl_memory_create(&m->args[i].memory, dnnl_primitive_desc_query_md(description, dnnl_query_exec_arg_md, names[i]),
                                     local.engine, names[i] == DNNL_ARG_SCRATCHPAD ? DNNL_MEMORY_ALLOCATE : DNNL_MEMORY_NONE));
    }
    made = made && ok(dnnl_primitive_create(&m->primitive, description));
    dnnl_primitive_desc_destroy(description);
    dnnl_primitive_attr_destroy(attributes);
    dnnl_memory_desc_destroy(left), dnnl_memory_desc_destroy(right), dnnl_memory_desc_destroy(result);
    return made;
}

// rows is rounded up to an even number: a one-row product would take another path, with other bits.
static bool multiply(family *f, int64_t rows, void *left, void *panel, void *result) {
    multiplier *m = &f->by_rows[(rows + 1) / 2];
    return (m->primitive || create_multiplier(f, (rows + 1) / 2 * 2, m)) &&
           ok(dnnl_memory_set_data_handle(m->args[0].memory, left)) && ok(dnnl_memory_set_data_handle(m->args[1].memory, panel)) &&
           ok(dnnl_memory_set_data_handle(m->args[2].memory, result)) && ok(dnnl_primitive_execute(m->primitive, local.stream, 4, m->args));
}

__attribute__((target("avx512f"))) static void rescale(float *out, float row_scale, const float *restrict scales, int64_t outs) {
    const int32_t *restrict offsets = (const int32_t *)scales + TIPSTER_PANEL;
    for (int64_t i = 0; i < outs; i++) {
        int32_t sum;
        memcpy(&sum, out + i, sizeof sum);
        out[i] = (sum + offsets[i]) * scales[i] * row_scale;
    }
}

// Each number of rows costs a millisecond of code generation, so only a few are used.
static int64_t next_rows(int64_t left) { return left <= 16 ? left : least(left / 12 * 12, MAX_ROWS); }

void tipster_library_panel(struct ggml_tensor *dst, tipster_format format, int64_t index, int64_t row, int64_t end) {
    const struct ggml_tensor *x = dst->src[1];
    const int64_t row_bytes = x->ne[0] - TIPSTER_ROW_TAIL, outs = least(dst->ne[0] - index * TIPSTER_PANEL, TIPSTER_PANEL);
    char *panel = row_at(dst->src[0], index);
    _Alignas(64) float spill[MAX_ROWS][TIPSTER_PANEL]; // takes a result whose padding dst has no room for
    for (int64_t n; row < end; row += n) {
        n = next_rows(end - row);
        const bool direct = outs == TIPSTER_PANEL && n % 2 == 0;
        float *out = (float *)row_at(dst, row) + index * TIPSTER_PANEL;
        family *f = family_of(format, row_bytes / (4 >> format), direct ? dst->ne[0] : TIPSTER_PANEL);
        if (!f || !multiply(f, n, row_at(x, row), panel, direct ? out : spill[0])) return;
        for (int64_t r = 0; r < n; r++, out += dst->ne[0]) {
            if (!direct) memcpy(out, spill[r], outs * sizeof(float));
            if (format == TIPSTER_INT8) {
                rescale(out, *(float *)((char *)row_at(x, row + r) + row_bytes), (float *)(panel + row_bytes * TIPSTER_PANEL), outs);
            }
        }
    }
}

static bool transposed(const struct ggml_tensor *t) { return t->nb[0] != sizeof(float); }

static int64_t leading(const struct ggml_tensor *t) {
    return transposed(t) ? t->nb[0] / sizeof(float) : t->ne[1] == 1 ? t->ne[0] : t->nb[1] / sizeof(float);
}

OPERATION(tipster_matmul) {
    const struct ggml_tensor *a = dst->src[0], *b = dst->src[1];
    const bool by_row = dst->ne[1] >= dst->ne[0];
    const int64_t first = share(dst->ne[by_row], ith, nth), n = share(dst->ne[by_row], ith + 1, nth) - first;
    const int64_t row = by_row ? first : 0, column = by_row ? 0 : first;
    if (n == 0) return;
    ok(dnnl_sgemm(transposed(b) ? 'T' : 'N', transposed(a) ? 'N' : 'T', by_row ? n : dst->ne[1], by_row ? dst->ne[0] : n, a->ne[0], 1,
                  row_at(b, row), leading(b), row_at(a, column), leading(a), 0, (float *)row_at(dst, row) + column, dst->ne[0]));
}
