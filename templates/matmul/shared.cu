// Step 2. A block stages square tiles of A and B in shared memory, so each is read from global memory once a block.
//
// Tiling: TILE x TILE threads, one element of C each. Elements past an edge are staged as zeros.
// Limit: still two loads for each multiply-add, now from shared memory.
#include "common/tile_order.cuh"

extern "C" __global__ void __launch_bounds__(TILE *TILE)
    matmul_shared(i64 M, i64 N, i64 K, const f32 *__restrict__ A, const f32 *__restrict__ B, f32 *__restrict__ C) {
    __shared__ f32 a[TILE][TILE], b[TILE][TILE];
    TileOrigin origin = tile_origin<TILE, TILE, 8>(blockIdx.x, M, N);
    int y = threadIdx.y, x = threadIdx.x;
    i64 row = origin.row + y, column = origin.column + x;
    f32 sum = 0;
    for (i64 first = 0; first < K; first += TILE) {
        a[y][x] = row < M && first + x < K ? A[row * K + first + x] : 0;
        b[y][x] = first + y < K && column < N ? B[(first + y) * N + column] : 0;
        __syncthreads();
#pragma unroll
        for (int k = 0; k < TILE; k++) sum += a[y][k] * b[k][x];
        __syncthreads();
    }
    if (row < M && column < N) C[row * N + column] = sum;
}
