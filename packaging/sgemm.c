// ggml's BLAS backend calls this one function. MKL would bring 300 MB to a tarball for it, and oneDNN is there already.
#include <dnnl.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROW_MAJOR = 101, NO_TRANSPOSE = 111 }; // CBLAS's values

void cblas_sgemm(int order, int transpose_a, int transpose_b, int m, int n, int k, float alpha, const float *a, int lda,
	const float *b, int ldb, float beta, float *c, int ldc) {
	char form_a = transpose_a == NO_TRANSPOSE ? 'N' : 'T', form_b = transpose_b == NO_TRANSPOSE ? 'N' : 'T';
	if (order != ROW_MAJOR || dnnl_sgemm(form_a, form_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) != dnnl_success) {
		// CBLAS has no way to report it, and going on would give wrong results.
		fprintf(stderr, "tipster: oneDNN cannot multiply %d x %d by %d x %d; memory may have run out\n", m, k, k, n);
		_Exit(1);
	}
}
