// How the consumers of a WgmmaTile write their sums to an Output (epilogue.cuh).
//
// With slots, results go through shared memory, and the copy engine drains them while the warps already multiply the
// next tile. Each consumer warp adds `slots` buffers of 16 rows by 128 bytes, which are swizzled as the tensor map
// says. Whatever does not fill a slot's box is stored directly.
#pragma once
#include "common/ptx/sync.cuh"
#include "common/tile/epilogue.cuh"
#include "common/tile/schedulers.cuh"
#include "common/tile/wgmma_loop.cuh"

constexpr int slot_bytes = 16 * 128;

// The map is used only with slots and `aligned`. Then the Output also needs plane(), the map's third coordinate.
template <class Tile, int slots, bool aligned> class WgmmaEpilogue {
    using Sum = typename Tile::Sum;
    static constexpr int wide = Tile::Wide::extent;

    const TensorMap &map;
    u32 memory;
    int warp, next = 0;

    // Waits until the engine has read the next of the slots that start at `first`, each of `bytes`.
    INLINE u32 take_slot(u32 first, u32 bytes) {
        u32 slot = first + next * bytes;
        next = next + 1 == slots ? 0 : next + 1;
        if (aligned && is_elected()) await_stores<larger(slots - 1, 0)>();
        return slot;
    }

    // The element at (row + down, column + right), where `down` is a multiple of 8 and `right` shares no bit with
    // `column`. With those two constant, a lane keeps one address in a register, and the others are an instruction
    // away.
    template <class Stored> static INLINE Stored *in_slot(u32 slot, u32 row, u32 column, u32 down = 0, u32 right = 0) {
        u32 first = slot + row * 128 + (column * u32(sizeof(Stored)) ^ row % 8 * 16);
        return at_shared<Stored>((first ^ right * u32(sizeof(Stored))) + down * 128);
    }

    // For a matrix that the engine cannot address: the lanes lie along a row, so that their single elements coalesce.
    template <int width, class Output>
    static INLINE void drain_by_hand(const Output &output, u32 slot, i64 first_row, i64 first_column) {
        using Stored = typename Output::Stored;
        int lane = threadIdx.x % 32, rows = int(smaller<i64>(16, output.rows() - first_row)),
            columns = int(smaller<i64>(width, output.columns() - first_column));
        Stored *to = output.at(first_row, first_column + lane);
#pragma unroll 8
        for (int row = 0; row < 16; row++, to += output.pitch())
#pragma unroll
            for (int column = 0; column < width; column += 32)
                if (row < rows && column + lane < columns) to[column] = *in_slot<Stored>(slot, row, column + lane);
    }

    // The compiler moves no read across a branch, and every IEEE division has one. So a rehearsal starts the epilogue's
    // reads for `ahead` columns at once, where each would have waited for the element before it.
    template <int width, bool inside, class Output>
    static INLINE void fill_slot(const Output &output, u32 slot, i64 first_row, i64 first_column, const Sum *sums) {
        constexpr int ahead = smaller(width, 64);
        u32 own_row = threadIdx.x % 32 / 4, own_column = threadIdx.x % 4 * 2;
        i64 row = first_row + own_row, column = first_column + own_column;
#pragma unroll
        for (int first = 0; first < width / 4; first += ahead / 4) {
#pragma unroll
            for (int pair = first; inside && pair < first + ahead / 4; pair++)
                finish_run<2, true>(output, row + pair % 2 * 8, column + pair / 2 * 8, sums + 2 * pair, true);
#pragma unroll
            for (int pair = first; pair < first + ahead / 4; pair++) {
                int down = pair % 2 * 8, right = pair / 2 * 8;
                store_pack(in_slot<typename Output::Stored>(slot, own_row, own_column, down, right),
                           finish_run<2, inside>(output, row + down, column + right, sums + 2 * pair));
            }
        }
    }

    // A warp's 16 rows.
    template <class Output> INLINE void write_rows(const Output &output, i64 row, i64 first_column, const Sum *sums) {
        constexpr int width = 128 / sizeof(typename Output::Stored), staged = slots ? wide / width * width : 0;
#pragma unroll
        for (int first = 0; first < staged; first += width) {
            i64 column = first_column + first;
            u32 slot = take_slot(memory + warp * slots * slot_bytes, slot_bytes);
            __syncwarp();
            // Away from the edges, the epilogue's reads are at constant distances from one address.
            if (Output::reads && row + 16 <= output.rows() && column + width <= output.columns())
                fill_slot<width, true>(output, slot, row, column, &sums[first / 2]);
            else fill_slot<width, false>(output, slot, row, column, &sums[first / 2]);
            if (aligned) publish_to_engine();
            __syncwarp();
            if (!aligned) drain_by_hand<width>(output, slot, row, column);
            else if (is_elected()) store_box(map, int(column), int(row), int(output.plane()), slot);
        }
        if (row < output.rows())
            store_fragments<aligned, (wide - staged) / 16>(output, row, first_column + staged, sums + staged / 2);
    }

    // Of a swapped tile: a warp's 16 columns, from `column` on. The four warps of a group fill a slot of 64 rows by 64
    // columns of 16 bits together, and each then sends 16 of the rows.
    template <class Output>
    INLINE void write_columns(const Output &output, i64 first_row, i64 column, const Sum *sums) {
        constexpr int staged = slots && aligned && sizeof(typename Output::Stored) == 2 ? wide / 16 * 16 : 0;
        int lane = threadIdx.x % 32, group = warp / 4, quarter = warp % 4;
#pragma unroll
        for (int first = 0; first < staged; first += 64) {
            u32 slot = take_slot(memory + group * slots * 4 * slot_bytes, 4 * slot_bytes);
            u32 own = slot + (lane / 16 * 8 + lane % 8) * 128 + (2 * quarter + lane / 8 % 2 ^ lane % 8) * 16;
            sync_threads<128>(1 + group);
#pragma unroll
            for (int down = first; down < smaller(first + 64, staged); down += 16) {
                u32 words[4];
#pragma unroll
                for (int i = 0; i < 4; i++)
                    words[i] = finish_down(output, first_row + down + i / 2 * 8 + lane % 4 * 2,
                                           column + i % 2 * 8 + lane / 4, &sums[down / 2 + 2 * i]);
                store_transposed_matrices(own + (down - first) * 128, words);
            }
            publish_to_engine();
            sync_threads<128>(1 + group);
            if (!is_elected()) continue;
            if (first + 16 * quarter >= staged) store_nothing();
            else
                store_box(map, int(column) - 16 * quarter, int(first_row) + first + 16 * quarter, int(output.plane()),
                          slot + quarter * slot_bytes);
        }
#pragma unroll
        for (int first = staged; first < wide; first += 8)
            if (first_row + first < output.rows())
                store_transposed<aligned>(output, first_row + first, column, &sums[first / 2]);
    }

    // After wgmma_loop_from_registers, a lane has two neighbouring columns in each of wide / 4 rows.
    template <class Output> INLINE void write_pairs(const Output &output, i64 first_row, i64 column, const Sum *sums) {
#pragma unroll
        for (int i = 0; i < wide / 4; i++) {
            const Sum pair[] = {sums[i / 2 * 4 + i % 2], sums[i / 2 * 4 + i % 2 + 2]};
            store_run<2, aligned>(output, first_row + i / 2 * 8 + threadIdx.x % 4 * 2 + i % 2, column, pair);
        }
    }

  public:
    INLINE WgmmaEpilogue(const TensorMap &map, u32 shared, int warp)
        : map(map), memory(shared + Tile::extra_at), warp(warp) {}

    template <class Output>
    INLINE void write(const Output &output, const Share &share, const typename Tile::Sums &sums) {
#pragma unroll
        for (int strip = 0; strip < Tile::strips; strip++) {
            int place = Tile::place_of(warp, strip);
            if constexpr (!Tile::swapped) write_rows(output, share.row + place, share.column, sums[strip]);
            else if constexpr (sizeof(typename Tile::In) == 4 && !Tile::Tall::along_k)
                write_pairs(output, share.row, share.column + register_column(warp), sums[strip]);
            else write_columns(output, share.row, share.column + place, sums[strip]);
        }
    }

    // Before the block ends, and its shared memory with it.
    INLINE void flush() const {
        if (slots && aligned) await_stores<0>();
    }
};
