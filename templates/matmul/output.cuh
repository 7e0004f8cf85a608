// Where a block's sums go: through the epilogue into C, or with SPLIT into scratch memory as [range][matrix][M][N].
#pragma once
#include "problem.cuh"

#ifndef SPLIT
#define SPLIT 0
#endif

#if SPLIT
using Stored = Sum;
#else
using Stored = Out;
#endif

struct Output {
    const Problem &p;
    const Share &share;
    Sum *partials;

    // Unless the run is known to be INSIDE, elements past an edge take the epilogue of the last one inside, so that it
    // reads nothing out of bounds.
    template <int COUNT, bool INSIDE = false>
    INLINE Pack<Out, COUNT> finish_run(i64 row, i64 column, const Sum *sums, bool rehearsal = false) const {
        Pack<Out, COUNT> run;
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            run.at[i] = finish(p, sums[i], share.matrix, INSIDE ? row : smaller(row, p.M - 1),
                               INSIDE ? column + i : smaller(column + i, p.N - 1), rehearsal);
        return run;
    }

    template <int COUNT, bool INSIDE = false>
    INLINE Pack<Stored, COUNT> stored_run(i64 row, i64 column, const Sum *sums) const {
#if SPLIT
        Pack<Sum, COUNT> run;
#pragma unroll
        for (int i = 0; i < COUNT; i++) run.at[i] = sums[i];
        return run;
#else
        return finish_run<COUNT, INSIDE>(row, column, sums);
#endif
    }

    INLINE i64 plane() const { return SPLIT ? share.range * p.batch + share.matrix : share.matrix; }
    INLINE i64 pitch() const { return SPLIT ? p.N : p.ldc; }
    INLINE Stored *at(i64 row, i64 column) const {
#if SPLIT
        return partials + (plane() * p.M + row) * p.N + column;
#else
        return p.c_at(share.matrix, row, column);
#endif
    }

    // With WHOLE, the run is aligned, and lies either inside the matrix or outside.
    template <bool WHOLE, class T, int COUNT>
    INLINE void put(T *to, i64 row, i64 column, const Pack<T, COUNT> &run) const {
        if (WHOLE && row < p.M && column < p.N) store_whole(to, run);
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            if (!WHOLE && row < p.M && column + i < p.N) to[i] = run.at[i];
    }

    // COUNT neighbours of one row.
    template <int COUNT, bool WHOLE> INLINE void store(i64 row, i64 column, const Sum *sums) const {
        put<WHOLE>(at(row, column), row, column, stored_run<COUNT>(row, column, sums));
    }

    // A warp's 16 x 16 sums as the tensor cores leave them: a lane has two neighbours in each of two rows and of two
    // halves. Lanes trade 16-bit results first, so that a row's 32 bytes are written at once.
    template <bool WHOLE> INLINE void store_fragment(i64 first_row, i64 first_column, const Sum *sums) const {
        int lane = threadIdx.x % 32;
#pragma unroll
        for (int lower = 0; lower < 2; lower++) {
            i64 row = first_row + lane / 4 + 8 * lower, column = first_column + lane % 4 * 2;
            if constexpr (WHOLE && !SPLIT && sizeof(Out) == 2) {
                u32 left = bits_of<u32>(finish_run<2>(row, column, sums + 2 * lower));
                u32 right = bits_of<u32>(finish_run<2>(row, column + 8, sums + 4 + 2 * lower));
                u32 traded = __shfl_xor_sync(~0u, lane % 2 ? left : right, 1);
                Pack<u32, 2> four = {{lane % 2 ? traded : left, lane % 2 ? right : traded}};
                column += lane % 2 ? 6 : 0;
                put<true>(reinterpret_cast<u32 *>(p.c_at(share.matrix, row, column)), row, column, four);
            } else {
                store<2, WHOLE>(row, column, sums + 2 * lower);
                store<2, WHOLE>(row, column + 8, sums + 4 + 2 * lower);
            }
        }
    }
};
