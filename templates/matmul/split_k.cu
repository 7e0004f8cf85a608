// Step 4. Several blocks share a tile of C, each taking a range of K, so that few tiles still fill the GPU.
//
// Tiling: as in tiled.cu, with the grid's y counting ranges of `span`.
// Layout: the partial sums go to scratch memory as [range][M][N]. A second kernel adds them in a fixed order, so the
// result is the same on every run.
// Limit: the partial sums cost a write and a read of C for each range, and a second launch.
#include "common/tile_order.cuh"
#include "register_tile.cuh"

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT)
    matmul_partial(i64 M, i64 N, i64 K, i64 span, const f32 *__restrict__ A, const f32 *__restrict__ B,
                   f32 *__restrict__ partials) {
    TileOrigin origin = tile_origin<BM, BN, 8>(blockIdx.x, M, N);
    i64 first = blockIdx.y * span;
    multiply_tile({A + origin.row * K + first, B + first * N + origin.column,
                   partials + (blockIdx.y * M + origin.row) * N + origin.column, K, N,
                   int(smaller<i64>(BM, M - origin.row)), int(smaller<i64>(BN, N - origin.column)),
                   smaller(span, K - first)});
}

extern "C" __global__ void matmul_sum(i64 elements, int ranges, const f32 *__restrict__ partials, f32 *__restrict__ C) {
    i64 index = (i64(blockIdx.x) * blockDim.x + threadIdx.x) * VEC;
    if (index >= elements) return;
    Pack<f32, VEC> sum = {};
#pragma unroll 8
    for (int range = 0; range < ranges; range++) {
        Pack<f32, VEC> part = load_pack<VEC>(partials + range * elements + index);
        for (int i = 0; i < VEC; i++) sum.at[i] += part.at[i];
    }
    store_pack(C + index, sum);
}
