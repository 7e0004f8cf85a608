// A long sum in f32 loses more with every term. Adding the terms in runs, and then adding up the runs, loses far less.
#pragma once
#include "common/tile/memory.cuh"

// `sum_run(first, count)` sets the sums to those of a part of `length`, and this leaves the totals of all parts there.
// The grid's z must be 1.
template <class Length, int count, class SumRun>
INLINE void sum_in_runs(Length length, int run, f32 (&sums)[count], SumRun sum_run) {
    constexpr int width = count % 4 ? 1 : 4;
    // The totals so far are seldom needed. An index that the compiler cannot tell is 0 keeps them out of registers.
    Pack<f32, width> totals[count / width], *kept = totals + blockIdx.z;
#pragma unroll 1
    for (Length first = 0;; first += run) {
        sum_run(first, int(smaller<Length>(length - first, run)));
        if (first > 0) {
#pragma unroll
            for (int i = 0; i < count; i++) sums[i] += kept[i / width].at[i % width];
        }
        if (length - first <= run) return;
#pragma unroll
        for (int i = 0; i < count; i++) kept[i / width].at[i % width] = sums[i];
    }
}
