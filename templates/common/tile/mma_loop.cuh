// The main loop of a product on mma.sync, for every GPU from sm_75:
//
//   using Tile = MmaTile<f16, 128, 128, 64, 64, 32, 1, 4, true, false>;
//   Tile::Sums sums = {};
//   mma_loop<Tile>(a_loader, b_loader, depth, stages, sums);     // loaders.cuh
//   if (add_slices<Tile>(shared, sums)) store_warp_tile<Tile, true>(output, row, column, sums);     // epilogue.cuh
//
// Tiling: a block computes `rows` x `columns`, and a warp `warp_rows` x `warp_columns`, in fragments of 16 x 16. Each
// of `slices` groups of warps takes `slice_depth` of every step of K.
// Pipeline: `stages` steps are in shared memory or on their way, with the copies spread between the multiplications,
// and registers hold the operands of two instructions' worth of K.
#pragma once
#include "common/tile/epilogue.cuh"
#include "common/tile/shared_tile.cuh"

template <class In_, int rows_, int columns_, int warp_rows_, int warp_columns_, int slice_depth_, int slices_,
          int stages_, bool a_along_k = true, bool b_along_k = true>
struct MmaTile {
    using In = In_;
    using Sum = SumOf<In>;
    static constexpr int rows = rows_, columns = columns_, warp_rows = warp_rows_, warp_columns = warp_columns_;
    static constexpr int slice_depth = slice_depth_, slices = slices_, stages = stages_, step = slice_depth * slices;
    using A = SharedTile<In, rows, step, a_along_k>;
    using B = SharedTile<In, columns, step, b_along_k>;

    // A warp's fragments, and the instructions that it takes for each in a step.
    static constexpr int down = warp_rows / 16, across = warp_columns / 16;
    static constexpr int instruction_k = 32 / sizeof(In), turns = slice_depth / instruction_k;
    static constexpr int warps_across = columns / warp_columns, slice_threads = 32 * (rows / warp_rows) * warps_across;
    static constexpr int threads = slice_threads * slices, stage_bytes = A::bytes + B::bytes;
    static constexpr int shared_bytes = larger<int>(stages * stage_bytes, (slices - 1) * rows * columns * sizeof(Sum));
    static_assert(rows % warp_rows == 0 && columns % warp_columns == 0 && turns % 2 == 0, "warps cover the tile");

    // Eight for each fragment, row by row of fragments.
    using Sums = Sum[down * across * 8];

    // This warp's slice, and its place in the tile.
    static INLINE u32 slice() { return slices > 1 ? threadIdx.x / slice_threads : 0; }
    static INLINE u32 row() { return threadIdx.x % slice_threads / 32 / warps_across * warp_rows; }
    static INLINE u32 column() { return threadIdx.x % slice_threads / 32 % warps_across * warp_columns; }
};

// A warp's operands for two turns, so that one set loads while the other multiplies.
template <class Tile> struct MmaFragments {
    u32 a[2][Tile::down][4], b[2][Tile::across][4];

    INLINE void load(u32 stage, int turn) {
        u32 k = Tile::slice() * Tile::slice_depth + turn * Tile::instruction_k;
#pragma unroll
        for (int i = 0; i < Tile::down; i++)
            Tile::A::template load_fragment<true>(a[turn % 2][i], stage, Tile::row() + 16 * i, k);
#pragma unroll
        for (int j = 0; j < Tile::across; j++)
            Tile::B::template load_fragment<false>(b[turn % 2][j], stage + Tile::A::bytes, Tile::column() + 16 * j, k);
    }

    // Back and forth, so that consecutive instructions share an operand.
    INLINE void multiply(typename Tile::Sums &sums, int turn) const {
#pragma unroll
        for (int half = 0; half < 2 * Tile::across; half++)
#pragma unroll
            for (int step = 0; step < Tile::down; step++) {
                int i = half % 2 ? Tile::down - 1 - step : step;
                mma<typename Tile::In>(&sums[i * Tile::across * 8 + half * 4], a[turn % 2][i],
                                       &b[turn % 2][half / 2][half % 2 * 2]);
            }
    }
};

// Adds the product over `uncopied` values of k to the sums. That is an int, or an i64 at the price of a register.
// `stages` is the address of Tile::shared_bytes of shared memory. Before its next use, the block needs a barrier.
template <class Tile, class Fragments = MmaFragments<Tile>, class ALoader, class BLoader, class Depth>
INLINE void mma_loop(ALoader a, BLoader b, Depth uncopied, u32 stages, typename Tile::Sums &sums) {
    constexpr int turns = Tile::turns, last_stage = (Tile::stages - 1) * Tile::stage_bytes;
    auto depth = [&] { return int(sizeof(Depth) > 4 ? smaller<Depth>(uncopied, Tile::step) : uncopied); };
#pragma unroll
    for (int stage = 0; stage < Tile::stages - 1; stage++, uncopied -= Tile::step) {
        if (stage == 0 || uncopied > 0) {
            a.template copy<1>(stages + stage * Tile::stage_bytes, depth(), 0);
            b.template copy<1>(stages + stage * Tile::stage_bytes + Tile::A::bytes, depth(), 0);
        }
        commit_copies();
    }
    u32 reading = stages, writing = stages + last_stage;
    await_copies<Tile::stages - 2>();
    __syncthreads();
    Fragments fragments;
    fragments.load(reading, 0);

    auto run_step = [&](bool copies) {
#pragma unroll
        for (int turn = 0; turn < turns; turn++) {
            // The last operands of this stage are in registers by now, so the barrier frees it for the next copy.
            if (turn == turns - 1) {
                commit_copies();
                await_copies<Tile::stages - 2>();
                __syncthreads();
                writing = reading;
                reading = reading == stages + last_stage ? stages : reading + Tile::stage_bytes;
            }
            fragments.load(reading, (turn + 1) % turns);
            if (copies && turn < turns - 1) {
                a.template copy<turns - 1>(writing, depth(), turn);
                b.template copy<turns - 1>(writing + Tile::A::bytes, depth(), turn);
            }
            fragments.multiply(sums, turn);
        }
        uncopied -= Tile::step;
    };
#pragma unroll 1
    while (uncopied > 0) run_step(true);
#pragma unroll 1
    while (uncopied > -(Tile::stages - 1) * Tile::step) run_step(false);
}

// Adds up the slices' sums through the stages' memory. It is true for the warps that are left with the totals.
template <class Tile> INLINE bool add_slices(typename Tile::Sum *shared, typename Tile::Sums &sums) {
    if constexpr (Tile::slices > 1) {
        constexpr int count = sizeof sums / sizeof *sums;
        typename Tile::Sum *own = shared + threadIdx.x % Tile::slice_threads;
        __syncthreads();
#pragma unroll
        for (int i = 0; i < count; i++)
            if (Tile::slice() > 0) own[((Tile::slice() - 1) * count + i) * Tile::slice_threads] = sums[i];
        __syncthreads();
        if (Tile::slice() > 0) return false;
#pragma unroll
        for (int i = 0; i < (Tile::slices - 1) * count; i++) sums[i % count] += own[i * Tile::slice_threads];
    }
    return true;
}

// Stores this warp's part of the block's tile, which starts at `row` and `column`.
template <class Tile, bool aligned, class Output>
INLINE void store_warp_tile(const Output &output, i64 row, i64 column, const typename Tile::Sums &sums) {
#pragma unroll
    for (int i = 0; i < Tile::down; i++)
        store_fragments<aligned, Tile::across>(output, row + Tile::row() + 16 * i, column + Tile::column(),
                                               &sums[8 * Tile::across * i]);
}
