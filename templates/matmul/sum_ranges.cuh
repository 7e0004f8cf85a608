// The second launch of split-K: adds the partial sums of the ranges in a fixed order, so that the result is the same
// on every run, and applies the epilogue. A thread takes RUN neighbours.
#pragma once
#include "common/early_launch.cuh"
#include "output.cuh"

// Left to itself, the compiler keeps to 32 registers, and so to half of the loads in flight.
extern "C" __global__ void __launch_bounds__(128, 4) matmul_sum(PROBLEM_PARAMETERS, int ranges, const Sum *partials) {
#if SPLIT
    constexpr int IN_FLIGHT = 16;
    const Problem p = GIVEN_PROBLEM;
    // family.yaml keeps the partial sums few enough for 32 bits.
    u32 index = (blockIdx.x * blockDim.x + threadIdx.x) * RUN, elements = u32(batch * M * N), line = index / u32(N);
    Share share = {BATCHED ? line / u32(M) : 0};
    i64 row = line - share.matrix * M, column = index - line * u32(N);
    // Testing the line, and not the index, has the division done before the wait.
    if (line >= u32(batch * M)) return;
    await_previous_launch();
    Pack<Sum, RUN> total = {};
    for (int first = 0; first < ranges; first += IN_FLIGHT) {
        Pack<Sum, RUN> parts[IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++)
            parts[i] = load_pack<RUN>(partials + (smaller(first + i, ranges - 1) * elements + index));
#pragma unroll
        for (int i = 0; i < IN_FLIGHT * RUN; i++)
            if (first + i / RUN < ranges) total.at[i % RUN] += parts[i / RUN].at[i % RUN];
    }
    store_whole(p.c_at(share.matrix, row, column), Output{p, share}.finish_run<RUN>(row, column, total.at));
#endif
}
