// Step 4. Several blocks share a tile of C, each taking a range of K, so that few tiles still fill the GPU, and a last
// wave need not leave SMs idle.
//
// Tiling: as in tiled.cu, for each of the block's shares (split_k.cuh).
// Limit: every range but one costs a write and a read of its partial sums.
#include "register_tile.cuh"
#include "split_k.cuh"

template <bool in_runs> INLINE void multiply(const Problem &p, SPLIT_PARAMETERS) {
    for_each_share<BM, BN, STEP>(p, span, shares, partials, flags, [&](const Share &share, auto complete) {
        multiply_tile<in_runs>(p, share, output_of(p, share, partials), complete);
    });
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT) matmul_partial(PROBLEM_PARAMETERS, SPLIT_PARAMETERS) {
    multiply<false>(GIVEN_PROBLEM, span, shares, partials, flags);
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT)
    matmul_partial_in_runs(PROBLEM_PARAMETERS, SPLIT_PARAMETERS) {
#if MATH_SPLIT
    multiply<true>(GIVEN_PROBLEM, span, shares, partials, flags);
#endif
}
