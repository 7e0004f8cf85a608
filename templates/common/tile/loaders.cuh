// Loaders bring an operand from global memory into a SharedTile, one step of K after the other, for mma_loop. Every
// thread of the block has one, and the loop calls a single function of it:
//
//   template <int parts> void copy(u32 tile, int depth, int part)
//
// That starts share `part` of `parts` of the current step's copies, and the last part moves on to the next step.
// `depth` is how much of K is left; whatever lies past it, or outside the matrix, must be staged as zeros.
#pragma once
#include "common/streaming.cuh"
#include "common/tile/shared_tile.cuh"

// A chunk of which `count` elements exist. An `aligned` one starts on 16 bytes, and exists either whole or not at all.
template <bool aligned, class In> INLINE void copy_chunk(u32 to, const In *from, int count) {
    constexpr int chunk = 16 / sizeof(In);
    if constexpr (aligned) {
        copy_async_or_zero<16>(to, from, count > 0);
    } else if constexpr (sizeof(In) >= 4) {
#pragma unroll
        for (int i = 0; i < chunk; i++) copy_async_or_zero<sizeof(In)>(to + i * sizeof(In), from + i, i < count);
    } else {
        Pack<In, chunk> values = {};
#pragma unroll
        for (int i = 0; i < chunk; i++)
            if (i < count) values.at[i] = from[i];
        store_pack(at_shared<In>(to), values);
    }
}

// A matrix whose lines are `pitch` elements apart.
template <class Shared, int threads, bool aligned> class Dense {
    using In = typename Shared::In;
    static constexpr bool along_k = Shared::along_k;
    // In each pass, the block copies `line_stride` lines.
    static constexpr int line_stride = threads / Shared::chunks, passes = cdiv(Shared::lines, line_stride);
    static_assert(line_stride >= 1, "a block copies at least one line at a time");

    const In *from;
    i64 pitch;
    int line, along, inside;

  public:
    // The tile starts at `place` of the `extent` rows or columns of `matrix`, and at `first_k`.
    INLINE Dense(const In *matrix, i64 pitch, i64 place, i64 extent, i64 first_k)
        : pitch(pitch), line(threadIdx.x / Shared::chunks), along(threadIdx.x % Shared::chunks * Shared::chunk),
          inside(int(smaller<i64>(Shared::extent, extent - place))) {
        from = matrix + (line + (along_k ? place : first_k)) * pitch + along + (along_k ? first_k : place);
    }

    // Asks L2 for this thread's first chunk. That reads nothing, so an early launch may do it before its wait.
    INLINE void prefetch(int depth) const {
        if (line < (along_k ? inside : depth) && along < (along_k ? depth : inside)) prefetch_to_l2(from);
    }

    template <int parts> INLINE void copy(u32 tile, int depth, int part) {
        constexpr int copies = passes * Shared::panels;
        int lines = along_k ? inside : depth, count = (along_k ? depth : inside) - along;
#pragma unroll
        for (int index = part * copies / parts; index < (part + 1) * copies / parts; index++) {
            int first = index / Shared::panels * line_stride, panel = index % Shared::panels;
            int skipped = panel * Shared::line_length;
            u32 to = line_stride % 8 ? Shared::offset(first + line, along * sizeof(In))
                                     : first * Shared::line_bytes + Shared::offset(line, along * sizeof(In));
            if (first + line_stride <= Shared::lines || first + line < Shared::lines)
                copy_chunk<aligned>(tile + panel * Shared::panel_bytes + to, from + first * pitch + skipped,
                                    first + line < lines ? count - skipped : 0);
        }
        if (part == parts - 1) from += along_k ? Shared::depth : Shared::depth * pitch;
    }
};
