// What the strategies that use parts/wgmma.yaml have in common: the tile, and how the copy engine fetches its operands.
//
// A step of K is LINE bytes of one tap's channels. Where C is no multiple of that, the engine fills the last step of
// each tap with zeros, in both operands.
#pragma once
#include "common/ptx/im2col_copy.cuh"
#include "common/tile/wgmma_block.cuh"
#include "conv/prefetcher.cuh"

DEFINE_WGMMA(DTYPE, WIDE)
using Tile =
    WgmmaTile<In, BM, BN, true, true, SWAPPED, CONSUMERS, ALTERNATE, STAGES, CLUSTER_M, CLUSTER_N, EXTRA_BYTES, LINE>;
using Block = WgmmaBlock<Tile, THREADS>;
static_assert(Tile::shared_bytes == SHARED, "parts/wgmma.yaml agrees");

#define MAP_PARAMETER const __grid_constant__ TensorMap

INLINE u32 steps_of_tap(const Problem &p) { return cdiv<u32>(p.C, Tile::step); }
INLINE Extents extents_of(const Problem &p) { return {p.N * p.P * p.Q, p.K, TAPS * steps_of_tap(p) * Tile::step, 1}; }

// A loader's place in K. Its steps come in order, so it divides only once.
struct TapCursor {
    int channels, tap, channel;

    INLINE TapCursor(const Problem &p, u32 first_k) : channels(p.C) {
        u32 steps = first_k / Tile::step;
        channel = Divisor(steps_of_tap(p)).take_from(steps) * Tile::step;
        tap = steps;
    }

    INLINE void advance() {
        channel += Tile::step;
        tap += channel >= channels;
        if (channel >= channels) channel = 0;
    }
};

// The engine walks the output pixels by itself, from one row and one image to the next.
struct WindowLoader {
    static constexpr int lines = BM / CLUSTER_N;
    const TensorMap &map;
    TapCursor at;
    int left, top;
    u32 image;

    INLINE WindowLoader(const Problem &p, const TensorMap &map, const Share &share)
        : map(map), at(p, share.first_k), image(u32(share.row) + Block::across() * lines) {
        left = window_left<int>(Divisor(p.Q).take_from(image));
        top = window_top<int>(Divisor(p.P).take_from(image));
    }

    INLINE int bytes() const { return Tile::A::bytes; }
    INLINE void load(u32 tile, int, Barrier done) {
        load_pixels<CLUSTER_N>(tile + Block::across() * lines * LINE, map, {at.channel, left, top, int(image)},
                               at.tap % FILTER_COLS * DILATION_COLS, at.tap / FILTER_COLS * DILATION_ROWS, done,
                               Block::same_row());
        at.advance();
    }
};

struct FilterLoader {
    static constexpr int lines = BN / CLUSTER_M;
    const TensorMap &map;
    TapCursor at;
    int filter;

    INLINE int bytes() const { return Tile::B::bytes; }
    INLINE void load(u32 tile, int, Barrier done) {
        int line = Block::down() * lines;
        load_box<CLUSTER_M>(tile + line * LINE, map, at.channel, at.tap, filter + line, done, Block::same_column());
        at.advance();
    }
};

// A schedule whose consumers prefetch what the epilogue will read, before each tile's products.
template <class Schedule> struct Prefetching {
    const Problem &p;
    const Block &block;
    Schedule schedule;
    const Prefetcher &prefetcher;

    template <class Visit> INLINE void for_each(Visit visit) const {
        schedule.for_each([&](const Share &share) {
            if (block.warp < block.consumer_warps)
                prefetcher.fetch_tile<BM, BN>(Pixels{p}, share.row + block.down() * BM,
                                              share.column + block.across() * BN);
            visit(share);
        });
    }
};

INLINE void prefetch_maps(const Block &block, const TensorMap &x_map, const TensorMap &w_map) {
    if (!block.is_producer()) return;
    prefetch_map(x_map);
    prefetch_map(w_map);
}

template <class Schedule, class Write>
INLINE void convolve(const Problem &p, const Block &block, const Schedule &schedule, const Prefetcher &prefetcher,
                     const TensorMap &x_map, const TensorMap &w_map, Write write) {
    block.run(
        Prefetching<Schedule>{p, block, schedule, prefetcher},
        [&](const Share &share) { return WindowLoader(p, x_map, share); },
        [&](const Share &share) {
            return FilterLoader{w_map, TapCursor(p, share.first_k), int(share.column)};
        },
        write);
}
