// Step 6. Hopper's tensor cores at their full rate: wgmma, fed by the copy engine. Both `wgmma` and `wgmma_fit` run
// this.
//
// Tiling: a persistent block computes one BM x BN after the other; see common/tile/wgmma_loop.cuh. A cluster of
// CLUSTER_M x CLUSTER_N blocks takes neighbouring tiles and fetches their common operands once.
// Limits: sm_90 only. Operands start their rows on 16 bytes, or are repacked. tf32 and i8 must lie along K in shared
// memory; so for tf32 with B across K, the tile is SWAPPED, and B goes through registers.
#include "common/tile/wgmma_epilogue.cuh"
#include "split_k.cuh"
#include "wgmma_tile.cuh"

#if CLUSTER_M * CLUSTER_N > 1
#define IN_CLUSTERS __cluster_dims__(Tile::cluster, 1, 1)
#else
#define IN_CLUSTERS
#endif

extern "C" __global__ void IN_CLUSTERS __launch_bounds__(THREADS, RESIDENT)
    matmul_wgmma(PROBLEM_PARAMETERS, SPLIT_PARAMETERS, OPERAND_MAPS, MAP_PARAMETER c_map) {
    extern __shared__ __align__(1024) u8 shared[];
    const Problem p = GIVEN_PROBLEM;
    const Block block(shared);
    const Operands operands{p, a_map, a_edge_map, b_map};
    operands.prefetch_maps(block);
    block.start();
    if (SLOTS && ALIGNED && block.is_initialiser()) prefetch_map(c_map);

    u32 worker = blockIdx.x / Tile::cluster, workers = gridDim.x / Tile::cluster;
#if STREAM_K
    StreamK<BM * CLUSTER_M, BN * CLUSTER_N, Tile::step, BATCHED> schedule{extents_of(p), shares, worker, workers};
#else
    Waves<BM * CLUSTER_M, BN * CLUSTER_N, BATCHED, SPLIT> schedule{extents_of(p), span, shares, worker, workers};
#endif
    WgmmaEpilogue<Tile, SLOTS, ALIGNED> epilogue(c_map, block.shared, block.warp);
    operands.multiply(block, schedule, [&](const auto &share, Tile::Sums &sums) {
#if STREAM_K
        Handover<Sum> handover{partials, flags, blockIdx.x * block.consumer_warps + block.warp,
                               Tile::cluster * block.consumer_warps};
        if (!handover.complete(share, flattened(sums))) return;
#endif
        epilogue.write(output_of(p, share, partials), share, sums);
    });
    epilogue.flush();
}
