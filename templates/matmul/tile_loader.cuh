// Stages one step of K of a block's tile in shared memory.
//
// Layout of a stage, in floats: A, then B as [STEP][BN]. With TRANSPOSE, A is [STEP][BM + 4], copied an element at a
// time; without, it is [BM][STEP + 4], copied VEC at a time. The padding keeps copies and reads free of bank conflicts.
// Edges: rows and columns past the matrix repeat its last ones. Their products are never stored, so the main loop
// needs no bounds checks. Only the step that holds the end of K is checked, and padded with zeros.
#pragma once
#include "common/async_copy.cuh"

struct Tile {
    const f32 *a, *b; // at the tile's first row, column and k
    f32 *c;
    i64 a_pitch, pitch; // B and C have the same pitch
    int rows, columns;  // inside the matrix
    i64 depth;          // of K
};

constexpr int STEP = BK * SLICES;
constexpr int A_PITCH = (TRANSPOSE ? BM : STEP) + 4;
constexpr int A_FLOATS = (TRANSPOSE ? STEP : BM) * A_PITCH, STAGE_FLOATS = A_FLOATS + STEP * BN;

class TileLoader {
    // Eight lanes along k read whole 32-byte sectors, and their transposed writes fall in distinct banks.
    static constexpr int A_WIDTH = TRANSPOSE ? 1 : VEC;
    static constexpr int A_LANES = larger(smaller(STEP / A_WIDTH, 8), THREADS / BM);
    static constexpr int A_ROWS = THREADS / A_LANES, A_PASSES = BM / A_ROWS;
    static constexpr int B_LANES = larger(smaller(BN / VEC, 32), THREADS / STEP);
    static constexpr int B_ROWS = THREADS / B_LANES, B_PASSES = BN / VEC / B_LANES;
    static_assert(A_LANES * A_WIDTH <= STEP && B_PASSES >= 1, "every thread copies part of both operands");

    const f32 *a[A_PASSES], *b[B_PASSES];
    i64 pitch;
    u32 a_to, b_to;
    int a_k, b_k;

    // With EDGE, the step starts `offset` along K and has only `depth` of it.
    template <bool EDGE> INLINE void copy_step(int stage_offset, bool wanted, i64 offset, int depth) {
#pragma unroll
        for (int pass = 0; pass < A_PASSES; pass++)
#pragma unroll
            for (int k = 0; k < STEP; k += A_LANES * A_WIDTH) {
                u32 to =
                    a_to + stage_offset + 4 * (TRANSPOSE ? k * A_PITCH + pass * A_ROWS : pass * A_ROWS * A_PITCH + k);
                if (EDGE) copy_async_or_zero<4 * A_WIDTH>(to, a[pass] + offset + k, a_k + k < depth);
                else copy_async<4 * A_WIDTH>(to, a[pass] + k, wanted);
            }
#pragma unroll
        for (int k = 0; k < STEP; k += B_ROWS)
#pragma unroll
            for (int pass = 0; pass < B_PASSES; pass++) {
                u32 to = b_to + stage_offset + 4 * (k * BN + pass * B_LANES * VEC);
                if (EDGE) copy_async_or_zero<4 * VEC>(to, b[pass] + (offset + k) * pitch, b_k + k < depth);
                else copy_async<4 * VEC>(to, b[pass], wanted);
                if (!EDGE) b[pass] += B_ROWS * pitch;
            }
    }

  public:
    INLINE TileLoader(const Tile &tile, const f32 *stages) : pitch(tile.pitch) {
        int row = threadIdx.x / A_LANES, column = threadIdx.x % B_LANES * VEC;
        a_k = threadIdx.x % A_LANES * A_WIDTH;
        b_k = threadIdx.x / B_LANES;
        a_to = shared_address(stages + (TRANSPOSE ? a_k * A_PITCH + row : row * A_PITCH + a_k));
        b_to = shared_address(stages + A_FLOATS + b_k * BN + column);
#pragma unroll
        for (int pass = 0; pass < A_PASSES; pass++)
            a[pass] = tile.a + smaller(row + pass * A_ROWS, tile.rows - 1) * tile.a_pitch + a_k;
#pragma unroll
        for (int pass = 0; pass < B_PASSES; pass++)
            b[pass] = tile.b + b_k * pitch + smaller(column + pass * B_LANES * VEC, tile.columns - VEC);
    }

    // Copies the last step, whole or not, to the first stage. Call it before copy_next.
    INLINE void copy_last(i64 offset, int depth) {
        copy_step<true>(0, true, offset, depth);
        commit_copies();
    }

    // Copies the next whole step, if `wanted`, to the stage that many bytes into shared memory.
    INLINE void copy_next(int stage_offset, bool wanted) {
        copy_step<false>(stage_offset, wanted, 0, 0);
        commit_copies();
#pragma unroll
        for (int pass = 0; pass < A_PASSES; pass++) a[pass] += STEP;
    }
};
