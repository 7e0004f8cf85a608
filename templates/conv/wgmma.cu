// Step 4. Hopper's tensor cores through wgmma, with the copy engine gathering the windows in its im2col mode.
//
// Tiling: a persistent block computes one BM x BN after the other. Two blocks of a cluster take neighbouring tiles, and
// fetch their common operand once.
// Limits: sm_90 only, and no groups. A pixel's channels are a multiple of 16 bytes.
#include "common/tile/wgmma_epilogue.cuh"
#include "conv/wgmma_tile.cuh"

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT)
    conv_wgmma(CONV_PARAMETERS, u32 tiles, MAP_PARAMETER x_map, MAP_PARAMETER w_map,
               MAP_PARAMETER y_map PREFETCH_PARAMETERS) {
    extern __shared__ __align__(1024) u8 shared[];
    const Problem p = GIVEN_PROBLEM;
    const Block block(shared);
    prefetch_maps(block, x_map, w_map);
    block.start();
    if (SLOTS && ALIGNED && block.is_initialiser()) prefetch_map(y_map);

    u32 worker = blockIdx.x / Tile::cluster, workers = gridDim.x / Tile::cluster;
    Waves<BM * CLUSTER_M, BN * CLUSTER_N, false, false> schedule{extents_of(p), 0, tiles, worker, workers};
    WgmmaEpilogue<Tile, SLOTS, ALIGNED> epilogue(y_map, block.shared, block.warp);
    convolve(p, block, schedule, GIVEN_PREFETCHER(128 * CONSUMERS), x_map, w_map,
             [&](const Share &share, Tile::Sums &sums) {
                 const Share tile = {0, u32(share.row), u32(share.column)};
                 store_tile<BM, BN>(Pixels{p}, tile.row, tile.column,
                                    [&](const auto &output) { epilogue.write(output, tile, sums); });
             });
    epilogue.flush();
}
