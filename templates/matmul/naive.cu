// Step 1. A thread computes one element of C straight from global memory.
//
// Tiling: a block is ROWS x 32 elements, and a warp lies along a row, so its writes of C coalesce.
// Limit: two loads for each multiply-add.
#include "problem.cuh"

extern "C" __global__ void matmul_naive(PROBLEM_PARAMETERS) {
    const Problem p = GIVEN_PROBLEM;
    // Beside the quick division, ptxas splits the loop's loads in two rounds, which would flatter every speed-up.
    Share share = share_of<ROWS, 32, BATCHED, false, false>(extents_of(p), blockIdx.x);
    i64 row = share.row + threadIdx.y, column = share.column + threadIdx.x;
    if (row >= M || column >= N) return;
    Sum sum[1] = {};
    sum_along_k<MAY_NEED_RUNS, 1, 1>(p, K, sum, [&](i64 first, i64 depth) {
        for (i64 k = first; k < first + depth; k++)
            *sum += widen(*a_at(p, share.matrix, row, k)) * widen(*b_at(p, share.matrix, k, column));
    });
    MatrixOfC{p, share.matrix}.store(row, column, *sum);
}
