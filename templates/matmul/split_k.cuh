// What the kernels of a strategy that uses parts/split_k.yaml have in common. With SPLIT, each block takes a range of
// K, and a second launch adds up the ranges. With STREAM_K, the blocks divide the steps of all tiles among them.
#pragma once
#include "common/tile/split_k.cuh"
#include "common/tile/stream_k.cuh"
#include "problem.cuh"

#define SPLIT_PARAMETERS i64 span, u32 shares, Sum *partials, u64 *flags

// Where a share's sums go.
INLINE auto output_of(const Problem &p, const Share &share, Sum *partials) {
#if SPLIT
    return PartialSums<Sum>{partials, extents_of(p), share};
#else
    return MatrixOfC{p, share.matrix};
#endif
}

struct NoPrefetch {
    INLINE void operator()(const Share &) const {}
};

// For blocks in which every warp holds sums. Calls `multiply(share, complete)` for each share of this block. That must
// pass a warp's sums to `complete`, and store them if it returns true. A block that has a single share calls
// `prefetch(share)` before it waits for the previous launch.
template <int height, int width, int step, class Multiply, class Prefetch = NoPrefetch>
INLINE void for_each_share(const Problem &p, SPLIT_PARAMETERS, Multiply multiply, Prefetch prefetch = {}) {
#if STREAM_K
    u32 warps = blockDim.x / 32;
    Handover<Sum> handover{partials, flags, blockIdx.x * warps + threadIdx.x / 32, warps};
    start_after_previous_launch();
    StreamK<height, width, step, BATCHED>{extents_of(p), shares, blockIdx.x, gridDim.x}.for_each(
        [&](const StreamedShare &share) {
            multiply(share, [&](auto &sums) { return handover.complete(share, sums); });
            __syncthreads();
        });
#else
    Share share = share_of<height, width, BATCHED, SPLIT>(extents_of(p), blockIdx.x, span);
    prefetch(share);
    start_after_previous_launch();
    multiply(share, [](auto &) { return true; });
#endif
}

// Left to itself, the compiler keeps to 32 registers, and so to half of the loads in flight.
extern "C" __global__ void __launch_bounds__(128, 4) matmul_sum(PROBLEM_PARAMETERS, int ranges, const Sum *partials) {
#if SPLIT
    const Problem p = GIVEN_PROBLEM;
    sum_ranges<RUN, BATCHED>(extents_of(p), ranges, partials, [&](i64 matrix) { return MatrixOfC{p, matrix}; });
#endif
}
