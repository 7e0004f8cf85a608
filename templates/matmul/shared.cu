// Step 2. A block stages square tiles of A and B in shared memory, so each is read from global memory once a block.
//
// Tiling: TILE x TILE threads, one element of C each. Elements past an edge are staged as zeros.
// Limit: still two loads for each multiply-add, now from shared memory.
#include "problem.cuh"

extern "C" __global__ void __launch_bounds__(TILE *TILE) matmul_shared(PROBLEM_PARAMETERS) {
    __shared__ Sum a[TILE][TILE], b[TILE][TILE];
    const Problem p = GIVEN_PROBLEM;
    Share share = share_of<TILE, TILE, BATCHED, false>(extents_of(p), blockIdx.x);
    int y = threadIdx.y, x = threadIdx.x;
    i64 row = share.row + y, column = share.column + x;
    Sum sum[1] = {};
    sum_along_k<MAY_NEED_RUNS, TILE, 1>(p, K, sum, [&](i64 start, i64 depth) {
        for (i64 first = start; first < start + depth; first += TILE) {
            a[y][x] = row < M && first + x < K ? widen(*a_at(p, share.matrix, row, first + x)) : 0;
            b[y][x] = first + y < K && column < N ? widen(*b_at(p, share.matrix, first + y, column)) : 0;
            __syncthreads();
#pragma unroll
            for (int k = 0; k < TILE; k++) *sum += a[y][k] * b[k][x];
            __syncthreads();
        }
    });
    if (row < M && column < N) MatrixOfC{p, share.matrix}.store(row, column, *sum);
}
