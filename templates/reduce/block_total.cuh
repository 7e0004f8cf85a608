// A block's share of the terms, combined in an order that depends only on n, the knobs and the grid.
//
// Tiling: a tile is ITEMS rows of THREADS vectors of VEC elements, and the blocks stride over the tiles. A thread keeps
// a total for each row, so that its additions overlap and its sums stay short.
// Layout: every buffer is aligned to its vector, or to 16 bytes.
#pragma once
#include "body.cuh"
#include "common/combine.cuh"
#include "common/elements.cuh"
#include "result.cuh"

constexpr int WARPS = THREADS / 32;

template <int COUNT> INLINE Value total_of(Elements<COUNT, HINT> &run SPEC_PARAMETERS) {
    Value total = run.template apply<Value>(0 SPEC_FORWARDED);
#pragma unroll
    for (int i = 1; i < COUNT; i++) total = combine(total, run.template apply<Value>(i SPEC_FORWARDED));
    return total;
}

INLINE void add_rows(Value (&totals)[ITEMS], i64 first, int remaining SPEC_PARAMETERS) {
    Elements<VEC, HINT> rows[ITEMS];
#pragma unroll
    for (int row = 0; row < ITEMS; row++)
        if (row * THREADS < remaining) rows[row].load(first + row * THREADS * VEC SPEC_FORWARDED);
#pragma unroll
    for (int row = 0; row < ITEMS; row++)
        if (row * THREADS < remaining) totals[row] = combine(totals[row], total_of(rows[row] SPEC_FORWARDED));
}

// The first warp gets the result.
INLINE Value block_total(i64 n SPEC_PARAMETERS) {
    constexpr int TILE = THREADS * ITEMS;
    __shared__ Value warp_totals[WARPS];
    Value totals[ITEMS];
#pragma unroll
    for (int row = 0; row < ITEMS; row++) totals[row] = identity();

    i64 vectors = u64(n) / VEC, own = i64(blockIdx.x) * TILE + threadIdx.x;
#pragma unroll 1
    for (; own + (TILE - THREADS) < vectors; own += i64(gridDim.x) * TILE)
        add_rows(totals, own * VEC, TILE SPEC_FORWARDED);
    if (ITEMS > 1 && own < vectors) add_rows(totals, own * VEC, int(vectors - own) SPEC_FORWARDED);

    i64 leftover = vectors * VEC + threadIdx.x;
    if (VEC > 1 && blockIdx.x == 0 && leftover < n) {
        Elements<1, HINT> single;
        single.load(leftover SPEC_FORWARDED);
        totals[0] = combine(totals[0], total_of(single SPEC_FORWARDED));
    }
#pragma unroll
    for (int row = 1; row < ITEMS; row++) totals[0] = combine(totals[0], totals[row]);
    return combine_block<WARPS>(totals[0], warp_totals);
}
