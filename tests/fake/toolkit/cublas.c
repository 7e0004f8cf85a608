/* cuBLASLt's f32 matmul with two choices, which run as the kernels cublas_matmul_first and cublas_matmul_second. */
#include <stdlib.h>

#include "tests/fake/driver/fake.h"

enum { ALLOCATION_FAILED = 3, EXECUTION_FAILED = 13 };

typedef struct layout {
    uint64_t rows, columns;
} layout;

typedef struct heuristic {
    uint64_t algorithm[8];
    size_t workspace_bytes;
    int state;
    float waves;
    int reserved[4];
} heuristic;

static int hand_out(void **handle) {
    static char stateless;
    *handle = &stateless;
    return 0;
}

int cublasLtCreate(void **handle) { return hand_out(handle); }

int cublasLtMatmulPreferenceCreate(void **preference) { return hand_out(preference); }

int cublasLtMatmulDescCreate(void **operation, int compute_type, int scale_type) {
    (void)compute_type, (void)scale_type;
    return hand_out(operation);
}

/* Transposes and batches are beyond it. */
int cublasLtMatmulDescSetAttribute(void *operation, int attribute, const int *value, size_t size) {
    (void)operation, (void)attribute, (void)size;
    return *value != 0;
}

int cublasLtMatrixLayoutSetAttribute(layout *changed, int attribute, const void *value, size_t size) {
    (void)changed, (void)attribute, (void)value, (void)size;
    return 1;
}

int cublasLtMatmulDescDestroy(void *operation) { return operation == NULL; }

int cublasLtMatmulPreferenceSetAttribute(void *preference, int attribute, const void *value, size_t size) {
    (void)attribute, (void)value, (void)size;
    return preference == NULL;
}

int cublasLtMatrixLayoutCreate(layout **made, int type, uint64_t rows, uint64_t columns, int64_t pitch) {
    (void)type, (void)pitch;
    *made = malloc(sizeof **made);
    if (*made) **made = (layout){rows, columns};
    return *made ? 0 : ALLOCATION_FAILED;
}

int cublasLtMatrixLayoutDestroy(layout *ended) {
    free(ended);
    return 0;
}

int cublasLtMatmulAlgoGetHeuristic(void *handle, void *operation, void *a, void *b, void *c, void *d, void *preference,
                                   int wanted, heuristic *found, int *count) {
    (void)handle, (void)operation, (void)a, (void)b, (void)c, (void)d, (void)preference;
    for (*count = 0; *count < wanted && *count < 2; ++*count)
        found[*count] = (heuristic){.algorithm = {(uint64_t)*count}};
    return 0;
}

/* Column-major D = A * B is row-major D = B * A. */
int cublasLtMatmul(void *handle, void *operation, const void *alpha, uint64_t a, const layout *a_layout, uint64_t b,
                   const layout *b_layout, const void *beta, uint64_t c, const layout *c_layout, uint64_t d,
                   const layout *d_layout, const uint64_t *algorithm, uint64_t workspace, size_t workspace_bytes,
                   void *stream) {
    (void)handle, (void)operation, (void)alpha, (void)b_layout, (void)beta, (void)c, (void)c_layout, (void)workspace,
        (void)workspace_bytes;
    const uint64_t params[] = {d_layout->columns, d_layout->rows, a_layout->columns, [10] = b, a, d};
    return fake_launch(*algorithm ? "cublas_matmul_second" : "cublas_matmul_first", params, 13, stream)
               ? EXECUTION_FAILED
               : 0;
}
