// Step 1. A thread computes one element of C straight from global memory.
//
// Tiling: a block is ROWS x 32 elements, and a warp lies along a row, so its reads of B and writes of C coalesce.
// Limit: two loads for each multiply-add.
#include "common/tile_order.cuh"

extern "C" __global__ void matmul_naive(i64 M, i64 N, i64 K, const f32 *__restrict__ A, const f32 *__restrict__ B,
                                        f32 *__restrict__ C) {
    TileOrigin origin = tile_origin<ROWS, 32, 1>(blockIdx.x, M, N);
    i64 row = origin.row + threadIdx.y, column = origin.column + threadIdx.x;
    if (row >= M || column >= N) return;
    f32 sum = 0;
    for (i64 k = 0; k < K; k++) sum += A[row * K + k] * B[k * N + column];
    C[row * N + column] = sum;
}
