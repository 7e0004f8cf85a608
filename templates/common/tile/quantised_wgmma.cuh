// The tile, the loaders and the main loop with which a WgmmaBlock multiplies by quantised weights (quantised.cuh). The
// tile is swapped: each warp widens the weights of its 16 columns in registers, and A is read from shared memory.
//
// A step is one block's depth. A stage has two boxes of A, each 64 values of k deep, and then a panel for every 64
// columns.
#pragma once
#include "common/tile/quantised.cuh"
#include "common/tile/wgmma_loop.cuh"

template <class Format_, int rows, int columns, int consumers, int stages, int extra_bytes>
struct QuantisedWgmmaTile
    : WgmmaTile<typename Format_::In, rows, columns, true, true, true, consumers, false, stages, 1, 1, extra_bytes> {
    using Format = Format_;
    using Box = WgmmaOperand<typename Format::In, rows, true>;
    struct A {
        static constexpr int bytes = 2 * Box::bytes;
    };
    static constexpr bool prefetches = true;
    static constexpr int step = Format::depth, panels = columns / Format::width;
    // The swizzle repeats every 1024 bytes.
    static constexpr int stage_bytes = A::bytes + cdiv(panels * Format::panel_bytes, 1024) * 1024;
    static constexpr int extra_at = stages * stage_bytes, barriers_at = extra_at + extra_bytes;
    static constexpr int shared_bytes = barriers_at + 16 * stages;
    using Stages = Ring<stages, stage_bytes, barriers_at>;
};

template <class Box> struct TwoBoxLoader {
    BoxLoader<Box, 1, false> boxes;

    INLINE int bytes() const { return 2 * boxes.bytes(); }
    INLINE void load(u32 tile, int k, Barrier done) const {
        boxes.load(tile, k, done);
        boxes.load(tile + Box::bytes, k + Box::step, done);
    }
};

// Panels past the matrix's edge are left as they are, and the sums that they go into are never stored.
template <class Tile> class BulkPanelLoader {
    using Format = typename Tile::Format;
    const u8 *from;
    i64 line_bytes;
    int inside;

  public:
    INLINE BulkPanelLoader(const void *packed, i64 whole_depth, int column, int columns)
        : line_bytes(Format::line_bytes(whole_depth)),
          inside(smaller(cdiv(columns - column, Format::width), Tile::panels)) {
        from = static_cast<const u8 *>(packed) + column / Format::width * line_bytes;
    }

    // The first steps of a range of K. With more of them, the real copies would wait behind these.
    INLINE void prefetch(int k, int depth) const {
        int bytes = smaller(cdiv(depth, Format::depth), 3) * Format::panel_bytes;
#pragma unroll
        for (int panel = 0; panel < Tile::panels; panel++)
            if (panel < inside)
                prefetch_bytes(from + i64(k / Format::depth) * Format::panel_bytes + panel * line_bytes, bytes);
    }

    INLINE int bytes() const { return inside * Format::panel_bytes; }
    INLINE void load(u32 tile, int k, Barrier done) const {
        const u8 *first = from + i64(k / Format::depth) * Format::panel_bytes;
#pragma unroll
        for (int panel = 0; panel < Tile::panels; panel++)
            if (panel < inside)
                load_bytes(tile + panel * Format::panel_bytes, first + panel * line_bytes, Format::panel_bytes, done);
    }
};

// A box's products stay in flight while the weights for the next are widened into other registers.
struct QuantisedLoop {
    template <class Tile>
    static INLINE void run(int steps, int warp, typename Tile::Stages &ring, typename Tile::Sums &sums) {
        using Format = typename Tile::Format;
        using Box = typename Tile::Box;
        Barrier previous = ring.free();
#pragma unroll 1
        for (int step = 0; step < steps; step++, ring.advance()) {
            typename Format::Group groups[Tile::strips];
            u32 weights[2][Tile::strips][4][4];
            ring.await_full();
#pragma unroll
            for (int box = 0; box < 2; box++) {
#pragma unroll
                for (int strip = 0; strip < Tile::strips; strip++) {
                    u32 block = ring.buffer() + Tile::A::bytes + Tile::place_of(warp, strip) / 16 * Format::block_bytes;
                    typename Format::Codes codes[] = {Format::load_codes(block, 2 * box),
                                                      Format::load_codes(block, 2 * box + 1)};
#pragma unroll
                    for (int turn = 0; turn < 4; turn++) {
                        int k = box * Box::step + 16 * turn;
                        if (k % Format::group == 0) groups[strip].load(block, k);
                        groups[strip].widen(&codes[turn / 2].at[turn % 2 * Format::words], weights[box][strip][turn]);
                    }
                }
                // Keeps the widening out from among the products, where it would serialise them.
#pragma unroll
                for (auto &strip : weights[box])
#pragma unroll
                    for (u32 &word : flattened(strip)) asm volatile("" : "+r"(word)::"memory");
                u64 wide = Box::describe(ring.buffer() + box * Box::bytes, 0);
                wgmma_begin();
#pragma unroll
                for (int turn = 0; turn < 4; turn++)
#pragma unroll
                    for (int strip = 0; strip < Tile::strips; strip++)
                        Tile::Instruction::template from_registers<false>(sums[strip], weights[box][strip][turn],
                                                                          wide + turn * Box::turn_stride,
                                                                          step || box || turn);
                wgmma_commit();
                wgmma_await<1>();
                if (box == 0 && step > 0) release_stage<Tile>(previous);
            }
            previous = ring.free();
        }
        wgmma_await<0>();
        release_stage<Tile>(previous);
    }
};
