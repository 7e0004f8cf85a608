// Step 4. Several blocks share a tile of C, each taking a range of K, so that few tiles still fill the GPU.
//
// Tiling: as in tiled.cu, for each range of `span`.
// Limit: the partial sums cost a write and a read of C for each range, and a second launch (sum_ranges.cuh).
#include "register_tile.cuh"
#include "sum_ranges.cuh"

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT)
    matmul_partial(PROBLEM_PARAMETERS, i64 span, Sum *partials) {
    const Problem p = GIVEN_PROBLEM;
    allow_next_launch();
    multiply_tile({p, share_of<BM, BN, true>(p, blockIdx.x, span), partials});
}
