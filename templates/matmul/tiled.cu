// Step 3. Register and warp tiles, 16-byte loads and a pipeline of asynchronous copies: see register_tile.cuh.
//
// Tiling: a block computes BM x BN elements of C over all of K.
// Limit: a problem with fewer tiles than SMs leaves some idle.
#include "register_tile.cuh"

template <bool in_runs> INLINE void multiply(const Problem &p) {
    Share share = share_of<BM, BN, BATCHED, false>(extents_of(p), blockIdx.x);
    start_after_previous_launch();
    multiply_tile<in_runs>(p, share, MatrixOfC{p, share.matrix}, [](auto &) { return true; });
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT) matmul_tiled(PROBLEM_PARAMETERS) {
    multiply<false>(GIVEN_PROBLEM);
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT) matmul_tiled_in_runs(PROBLEM_PARAMETERS) {
#if MATH_SPLIT
    multiply<true>(GIVEN_PROBLEM);
#endif
}
