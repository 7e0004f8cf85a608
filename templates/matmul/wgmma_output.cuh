// How a consumer warp of wgmma.cu writes its 16 rows of sums.
#pragma once
#include "common/tensor_copy.cuh"
#include "output.cuh"
#include "wgmma_instruction.cuh"

constexpr int SLOT_BYTES = 16 * 128;

constexpr int SLOT_COLUMNS = smaller<int>(128 / sizeof(Stored), WIDE);

// The element at (row + down, column + right), where `down` is a multiple of 8 and `right` shares no bit with `column`.
// With those two constant, a lane keeps one address in a register, and the others are an instruction away.
INLINE Stored *in_slot(u32 slot, u32 row, u32 column, u32 down = 0, u32 right = 0) {
    u32 first = slot + row * 128 + (column * u32(sizeof(Stored)) ^ row % 8 * 16);
    return static_cast<Stored *>(__cvta_shared_to_generic((first ^ right * u32(sizeof(Stored))) + down * 128));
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

#if (HAS_EPILOGUE || ACCUMULATE) && !SPLIT
constexpr bool EPILOGUE_MAY_READ = true;
#else
constexpr bool EPILOGUE_MAY_READ = false;
#endif

// The compiler moves no read across a branch, and every IEEE division has one. So a rehearsal starts the epilogue's
// reads for AHEAD columns at once, where each would have waited for the element before it.
template <bool INSIDE>
INLINE void fill_slot(const Output &output, u32 slot, i64 first_row, i64 first_column, const Sum *sums) {
    constexpr int AHEAD = smaller(SLOT_COLUMNS, 64);
    u32 own_row = threadIdx.x % 32 / 4, own_column = threadIdx.x % 4 * 2;
    i64 row = first_row + own_row, column = first_column + own_column;
#pragma unroll
    for (int first = 0; first < SLOT_COLUMNS / 4; first += AHEAD / 4) {
#pragma unroll
        for (int pair = first; INSIDE && pair < first + AHEAD / 4; pair++)
            output.finish_run<2, true>(row + pair % 2 * 8, column + pair / 2 * 8, sums + 2 * pair, /*rehearsal=*/true);
#pragma unroll
        for (int pair = first; pair < first + AHEAD / 4; pair++) {
            int down = pair % 2 * 8, right = pair / 2 * 8;
            store_pack(in_slot(slot, own_row, own_column, down, right),
                       output.stored_run<2, INSIDE>(row + down, column + right, sums + 2 * pair));
        }
    }
}

// Through the warp's SLOTS buffers of 16 rows by 128 bytes, swizzled as the map says. The engine drains them while
// the warp is already multiplying the next tile.
INLINE void store_staged(const Output &output, const TensorMap &map, u32 slots, int &next, i64 first_row,
                         const Sums &sums) {
#pragma unroll
    for (int first = 0; first < WIDE; first += SLOT_COLUMNS) {
        i64 first_column = output.share.column + first;
        u32 slot = slots + next * SLOT_BYTES;
        next = next + 1 == SLOTS ? 0 : next + 1;
        if (ALIGNED && is_elected()) await_stores<larger(SLOTS - 1, 0)>();
        __syncwarp();
        // Away from the edges, the epilogue's reads are at constant distances from one address.
        if (EPILOGUE_MAY_READ && first_row + 16 <= output.p.M && first_column + SLOT_COLUMNS <= output.p.N)
            fill_slot<true>(output, slot, first_row, first_column, &sums[first / 2]);
        else fill_slot<false>(output, slot, first_row, first_column, &sums[first / 2]);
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
