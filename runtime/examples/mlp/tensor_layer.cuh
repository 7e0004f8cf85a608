// A layer on the tensor cores, for a precision whose mma() multiplies 16 samples by 8 outputs over 16 bytes of input.
//
// Tiling: the warps deal out the groups of 8 outputs, and each takes all ROWS samples. Lane 4 * line + part supplies
// one word of samples `line` and `line + 8` and of output `line`. It receives outputs 2 * part and 2 * part + 1 of
// those two samples.
// Layout: a sum does not care in which order it takes the inputs, if samples and weights agree. So a lane reads up to
// four neighbouring words at once, and gives one to each of as many instructions.
#pragma once
#include "network.cuh"

template <class P, int IN, int OUT> struct TensorLayer {
    static constexpr int WARPS = THREADS / 32, GROUPS = (OUT / 8 + WARPS - 1) / WARPS;
    // A lane's share of a row: READS reads of WORDS words.
    static constexpr int SHARE = IN * sizeof(typename P::Value) / 16, WORDS = SHARE < 4 ? SHARE : 4;
    static constexpr int READS = SHARE / WORDS;
    static_assert(ROWS % 16 == 0 && (OUT / 8 % WARPS == 0 || GROUPS == 1), "a warp has all its groups, or none");
    using Run = Pack<unsigned, WORDS>;

    const int warp = threadIdx.x / 32, line = threadIdx.x % 32 / 4, part = threadIdx.x % 4;
    Run weights[GROUPS][READS];
    float biases[GROUPS][2], scales[GROUPS][2];

    __device__ bool is_idle() const { return OUT / 8 < WARPS && warp >= OUT / 8; }
    __device__ int first_output(int group) const { return 8 * (warp + group * WARPS); }
    __device__ Run read_run(const void *row, int read) const { return static_cast<const Run *>(row)[4 * read + part]; }

    __device__ __forceinline__ explicit TensorLayer(Parameters<P> given) {
        if (is_idle()) return;
#pragma unroll
        for (int group = 0; group < GROUPS; group++) {
#pragma unroll
            for (int read = 0; read < READS; read++)
                weights[group][read] = read_run(given.weights + (first_output(group) + line) * IN, read);
#pragma unroll
            for (int i = 0; i < 2; i++) {
                biases[group][i] = given.biases[first_output(group) + 2 * part + i];
                scales[group][i] = given.scale(first_output(group) + 2 * part + i);
            }
        }
    }

    template <class To> __device__ __forceinline__ void apply(const Activations<P, IN> &from, To &to, int) const {
        if (is_idle()) return;
        typename P::Sum sums[ROWS / 16][GROUPS][4] = {};
#pragma unroll
        for (int read = 0; read < READS; read++)
#pragma unroll
            for (int tile = 0; tile < ROWS / 16; tile++) {
                Run upper = read_run(from.at[16 * tile + line], read);
                Run lower = read_run(from.at[16 * tile + line + 8], read);
#pragma unroll
                for (int word = 0; word < WORDS; word++)
#pragma unroll
                    for (int group = 0; group < GROUPS; group++)
                        P::mma(sums[tile][group], upper.at[word], lower.at[word], weights[group][read].at[word]);
            }
#pragma unroll
        for (int tile = 0; tile < ROWS / 16; tile++)
#pragma unroll
            for (int group = 0; group < GROUPS; group++)
#pragma unroll
                for (int i = 0; i < 4; i++)
                    to.put(16 * tile + line + i / 2 * 8, first_output(group) + 2 * part + i % 2,
                           fmaf(float(sums[tile][group][i]), scales[group][i % 2], biases[group][i % 2]));
    }
};
