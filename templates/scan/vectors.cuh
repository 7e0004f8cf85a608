// A thread's part of a tile: ITEMS vectors of VEC elements, STRIDE elements apart. `remaining` counts the elements from
// its first to the tile's end. Elements past that read as the identity, and are not written.
#pragma once
#include "common/combine.cuh"
#include "common/streaming.cuh"

constexpr int WARPS = THREADS / 32, TILE = THREADS * ITEMS * VEC;

template <int STRIDE, int POLICY> struct Vectors {
    static constexpr int SPAN = (ITEMS - 1) * STRIDE + VEC;
    Value at[ITEMS][VEC];

    INLINE void load(const DTYPE *from, int remaining) {
        if (remaining >= SPAN) {
#pragma unroll
            for (int item = 0; item < ITEMS; item++) {
                Run<DTYPE, VEC> run;
                run.load<POLICY>(from + item * STRIDE);
#pragma unroll
                for (int i = 0; i < VEC; i++) at[item][i] = widen(run.get(i));
            }
            return;
        }
#pragma unroll
        for (int item = 0; item < ITEMS; item++)
#pragma unroll
            for (int i = 0; i < VEC; i++)
                at[item][i] = item * STRIDE + i < remaining ? widen(from[item * STRIDE + i]) : identity();
    }

    INLINE Value total(int item) const {
        Value total = at[item][0];
#pragma unroll
        for (int i = 1; i < VEC; i++) total = combine(total, at[item][i]);
        return total;
    }

    INLINE Value total() const {
        Value whole = identity();
#pragma unroll
        for (int item = 0; item < ITEMS; item++) whole = combine(whole, total(item));
        return whole;
    }

    // Replaces a vector by its running totals, which start from `before`, and returns the last.
    INLINE Value scan(int item, Value before) {
#pragma unroll
        for (int i = 0; i < VEC; i++) {
            Value after = combine(before, at[item][i]);
            at[item][i] = EXCLUSIVE ? before : after;
            before = after;
        }
        return before;
    }

    // Writes each value combined with `before`.
    INLINE void store(DTYPE *to, int remaining, Value before) const {
        if (remaining >= SPAN) {
#pragma unroll
            for (int item = 0; item < ITEMS; item++) {
                Run<DTYPE, VEC> run = {};
#pragma unroll
                for (int i = 0; i < VEC; i++) run.set(i, narrow<DTYPE>(combine(before, at[item][i])));
                run.store<POLICY>(to + item * STRIDE);
            }
            return;
        }
#pragma unroll
        for (int item = 0; item < ITEMS; item++)
#pragma unroll
            for (int i = 0; i < VEC; i++)
                if (item * STRIDE + i < remaining) to[item * STRIDE + i] = narrow<DTYPE>(combine(before, at[item][i]));
    }
};

INLINE int elements_in_tile(i64 n, i64 tile) { return int(smaller<i64>(n - tile * TILE, TILE)); }
