// Step 3. Register and warp tiles, 16-byte loads and a pipeline of asynchronous copies: see register_tile.cuh.
//
// Tiling: a block computes BM x BN elements of C over all of K.
// Limit: a problem with fewer tiles than SMs leaves some idle.
#include "common/tile_order.cuh"
#include "register_tile.cuh"

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT)
    matmul_tiled(i64 M, i64 N, i64 K, const f32 *__restrict__ A, const f32 *__restrict__ B, f32 *__restrict__ C) {
    TileOrigin origin = tile_origin<BM, BN, 8>(blockIdx.x, M, N);
    multiply_tile({A + origin.row * K, B + origin.column, C + origin.row * N + origin.column, K, N,
                   int(smaller<i64>(BM, M - origin.row)), int(smaller<i64>(BN, N - origin.column)), K});
}
