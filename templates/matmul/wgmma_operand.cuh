// One operand of wgmma.cu in shared memory, where the copy engine puts it and the tensor cores read it.
//
// Layout: a step is 128 bytes of K. An operand along K is one line of those for each row or column. One across K is
// panels of up to 128 bytes of rows or columns, each with a line for every k. The engine swizzles the lines.
// Clusters: the SHARERS blocks that need the same tile each fetch a share of its lines, for all of them.
#pragma once
#include "common/tensor_copy.cuh"
#include "wgmma_instruction.cuh"

constexpr int STEP = 128 / sizeof(In), TURNS = 4;

template <int EXTENT, bool ALONG_K, int SHARERS> struct WgmmaOperand {
    static constexpr int BYTES = EXTENT * 128;
    static constexpr int LINE_BYTES = ALONG_K ? 128 : smaller<int>(128, EXTENT * sizeof(In)),
                         PANEL = LINE_BYTES / sizeof(In);
    static constexpr int LINES = ALONG_K ? EXTENT : STEP, PANEL_BYTES = LINES * LINE_BYTES, OWN_LINES = LINES / SHARERS;

    // This block is number `sharer` among the `blocks` that share the tile.
    static INLINE void load(u32 to, const TensorMap &map, int place, int k, int matrix, Barrier done, int sharer,
                            u16 blocks) {
        int line = sharer * OWN_LINES;
#pragma unroll
        for (int panel = 0; panel < BYTES / PANEL_BYTES; panel++)
            load_box<SHARERS>(to + panel * PANEL_BYTES + line * LINE_BYTES, map, ALONG_K ? k : place + panel * PANEL,
                              (ALONG_K ? place : k) + line, matrix, done, blocks);
    }

    // From row or column `place` on, for the first turn; each later one adds TURN_STRIDE.
    static INLINE u64 describe(u32 tile, int place) {
        return wgmma_descriptor(tile + place * 128, LINE_BYTES, ALONG_K ? 16 : PANEL_BYTES);
    }
    static constexpr int TURN_STRIDE = (ALONG_K ? 32 : STEP / TURNS * LINE_BYTES) / 16;
};
