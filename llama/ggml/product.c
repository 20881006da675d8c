// Products with frozen weights. With AVX-512, int8 and bf16 take the kernel here, which fetches the
// next panel while it works and scales its sums in registers. F32, and any CPU with AMX, take oneDNN's.
#include <dnnl.h>
#include <immintrin.h>
#include <stdatomic.h>

#include "kernels.h"

#define AVX512 __attribute__((target("avx512f,avx512vl,avx512bw,avx512dq")))

static _Atomic tipster_failure failure;

void tipster_fail(tipster_failure cause) { failure = cause; }

tipster_failure tipster_take_failure(void) { return atomic_exchange(&failure, TIPSTER_FINE); }

enum { STRIP = 6, BAND = 60, VECTORS = TIPSTER_PANEL / 16, LINE = 64, WORD_BYTES = 4 * TIPSTER_PANEL };

// Up to STRIP narrowed rows times one panel.
typedef struct {
    const char *x, *panel;
    float *out;
    int64_t x_stride, out_stride, words;
    uint64_t outs; // a bit for each output that exists
    const char *ahead;
    int64_t step; // the bytes to fetch from ahead with each word
} strip;

// `rows` and `format` are constants at each call, so that the sums stay in registers.
AVX512 static inline __attribute__((always_inline)) void multiply_strip(const strip s, const int rows, const tipster_format format) {
    __m512 sums[STRIP][VECTORS] = {0};
    const char *ahead = s.ahead;
    for (int64_t i = 0; i < s.words; i++, ahead += s.step) {
        __builtin_prefetch(ahead, 0, 2);
        for (int line = 1; s.step > LINE && line < VECTORS; line++) __builtin_prefetch(ahead + line * LINE, 0, 2);
        __m512 w[VECTORS];
        for (int j = 0; j < VECTORS; j++) w[j] = _mm512_loadu_ps(s.panel + i * WORD_BYTES + j * LINE);
#pragma GCC unroll 6
        for (int r = 0; r < rows; r++) {
            const __m512i x = _mm512_set1_epi32(((const int32_t *)(s.x + r * s.x_stride))[i]);
#pragma GCC unroll 4
            for (int j = 0; j < VECTORS; j++) { // as intrinsics, gcc copies each sum to another register and back
                if (format == TIPSTER_INT8) __asm__("vpdpbusd %2, %1, %0" : "+v"(sums[r][j]) : "v"(x), "v"(w[j]));
                else __asm__("vdpbf16ps %2, %1, %0" : "+v"(sums[r][j]) : "v"(x), "v"(w[j]));
            }
        }
    }
    const float *scales = (const float *)(s.panel + s.words * WORD_BYTES), *offsets = scales + TIPSTER_PANEL;
#pragma GCC unroll 6
    for (int r = 0; r < rows; r++) {
#pragma GCC unroll 4
        for (int j = 0; j < VECTORS; j++) {
            __m512 y = sums[r][j];
            if (format == TIPSTER_INT8) {
                y = _mm512_cvtepi32_ps(_mm512_sub_epi32((__m512i)y, _mm512_loadu_si512(offsets + 16 * j)));
                y = y * _mm512_loadu_ps(scales + 16 * j) * ((const float *)(s.x + r * s.x_stride))[s.words];
            }
            _mm512_mask_storeu_ps(s.out + r * s.out_stride + 16 * j, s.outs >> 16 * j, y);
        }
    }
}

// Computes the rows from row to end of one panel's share, and meanwhile fetches the panel `next`.
AVX512 static void multiply_panel(struct ggml_tensor *dst, tipster_format format, int64_t index, int64_t next, int64_t row, int64_t end) {
    const struct ggml_tensor *x = dst->src[1];
    const int64_t outs = least(dst->ne[0] - index * TIPSTER_PANEL, TIPSTER_PANEL), strips = (end - row + STRIP - 1) / STRIP;
    strip s = {
        .panel = row_at(dst->src[0], index), .x_stride = x->nb[1], .out_stride = dst->ne[0],
        .words = (x->ne[0] - TIPSTER_ROW_TAIL) / 4, .outs = ~0ull >> (64 - outs),
        .ahead = row_at(dst->src[0], next), .step = (WORD_BYTES + strips - 1) / strips,
    };
    for (; row < end; row += STRIP, s.ahead += s.step * s.words) {
        s.x = row_at(x, row), s.out = (float *)row_at(dst, row) + index * TIPSTER_PANEL;
#define CASE(n) \
    case n: format == TIPSTER_INT8 ? multiply_strip(s, n, TIPSTER_INT8) : multiply_strip(s, n, TIPSTER_BF16); break;
        switch (least(end - row, STRIP)) { CASE(1) CASE(2) CASE(3) CASE(4) CASE(5) CASE(6) }
    }
}

// Threads divide the rows as far as that leaves them many, so that activations stay with one core. They also divide the panels.
OPERATION(tipster_product) {
    const tipster_format format = settings_of(userdata).whole;
    const bool library = format == TIPSTER_F32 || (dnnl_get_effective_cpu_isa() & dnnl_cpu_isa_avx512_core_amx) == dnnl_cpu_isa_avx512_core_amx;
    const int64_t rows = dst->ne[1], panels = dst->src[0]->ne[1], bands = least((rows + BAND - 1) / BAND, runs_of(nth));
    FOR_CLAIMED(item, bands * panels) {
        const int64_t row = share(rows, item / panels, bands), end = share(rows, item / panels + 1, bands);
        if (library) {
            tipster_library_panel(dst, format, item % panels, row, end);
        } else {
            multiply_panel(dst, format, item % panels, (item + nth / runs_of(nth)) % panels, row, end);
        }
    }
}
