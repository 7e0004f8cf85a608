// How a consumer warp of wgmma.cu writes its 16 rows of sums.
#pragma once
#include "common/tensor_copy.cuh"
#include "output.cuh"
#include "wgmma_instruction.cuh"

constexpr int SLOT_BYTES = 16 * 128;

constexpr int SLOT_COLUMNS = smaller<int>(128 / sizeof(Stored), WIDE);

INLINE Stored *in_slot(u32 slot, int row, int column) {
    return static_cast<Stored *>(__cvta_shared_to_generic(slot + row * 128 + (column * sizeof(Stored) ^ row % 8 * 16)));
}

// For a C that the engine cannot address: the lanes lie along a row, so that their single elements still coalesce.
INLINE void drain_by_hand(const Output &output, u32 slot, i64 first_row, i64 first_column) {
    const Problem &p = output.p;
    int lane = threadIdx.x % 32, rows = int(smaller<i64>(16, p.M - first_row)),
        columns = int(smaller<i64>(SLOT_COLUMNS, p.N - first_column));
    Stored *to = output.at(first_row, first_column + lane);
#pragma unroll 8
    for (int row = 0; row < 16; row++, to += output.pitch())
#pragma unroll
        for (int column = 0; column < SLOT_COLUMNS; column += 32)
            if (row < rows && column + lane < columns) to[column] = *in_slot(slot, row, column + lane);
}

// Through the warp's SLOTS buffers of 16 rows by 128 bytes, swizzled as the map says. The engine drains them while
// the warp is already multiplying the next tile.
INLINE void store_staged(const Output &output, const TensorMap &map, u32 slots, int &next, i64 first_row,
                         const Sums &sums) {
    int lane = threadIdx.x % 32;
#pragma unroll
    for (int first = 0; first < WIDE; first += SLOT_COLUMNS) {
        i64 first_column = output.share.column + first;
        u32 slot = slots + next * SLOT_BYTES;
        next = next + 1 == SLOTS ? 0 : next + 1;
        if (ALIGNED && is_elected()) await_stores<larger(SLOTS - 1, 0)>();
        __syncwarp();
#pragma unroll
        for (int pair = 0; pair < SLOT_COLUMNS / 4; pair++) {
            int row = lane / 4 + pair % 2 * 8, column = pair / 2 * 8 + lane % 4 * 2;
            store_pack(in_slot(slot, row, column),
                       output.stored_run<2>(first_row + row, first_column + column, &sums[first / 2 + 2 * pair]));
        }
        if (ALIGNED) publish_to_engine();
        __syncwarp();
        if (!ALIGNED) drain_by_hand(output, slot, first_row, first_column);
        else if (is_elected()) store_box(map, int(first_column), int(first_row), int(output.plane()), slot);
    }
}

// With SWAPPED the sums are the transpose's: a lane has two neighbouring columns in each of WIDE / 4 rows.
INLINE void store_swapped(const Output &output, i64 column, const Sums &sums) {
#pragma unroll
    for (int i = 0; i < WIDE / 4; i++) {
        const Sum pair[] = {sums[i / 2 * 4 + i % 2], sums[i / 2 * 4 + i % 2 + 2]};
        output.store<2, ALIGNED>(output.share.row + i / 2 * 8 + threadIdx.x % 4 * 2 + i % 2, column, pair);
    }
}
