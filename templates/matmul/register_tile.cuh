// One block's tile of C on the CUDA cores, for tiled.cu and split_k.cu.
//
// Tiling: a thread keeps TM x TN sums in registers, so TM + TN loads from shared memory feed TM * TN multiply-adds.
// A warp is 4 x 8 threads, whose elements interleave so that each 16-byte read is broadcast or free of conflicts.
// SLICES groups of warps each take BK of every step of K; this gives a small tile enough warps to hide latency.
// Pipeline: STAGES steps are in shared memory or on their way, and registers hold the operands of two values of k.
// Knobs: without TRANSPOSE, A stays along K in shared memory. ORDER says which way the multiply-adds run first.
// Limits: sums are 4 bytes, and the warps of a block are a power of two. With VEC 4, whatever is moved VEC at a time is
// aligned so.
#pragma once
#include "tile_loader.cuh"

using ALoader = TileLoader<BM, A_GIVEN_ALONG_K, !TRANSPOSE>;
using BLoader = TileLoader<BN, B_GIVEN_ALONG_K, false>;
using Quad = Pack<Sum, 4>;

constexpr int LANE_ROWS = 4, LANE_COLUMNS = 8;
constexpr int WARP_COLUMNS = BN / (LANE_COLUMNS * TN), SLICE_THREADS = THREADS / SLICES;
constexpr int STAGE_BYTES = 4 * (ALoader::SIZE + BLoader::SIZE);
static_assert(SLICE_THREADS * TM * TN == BM * BN && WARP_COLUMNS >= 1 && BM >= LANE_ROWS * TM, "warps cover the tile");
static_assert(SHARED == larger(STAGES * STAGE_BYTES, SLICES > 1 ? 4 * SLICES * BM * BN : 0), "parts/cores.yaml agrees");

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

    INLINE void load(const Sum *a_from, const Sum *b_from, int k) {
#pragma unroll
        for (int i = 0; i < TM; i += TRANSPOSE ? 4 : 1) {
            if (TRANSPOSE) a[k % 2][i / 4] = load_pack<4>(a_from + ALoader::offset(Place::row(i), k));
            else if (k % 4 == 0) a[k / 4 % 2][i] = load_pack<4>(a_from + ALoader::offset(Place::row(i), k));
        }
#pragma unroll
        for (int j = 0; j < TN; j += 4) b[k % 2][j / 4] = load_pack<4>(b_from + BLoader::offset(Place::column(j), k));
    }

    // Back and forth, so that consecutive instructions always share an operand and find it in the reuse cache.
    INLINE void multiply(Sum (&sums)[TM][TN], int k) const {
        constexpr int INNER = ORDER ? TM : TN;
#pragma unroll
        for (int index = 0; index < TM * TN; index++) {
            int outer = index / INNER, inner = outer % 2 ? INNER - 1 - index % INNER : index % INNER;
            int i = ORDER ? inner : outer, j = ORDER ? outer : inner;
            Sum left = TRANSPOSE ? a[k % 2][i / 4].at[i % 4] : a[k / 4 % 2][i].at[k % 4];
            sums[i][j] += left * b[k % 2][j / 4].at[j % 4];
        }
    }
};

INLINE void accumulate(const Problem &p, const Share &share, const Place &place, Sum *stages, Sum (&sums)[TM][TN]) {
    int steps = int(cdiv<u64>(share.depth, STEP));
    i64 last = i64(larger(steps - 1, 0)) * STEP;
    ALoader a_loader(a_at(p, share.matrix, share.row, share.first_k), p.lda, int(smaller<i64>(BM, p.M - share.row)),
                     stages);
    BLoader b_loader(b_at(p, share.matrix, share.first_k, share.column), p.ldb,
                     int(smaller<i64>(BN, p.N - share.column)), stages + ALoader::SIZE);
    auto copy_next = [&](int stage_offset, bool wanted) {
        a_loader.copy_next(stage_offset, wanted);
        b_loader.copy_next(stage_offset, wanted);
        commit_copies();
    };
    a_loader.copy_last(last, int(share.depth - last));
    b_loader.copy_last(last, int(share.depth - last));
    commit_copies();
#pragma unroll
    for (int stage = 1; stage < STAGES - 1; stage++) copy_next(stage * STAGE_BYTES, stage < steps);

    const Sum *a_first = stages + ALoader::offset(place.first_row, place.slice * BK);
    const Sum *b_first = stages + ALoader::SIZE + BLoader::offset(place.first_column, place.slice * BK);
    int reading = 0, writing = (STAGES - 1) * STAGE_BYTES;
    auto in_stage = [&](const Sum *first) {
        return reinterpret_cast<const Sum *>(reinterpret_cast<const char *>(first) + reading);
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
            if (k == 0) copy_next(writing, left > STAGES - 1);
            operands.multiply(sums, k);
        }
    }
}

// `complete` is as in for_each_share.
template <bool in_runs, class Output, class Complete>
INLINE void multiply_tile(const Problem &p, const Share &share, const Output &output, Complete complete) {
    extern __shared__ Quad shared[];
    Place place;
    Sum sums[TM][TN] = {};
    sum_along_k<in_runs, STEP, SLICES>(p, share.depth, flattened(sums), [&](i64 first, i64 depth) {
        if (first > 0) __syncthreads();
        Share run = share;
        run.first_k += first;
        run.depth = depth;
        accumulate(p, run, place, shared->at, sums);
    });
    if (!complete(flattened(sums))) return;

    // Slices meet in shared memory, as [SLICES][BM][BN], once every warp has stopped reading the stages.
    if (SLICES > 1) __syncthreads();
#pragma unroll
    for (int i = 0; i < TM; i++)
#pragma unroll
        for (int j = 0; j < TN; j += 4) {
            int row = place.first_row + Place::row(i), column = place.first_column + Place::column(j);
            // A 16-byte store needs four registers in a row. Adding zero moves the sums there, and so leaves the
            // compiler free to spread them over the register banks in the main loop.
            Quad run = {{sums[i][j] + 0, sums[i][j + 1] + 0, sums[i][j + 2] + 0, sums[i][j + 3] + 0}};
            if (SLICES > 1) shared[((place.slice * BM + row) * BN + column) / 4] = run;
            else store_run<4, VEC == 4>(output, share.row + row, share.column + column, run.at);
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
        store_run<4, VEC == 4>(output, share.row + quad / (BN / 4), share.column + quad % (BN / 4) * 4, total.at);
    }
}
