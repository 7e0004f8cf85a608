// The reference: every sum in f64, rounded once. A thread computes one element, and shares no code with a strategy.
#include "common/base.cuh"

extern "C" __global__ void matmul_reference(i64 M, i64 N, i64 K, const f32 *A, const f32 *B, f32 *C) {
    for (i64 index = i64(blockIdx.x) * blockDim.x + threadIdx.x; index < M * N; index += i64(gridDim.x) * blockDim.x) {
        const f32 *row = A + index / N * K, *column = B + index % N;
        f64 sum = 0;
        for (i64 k = 0; k < K; k++) sum += f64(row[k]) * f64(column[k * N]);
        C[index] = f32(sum);
    }
}
