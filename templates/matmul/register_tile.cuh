// One block's tile of C on the CUDA cores, for tiled.cu and split_k.cu.
//
// Tiling: a thread keeps TM x TN sums in registers, so TM + TN loads from shared memory feed TM * TN multiply-adds.
// A warp is 4 x 8 threads, whose elements interleave so that each 16-byte read is broadcast or free of conflicts.
// SLICES groups of warps each take BK of every step of K; this gives a small tile enough warps to hide latency.
// Pipeline: STAGES steps are in shared memory or on their way, and registers hold the operands of two values of k.
// Limits: sizes are powers of two. With VEC 4, N and every pointer that is copied VEC at a time are multiples of 4
// floats, and so is K unless A is transposed.
#pragma once
#include "tile_loader.cuh"

constexpr int LANE_ROWS = 4, LANE_COLUMNS = 8;
constexpr int WARP_COLUMNS = BN / (LANE_COLUMNS * TN), SLICE_THREADS = THREADS / SLICES;
constexpr int STAGE_BYTES = 4 * STAGE_FLOATS;
static_assert(SLICE_THREADS * TM * TN == BM * BN && WARP_COLUMNS >= 1 && BM >= LANE_ROWS * TM, "warps cover the tile");
static_assert(SHARED == larger(STAGES * STAGE_BYTES, SLICES > 1 ? 4 * SLICES * BM * BN : 0), "family.yaml agrees");

using Quad = Pack<f32, 4>;

// Where a thread's elements lie in the tile: in runs of four along the axis that is contiguous in shared memory.
struct Place {
    int slice, first_row, first_column;

    INLINE Place() : slice(SLICES > 1 ? threadIdx.x / SLICE_THREADS : 0) {
        int warp = threadIdx.x % SLICE_THREADS / 32, lane = threadIdx.x % 32;
        // Neighbouring lanes pair up along both axes, which lets shared memory serve a 16-byte read in two cycles.
        int lane_row = lane / 16 * 2 + lane % 2, lane_column = lane / 2 % 8;
        first_row = warp / WARP_COLUMNS * LANE_ROWS * TM + lane_row * (TRANSPOSE ? 4 : 1);
        first_column = warp % WARP_COLUMNS * LANE_COLUMNS * TN + lane_column * 4;
    }
    static INLINE constexpr int row(int i) { return TRANSPOSE ? i / 4 * 4 * LANE_ROWS + i % 4 : i * LANE_ROWS; }
    static INLINE constexpr int column(int j) { return j / 4 * 4 * LANE_COLUMNS + j % 4; }
};

// Two sets of operands, so that one loads while the other multiplies. An untransposed A comes four k at a time.
struct Operands {
    Quad a[2][TRANSPOSE ? TM / 4 : TM], b[2][TN / 4];

    INLINE void load(const f32 *a_from, const f32 *b_from, int k) {
#pragma unroll
        for (int i = 0; i < TM; i += TRANSPOSE ? 4 : 1) {
            if (TRANSPOSE) a[k % 2][i / 4] = load_pack<4>(a_from + k * A_PITCH + Place::row(i));
            else if (k % 4 == 0) a[k / 4 % 2][i] = load_pack<4>(a_from + Place::row(i) * A_PITCH + k);
        }
#pragma unroll
        for (int j = 0; j < TN; j += 4) b[k % 2][j / 4] = load_pack<4>(b_from + k * BN + Place::column(j));
    }

    // Back and forth, so that consecutive instructions always share an operand and find it in the reuse cache.
    INLINE void multiply(f32 (&sums)[TM][TN], int k) const {
        constexpr int INNER = ORDER ? TM : TN;
#pragma unroll
        for (int index = 0; index < TM * TN; index++) {
            int outer = index / INNER, inner = outer % 2 ? INNER - 1 - index % INNER : index % INNER;
            int i = ORDER ? inner : outer, j = ORDER ? outer : inner;
            f32 left = TRANSPOSE ? a[k % 2][i / 4].at[i % 4] : a[k / 4 % 2][i].at[k % 4];
            sums[i][j] = fmaf(left, b[k % 2][j / 4].at[j % 4], sums[i][j]);
        }
    }
};

INLINE void accumulate(const Tile &tile, const Place &place, f32 *stages, f32 (&sums)[TM][TN]) {
    int steps = int(cdiv<u64>(tile.depth, STEP));
    i64 last = i64(larger(steps - 1, 0)) * STEP;
    TileLoader loader(tile, stages);
    loader.copy_last(last, int(tile.depth - last));
#pragma unroll
    for (int stage = 1; stage < STAGES - 1; stage++) loader.copy_next(stage * STAGE_BYTES, stage < steps);

    int first_k = place.slice * BK;
    const f32 *a_first =
        stages + (TRANSPOSE ? first_k * A_PITCH + place.first_row : place.first_row * A_PITCH + first_k);
    const f32 *b_first = stages + A_FLOATS + first_k * BN + place.first_column;
    int reading = 0, writing = (STAGES - 1) * STAGE_BYTES;
    auto in_stage = [&](const f32 *first) {
        return reinterpret_cast<const f32 *>(reinterpret_cast<const char *>(first) + reading);
    };

    Operands operands;
    await_copies<STAGES - 2>();
    __syncthreads();
    operands.load(a_first, b_first, 0);
#pragma unroll 1
    for (int left = steps; left > 0; left--) {
#pragma unroll
        for (int k = 0; k < BK; k++) {
            // The last operands of this stage are in registers by now, so the barrier frees it for the next copy.
            if (k == BK - 1) {
                await_copies<STAGES - 2>();
                __syncthreads();
                writing = reading;
                reading = reading == (STAGES - 1) * STAGE_BYTES ? 0 : reading + STAGE_BYTES;
            }
            operands.load(in_stage(a_first), in_stage(b_first), (k + 1) % BK);
            if (k == 0) loader.copy_next(writing, left > STAGES - 1);
            operands.multiply(sums, k);
        }
    }
}

INLINE void store_quad(const Tile &tile, int row, int column, const Quad &values) {
    f32 *to = tile.c + row * tile.pitch + column;
    if (row >= tile.rows) return;
    if (VEC == 4 && column < tile.columns) store_pack(to, values);
#pragma unroll
    for (int i = 0; i < 4; i++)
        if (VEC != 4 && column + i < tile.columns) to[i] = values.at[i];
}

INLINE void multiply_tile(const Tile &tile) {
    extern __shared__ Quad shared[];
    f32 *floats = shared->at;
    Place place;
    f32 sums[TM][TN] = {};
    accumulate(tile, place, floats, sums);

    // Slices meet in shared memory, as [SLICES][BM][BN], once every warp has stopped reading the stages.
    if (SLICES > 1) __syncthreads();
#pragma unroll
    for (int i = 0; i < TM; i++)
#pragma unroll
        for (int j = 0; j < TN; j += 4) {
            int row = place.first_row + Place::row(i), column = place.first_column + Place::column(j);
            Quad values = {{sums[i][j], sums[i][j + 1], sums[i][j + 2], sums[i][j + 3]}};
            if (SLICES > 1) store_pack(floats + (place.slice * BM + row) * BN + column, values);
            else store_quad(tile, row, column, values);
        }
    if (SLICES == 1) return;
    __syncthreads();
#pragma unroll 4
    for (int quad = threadIdx.x; quad < BM * BN / 4; quad += THREADS) {
        Quad total = shared[quad];
#pragma unroll
        for (int slice = 1; slice < SLICES; slice++) {
            Quad part = shared[slice * BM * BN / 4 + quad];
            for (int i = 0; i < 4; i++) total.at[i] += part.at[i];
        }
        store_quad(tile, quad / (BN / 4), quad % (BN / 4) * 4, total);
    }
}
