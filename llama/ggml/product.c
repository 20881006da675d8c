// Products with frozen weights. With AVX-512, int8 and bf16 take the kernel here, which fetches the
// next panel while it works and scales its sums in registers. F32, and any CPU with AMX, take oneDNN's.
#include <immintrin.h>
#include <stdatomic.h>

#include "kernels.h"

bool tipster_has_amx;

static _Atomic tipster_failure failure;

void tipster_fail(tipster_failure cause) { failure = cause; }

tipster_failure tipster_take_failure(void) { return atomic_exchange(&failure, TIPSTER_FINE); }

enum { STRIP = 6, BAND = 60, VECTORS = TIPSTER_PANEL / 16, LINE = 64 };

// Up to STRIP narrowed rows times one panel.
typedef struct {
    const float *x; // its words
    const __m512_u *w;
    float *out;
    int64_t x_stride, out_stride, words;
    uint64_t outs; // a bit for each output that exists
    const char *ahead;
    int64_t step; // the bytes to fetch from ahead with each word
} strip;

#define EACH_SUM _Pragma("GCC unroll 6") for (int r = 0; r < rows; r++) _Pragma("GCC unroll 4") for (int j = 0; j < VECTORS; j++)

// `rows` and `format` are constants at each call, so that the sums stay in registers.
AVX512 static inline __attribute__((always_inline)) void multiply_strip(strip s, const int rows, const tipster_format format) {
    const int64_t block = block_words(format, s.words);
    for (int64_t left = s.words; left > 0; left -= block, s.x += TIPSTER_BLOCK_TAIL, s.w += TIPSTER_BLOCK_TAIL * VECTORS) {
        const __m512_u *tail = s.w + least(left, block) * VECTORS;
        __m512 sums[STRIP][VECTORS];
        if (left == s.words) EACH_SUM __builtin_prefetch(s.out + r * s.out_stride + 16 * j, 1);
        EACH_SUM sums[r][j] = format == TIPSTER_INT8 ? tail[VECTORS + j] : _mm512_setzero_ps();
        for (; s.w < tail; s.w += VECTORS, s.x++, s.ahead += s.step) {
            __builtin_prefetch(s.ahead, 0, 2);
            for (int line = 1; s.step > LINE && line < VECTORS; line++) __builtin_prefetch(s.ahead + line * LINE, 0, 2);
            EACH_SUM { // as intrinsics, gcc copies each sum to another register and back
                const __m512 x = _mm512_set1_ps(s.x[r * s.x_stride]);
                if (format == TIPSTER_INT8) __asm__("vpdpbusd %2, %1, %0" : "+v"(sums[r][j]) : "v"(x), "v"(s.w[j]));
                else __asm__("vdpbf16ps %2, %1, %0" : "+v"(sums[r][j]) : "v"(x), "v"(s.w[j]));
            }
        }
        const uint64_t begun = left < s.words ? s.outs : 0;
        EACH_SUM {
            float *out = s.out + r * s.out_stride + 16 * j;
            if (format == TIPSTER_INT8) {
                sums[r][j] = _mm512_cvtepi32_ps((__m512i)sums[r][j]) * tail[j] * s.x[r * s.x_stride] + _mm512_maskz_loadu_ps(begun >> 16 * j, out);
            }
            _mm512_mask_storeu_ps(out, s.outs >> 16 * j, sums[r][j]);
        }
    }
}

// Computes the rows from row to end of one panel's share, and meanwhile fetches the panel `next`.
AVX512 static void multiply_panel(struct ggml_tensor *dst, tipster_format format, int64_t words, int64_t index, int64_t next, int64_t row, int64_t end) {
    const struct ggml_tensor *x = dst->src[1];
    const int64_t outs = least(dst->ne[0] - index * TIPSTER_PANEL, TIPSTER_PANEL), strips = (end - row + STRIP - 1) / STRIP;
    strip s = {
        .w = row_at(dst->src[0], index), .x_stride = x->nb[1] / 4, .out_stride = dst->ne[0],
        .words = words, .outs = ~0ull >> (64 - outs),
        .ahead = row_at(dst->src[0], next), .step = dst->src[0]->nb[1] / words / strips + (strips > 1),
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
    const bool library = format == TIPSTER_F32 || tipster_has_amx;
    const int64_t rows = dst->ne[1], panels = dst->src[0]->ne[1], bands = least((rows + BAND - 1) / BAND, runs_of(nth));
    FOR_CLAIMED(item, bands * panels) {
        const int64_t row = share(rows, item / panels, bands), end = share(rows, item / panels + 1, bands);
        if (library) {
            tipster_library_panel(dst, format, item % panels, row, end);
        } else {
            multiply_panel(dst, format, settings_of(userdata).real, item % panels, (item + nth / runs_of(nth)) % panels, row, end);
        }
    }
}
