// Wide accesses, and all of a thread's loads before its first store, to keep many bytes in flight.
//
// Tiling: a tile is ITEMS rows of THREADS vectors of VEC elements, and a thread takes one vector of each row. With
// BLOCKS = 0 each tile has a block; otherwise BLOCKS blocks for each SM stride over the tiles.
// Layout: every buffer is aligned to its vector, or to 16 bytes. An output may be the same memory as an input.
#ifdef FAST_MATH
#include "fast_math.cuh"
#endif

#include "body.cuh"
#include "common/elements.cuh"

template <int COUNT, int ROWS> INLINE void map_rows(i64 first, int remaining SPEC_PARAMETERS) {
    Elements<COUNT, HINT> rows[ROWS];
#pragma unroll
    for (int row = 0; row < ROWS; row++)
        if (row * THREADS < remaining) rows[row].load(first + row * THREADS * COUNT SPEC_FORWARDED);
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        if (row * THREADS >= remaining) break;
#pragma unroll
        for (int i = 0; i < COUNT; i++) rows[row].template apply<NoResult>(i SPEC_FORWARDED);
        rows[row].store(first + row * THREADS * COUNT SPEC_FORWARDED);
    }
}

extern "C" __global__ void __launch_bounds__(THREADS) map_vector(i64 n SPEC_PARAMETERS) {
    constexpr int TILE = THREADS * ITEMS;
    i64 vectors = u64(n) / VEC;
    for (i64 own = i64(blockIdx.x) * TILE + threadIdx.x; own < vectors; own += i64(gridDim.x) * TILE) {
        map_rows<VEC, ITEMS>(own * VEC, int(smaller<i64>(vectors - own, TILE)) SPEC_FORWARDED);
        if constexpr (BLOCKS == 0) break;
    }
    i64 leftover = vectors * VEC + threadIdx.x;
    if (VEC > 1 && blockIdx.x == 0 && leftover < n) map_rows<1, 1>(leftover, 1 SPEC_FORWARDED);
}
