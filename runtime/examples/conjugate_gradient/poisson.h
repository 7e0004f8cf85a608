/* The five-point Laplacian on a grid of side x side unknowns, with zeros around it. */
#ifndef POISSON_H
#define POISSON_H

#include <stdint.h>
#include <stdlib.h>

#include <cuda_runtime_api.h>

static inline float poisson_entry(int64_t side, int64_t row, int64_t column) {
    long long distance = llabs(row / side - column / side) + llabs(row % side - column % side);
    return distance == 0 ? 4.0f : distance == 1 ? -1.0f : 0.0f;
}

/* Element i of the matrix times x, without the matrix. */
static inline double poisson_apply(int64_t side, const float *x, int64_t i) {
    double sum = 4.0 * x[i];
    if (i % side > 0) sum -= x[i - 1];
    if (i % side < side - 1) sum -= x[i + 1];
    if (i / side > 0) sum -= x[i - side];
    if (i / side < side - 1) sum -= x[i + side];
    return sum;
}

/* Makes up a solution, smooth with some noise so that it has every frequency, and the right-hand side that it gives. */
static inline void poisson_problem(int64_t side, float *solution, float *b) {
    uint32_t random = 1;
    for (int64_t i = 0; i < side * side; i++) {
        int64_t row = i / side, column = i % side;
        float u = (float)(row + 1) / (float)(side + 1), v = (float)(column + 1) / (float)(side + 1);
        random = random * 1664525u + 1013904223u;
        solution[i] = 16 * u * (1 - u) * v * (1 - v) + 0.1f * (float)(random >> 8) / (1 << 24);
    }
    for (int64_t i = 0; i < side * side; i++) b[i] = (float)poisson_apply(side, solution, i);
}

/* Writes the dense matrix to device memory. Only each row's band crosses the bus, so the host never holds it whole. */
static inline cudaError_t poisson_upload(int64_t side, float *matrix) {
    int64_t n = side * side;
    float *band = (float *)malloc((size_t)(2 * side + 1) * sizeof(float));
    cudaError_t status = band ? cudaMemset(matrix, 0, (size_t)(n * n) * sizeof(float)) : cudaErrorMemoryAllocation;
    for (int64_t row = 0; row < n && status == cudaSuccess; row++) {
        int64_t first = row < side ? 0 : row - side, end = row + side < n ? row + side + 1 : n;
        for (int64_t column = first; column < end; column++) band[column - first] = poisson_entry(side, row, column);
        status =
            cudaMemcpy(matrix + row * n + first, band, (size_t)(end - first) * sizeof(float), cudaMemcpyHostToDevice);
    }
    free(band);
    return status;
}

#endif
