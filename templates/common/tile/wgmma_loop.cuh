// The main loop of a product on wgmma. wgmma_block.cuh runs it as a whole block.
//
// A step is 128 bytes of K, or 64 if both operands lie along K. An operand along K lies in shared memory as one line of
// those for each row or column. One across K lies as panels of up to 128 bytes of rows or columns, each with a line for
// every k. The copy engine swizzles the lines. Only 16-bit operands may lie across K, except in
// wgmma_loop_from_registers.
#pragma once
#include "common/ptx/wgmma.cuh"
#include "common/tile/memory.cuh"
#include "common/tile/ring.cuh"

template <class In, int extent_, bool along_k_, int step_bytes = 128> struct WgmmaOperand {
    static_assert(step_bytes == 128 || along_k_, "only an operand along K takes shorter steps");
    static constexpr bool along_k = along_k_;
    static constexpr int extent = extent_, bytes = extent * step_bytes, step = step_bytes / sizeof(In);
    static constexpr int line_bytes = along_k ? step_bytes : smaller<int>(128, (extent & -extent) * sizeof(In));
    static constexpr int lines = along_k ? extent : step, panel_bytes = lines * line_bytes;
    static constexpr int panels = bytes / panel_bytes, panel_width = line_bytes / sizeof(In);

    // From row or column `place` on, a multiple of 64, for a step's first instruction. Each later one adds turn_stride.
    static INLINE u64 describe(u32 tile, int place) {
        return wgmma_descriptor(tile + place * step_bytes, line_bytes, along_k ? 16 : panel_bytes);
    }
    static constexpr int turn_stride = (along_k ? 32 : step / 4 * line_bytes) / 16;
};

// Fetches a matrix through a tensor map. Each of the `sharers` blocks of a cluster that need the same tile fetches a
// share of its lines, for all of them. This block is number `sharer` of those, and `blocks` has a bit for each.
//
// The engine takes three times as long to fill a line past the matrix's edge with zeros as to fetch one, so a tile on
// the edge would hold up its whole wave. What lies wholly outside is therefore left as it is, and the sums that it goes
// into are never stored. For the last lines of an operand along K, that takes an `edge_map`, whose box has just those.
// A whole tile `can_lie_outside` only in a cluster that has several along this side. Tests that the compiler can fold
// matter here, since a short product waits for every instruction before its first copies.
template <class Operand, int sharers, bool can_lie_outside> struct BoxLoader {
    const TensorMap &map;
    int place, extent, matrix, sharer;
    u16 blocks;
    const TensorMap *edge_map = nullptr;

    INLINE int inside() const {
        int lines = smaller(extent - place, Operand::extent);
        return can_lie_outside ? larger(lines, 0) : lines;
    }
    INLINE bool takes_edge_map() const { return Operand::along_k && edge_map && inside() < Operand::extent; }
    INLINE int panels() const {
        if constexpr (Operand::panels == 1) return !can_lie_outside || inside() > 0;
        else return cdiv(inside(), Operand::panel_width);
    }

    // What each step brings to this block.
    INLINE int bytes() const {
        return takes_edge_map() ? Operand::line_bytes * inside() : panels() * Operand::panel_bytes;
    }

    INLINE void load(u32 tile, int k, Barrier done) const {
        int line = sharer * (Operand::lines / sharers);
        if (takes_edge_map() && sharer > 0) return;
#pragma unroll
        for (int panel = 0; panel < Operand::panels; panel++)
            if ((panel == 0 && !can_lie_outside) || panel < panels())
                load_box<sharers>(tile + panel * Operand::panel_bytes + line * Operand::line_bytes,
                                  takes_edge_map() ? *edge_map : map,
                                  Operand::along_k ? k : place + panel * Operand::panel_width,
                                  (Operand::along_k ? place : k) + line, matrix, done, blocks);
    }
};

// A block computes `rows` x `columns`. The instruction has a side of 64 and a side of any multiple of 8 up to 256, so
// one operand is `Tall` and the other `Wide`. A is the tall one; with `swapped` B is, and the sums are the transpose's.
// `consumers` groups of four warps divide the tall side, or with `alternating` each takes every other tile whole. The
// blocks of a cluster of `cluster_down` x `cluster_across` take neighbouring tiles, and fetch what they share once.
// `extra_bytes` of shared memory are the epilogue's. The source must have DEFINE_WGMMA for the wide side.
template <class In_, int rows_, int columns_, bool a_along_k, bool b_along_k, bool swapped_, int consumers_,
          bool alternating_, int stages_, int cluster_down_, int cluster_across_, int extra_bytes,
          int step_bytes_ = 128>
struct WgmmaTile {
    using In = In_;
    using Sum = SumOf<In>;
    static constexpr bool swapped = swapped_, alternating = alternating_;
    static constexpr bool prefetches = false; // whether a loader asks L2 for its first steps before the launch's wait
    static constexpr int rows = rows_, columns = columns_, consumers = consumers_, stages = stages_;
    static constexpr int cluster_down = cluster_down_, cluster_across = cluster_across_;
    static constexpr int cluster = cluster_down * cluster_across;
    static constexpr int step_bytes = step_bytes_, step = step_bytes / sizeof(In);

    using A = WgmmaOperand<In, rows, a_along_k, step_bytes>;
    using B = WgmmaOperand<In, columns, b_along_k, step_bytes>;
    using Tall = WgmmaOperand<In, swapped ? columns : rows, swapped ? b_along_k : a_along_k, step_bytes>;
    using Wide = WgmmaOperand<In, swapped ? rows : columns, swapped ? a_along_k : b_along_k, step_bytes>;
    static constexpr int tall_at = swapped ? A::bytes : 0, wide_at = swapped ? 0 : A::bytes;
    using Instruction = Wgmma<In, Wide::extent>;

    // The groups that work on one tile, and the strips of 64 that each of them takes.
    static constexpr int groups = alternating ? 1 : consumers, strips = Tall::extent / 64 / groups;
    static_assert(64 * strips * groups == Tall::extent, "the groups cover the tile");
    using Sums = Sum[strips][Wide::extent / 2];

    static constexpr int stage_bytes = A::bytes + B::bytes, extra_at = stages * stage_bytes;
    static constexpr int barriers_at = extra_at + extra_bytes, shared_bytes = barriers_at + 16 * stages;
    using Stages = Ring<stages, stage_bytes, barriers_at>;

    // Where a consumer warp's 16 places of a strip begin, along the tall side.
    static INLINE int place_of(int warp, int strip) {
        if constexpr (alternating) warp %= 4;
        return 16 * warp + 64 * groups * strip;
    }
};

// Each warp tells every block of the cluster that it has done with a stage.
template <class Tile> INLINE void release_stage(Barrier free) {
    if (Tile::cluster == 1 && threadIdx.x % 32 == 0) free.arrive();
    if (Tile::cluster > 1 && threadIdx.x % 32 < Tile::cluster) free.arrive_at(threadIdx.x % 32);
}

// Sets the sums to the product over the next `steps` stages, at least one. A step stays in flight while the next is
// issued, so a stage is released a step late. `issued` is called when the last step is on its way.
template <class Tile, class Issued>
INLINE void wgmma_loop(int steps, int warp, typename Tile::Stages &ring, typename Tile::Sums &sums, Issued issued) {
    using Tall = typename Tile::Tall;
    using Wide = typename Tile::Wide;
    Barrier previous = ring.free();
#pragma unroll 1
    for (int step = 0; step < steps; step++, ring.advance()) {
        u64 tall = Tall::describe(ring.buffer() + Tile::tall_at, Tile::alternating ? 0 : warp / 4 * 64),
            wide = Wide::describe(ring.buffer() + Tile::wide_at, 0);
        ring.await_full();
        wgmma_begin();
#pragma unroll
        for (int turn = 0; turn < Tile::step_bytes / 32; turn++)
#pragma unroll
            for (int strip = 0; strip < Tile::strips; strip++)
                Tile::Instruction::template from_shared<!Tall::along_k, !Wide::along_k>(
                    sums[strip], tall + strip * Tile::groups * 64 * Tile::step_bytes / 16 + turn * Tall::turn_stride,
                    wide + turn * Wide::turn_stride, step || turn);
        wgmma_commit();
        wgmma_await<1>();
        if (step > 0) release_stage<Tile>(previous);
        previous = ring.free();
    }
    issued();
    wgmma_await<0>();
    release_stage<Tile>(previous);
}

// tf32 with B across K: the tile is swapped, and B goes through registers. A lane then takes two neighbouring columns,
// of which this is the first. The order is free, and this one makes its 8-byte reads free of bank conflicts.
INLINE int register_column(int warp) {
    int group = threadIdx.x % 32 / 4;
    return warp / 2 * 32 + warp % 2 * 8 + group / 2 % 2 * 16 + group / 4 * 4 + group % 2 * 2;
}

template <class Tile>
INLINE void wgmma_loop_from_registers(int steps, int warp, typename Tile::Stages &ring, typename Tile::Sums &sums) {
    static_assert(Tile::swapped && Tile::strips == 1 && !Tile::alternating, "a warp has one set of columns");
    u32 column = register_column(warp), panel = Tile::tall_at + column / 32 * Tile::Tall::panel_bytes;
#pragma unroll 1
    for (int step = 0; step < steps; step++, ring.advance()) {
        u32 words[4][4];
        ring.await_full();
#pragma unroll
        for (u32 quarter = 0; quarter < 8; quarter++) {
            u32 k = 4 * quarter + threadIdx.x % 4;
            Pack<u32, 2> pair =
                load_pack<2>(at_shared<u32>(ring.buffer() + panel + k * 128 + (column % 32 * 4 ^ k % 8 * 16)));
            for (int i = 0; i < 2; i++) words[quarter / 2][quarter % 2 * 2 + i] = pair.at[i];
        }
        u64 wide = Tile::Wide::describe(ring.buffer() + Tile::wide_at, 0);
        wgmma_begin();
#pragma unroll
        for (int turn = 0; turn < 4; turn++)
            Tile::Instruction::template from_registers<false>(sums[0], words[turn],
                                                              wide + turn * Tile::Wide::turn_stride, step || turn);
        wgmma_commit();
        wgmma_await<0>();
        release_stage<Tile>(ring.free());
    }
}
