// Step 5. Tensor cores through mma.sync, on every GPU from sm_75. This is the path that Orin runs.
//
// Tiling: a block computes BM x BN and a warp WM x WN; see common/tile/mma_loop.cuh.
// Limits: with ALIGNED, rows of all three matrices start on 16 bytes. Otherwise operands are copied an element at a
// time, unless REPACK has aligned them.
#include "common/tile/loaders.cuh"
#include "common/tile/mma_loop.cuh"
#include "repack.cuh"
#include "split_k.cuh"

using Tile = MmaTile<In, BM, BN, WM, WN, BK, SLICES, STAGES, A_ALONG_K, B_ALONG_K>;
template <class Shared> using Loader = Dense<Shared, THREADS, ALIGNED || REPACK>;
static_assert(Tile::threads == THREADS && Tile::shared_bytes == SHARED, "mma.yaml agrees");

// The general kernel takes any K, and the aligned ones spare the second register.
#if ALIGNED
using Depth = int;
#else
using Depth = i64;
#endif

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT) matmul_mma(PROBLEM_PARAMETERS, SPLIT_PARAMETERS) {
    extern __shared__ __align__(128) Sum shared[];
    const Problem p = GIVEN_PROBLEM;
    // These start to translate the operands' addresses while the tile is worked out. From every warp, they would queue.
    if (threadIdx.x == 0 && K > 0) prefetch_to_l2(A), prefetch_to_l2(B);
    auto a_from = [&](const Share &share, i64 k) {
        return Loader<Tile::A>(A + share.matrix * stride_a, lda, share.row, M, k);
    };
    auto b_from = [&](const Share &share, i64 k) {
        return Loader<Tile::B>(B + share.matrix * stride_b, ldb, share.column, N, k);
    };
    auto prefetch = [&](const Share &share) {
        int depth = int(smaller<i64>(share.depth, Tile::step));
        a_from(share, share.first_k).prefetch(depth);
        b_from(share, share.first_k).prefetch(depth);
    };
    auto multiply = [&](const Share &share, auto complete) {
        Tile::Sums sums = {};
#if MATH_SPLIT
        sum_in_runs(Depth(cdiv<u64>(share.depth, 16) * 16), run_of_terms(M * N), sums, [&](Depth first, int depth) {
            if (first > 0) __syncthreads();
#pragma unroll
            for (f32 &sum : sums) sum = 0;
            i64 k = share.first_k + first;
            mma_loop<Tile, HalvedFragments<Tile>>(a_from(share, k), b_from(share, k), depth, shared_address(shared),
                                                  sums);
        });
#pragma unroll
        for (int i = 0; i < Tile::down; i++)
            unscale<WN>(&sums[i * WN / 2], row_exponents(p, share.matrix), share.row + Tile::row() + 16 * i,
                        column_exponents(p, share.matrix), share.column + Tile::column());
#else
        mma_loop<Tile>(a_from(share, share.first_k), b_from(share, share.first_k), Depth(share.depth),
                       shared_address(shared), sums);
#endif
        if (add_slices<Tile>(shared, sums) && complete(sums))
            store_warp_tile<Tile, ALIGNED>(output_of(p, share, partials), share.row, share.column, sums);
    };
    for_each_share<BM, BN, Tile::step>(p, span, shares, partials, flags, multiply, prefetch);
}
