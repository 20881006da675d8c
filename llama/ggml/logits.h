// Operations on rows of logits.
#pragma once

#include "simd.h"

KERNEL OPERATION(top_k) {
    const int64_t n = dst->src[0]->ne[0], k = dst->ne[0];
    FOR_MY_ROWS(row) {
        const float *x = row_at(dst->src[0], row);
        int32_t *ids = row_at(dst, row);
        float best[TIPSTER_MAX_TOP_K];
        for (int i = 0; i < k; i++) best[i] = -INFINITY, ids[i] = i;
        for (int64_t i = 0; i < n; i += LANES) {
            for (unsigned above = lanes_above(load(x, i, n, -INFINITY), best[k - 1]); above; above &= above - 1) {
                const int32_t id = i + __builtin_ctz(above);
                if (x[id] <= best[k - 1]) continue;
                int at = k - 1;
                for (; at > 0 && best[at - 1] < x[id]; at--) best[at] = best[at - 1], ids[at] = ids[at - 1];
                best[at] = x[id], ids[at] = id;
            }
        }
    }
}

INLINE float row_log_sum_exp(const float *x, int64_t n, float scale) {
    const float max = row_max(x, n);
    return max * scale + logf(exponentiate(x, NULL, n, max, scale));
}

KERNEL OPERATION(log_sum_exp) {
    FOR_MY_ROWS(row) *(float *)row_at(dst, row) = row_log_sum_exp(row_at(dst->src[0], row), dst->src[0]->ne[0], 1);
}

typedef struct {
    float logprob, entropy, kl;
} terms;

typedef struct {
    terms terms;
    float log_total, reference_log_total;
} policy_row;

KERNEL OPERATION(policy) {
    const int64_t n = dst->src[0]->ne[0];
    const float scale = settings_of(userdata).real;
    FOR_MY_ROWS(row) {
        const float *z = row_at(dst->src[0], row), *reference = row_at(dst->src[1], row);
        const int32_t target = *(int32_t *)row_at(dst->src[2], row);
        const float total = row_log_sum_exp(z, n, scale), reference_total = row_log_sum_exp(reference, n, scale);
        vec entropy = {0}, kl = {0};
        for (int64_t i = 0; i < n; i += LANES) {
            vec logp = load(z, i, n, MASKED) * scale - total, p = exponential(logp);
            entropy -= p * logp;
            kl += p * (logp - (load(reference, i, n, MASKED) * scale - reference_total));
        }
        *(policy_row *)row_at(dst, row) =
            (policy_row){{z[target] * scale - total, sum_lanes(entropy), sum_lanes(kl)}, total, reference_total};
    }
}

KERNEL OPERATION(policy_back) {
    const int64_t n = dst->ne[0];
    const float scale = settings_of(userdata).real;
    FOR_MY_ROWS(row) {
        const float *z = row_at(dst->src[0], row), *reference = row_at(dst->src[1], row);
        const int32_t target = *(int32_t *)row_at(dst->src[2], row);
        const policy_row s = *(policy_row *)row_at(dst->src[3], row);
        const terms w = *(terms *)row_at(dst->src[4], row);
        float *dz = row_at(dst, row);
        for (int64_t i = 0; i < n; i += LANES) {
            vec logp = load(z, i, n, 0) * scale - s.log_total, logq = load(reference, i, n, 0) * scale - s.reference_log_total;
            vec factor = w.kl * (logp - logq - s.terms.kl) - w.entropy * (logp + s.terms.entropy) - w.logprob;
            put(dz, i, n, exponential(logp) * factor * scale);
        }
        dz[target] += w.logprob * scale;
    }
}
