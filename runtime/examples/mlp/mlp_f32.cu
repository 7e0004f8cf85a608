// The network in true f32, on the CUDA cores.
//
// Tiling: LANES neighbouring threads share OWN outputs, and each has a part of the inputs. The largest layer takes the
// whole block, with COLUMNS outputs a thread, so that one read of an activation serves as many weights. For the
// others the block forms teams, which take turns at the samples. A thread has UNROLL samples in flight.
#include "network.cuh"

struct F32 {
    using Value = float;
    using Sum = float;
    static constexpr bool SCALED = false;

    static __device__ Value narrow(float value) { return value; }
    static __device__ Sum widen(Value value) { return value; }
};

template <class P, int IN, int OUT> struct CoreLayer {
    static constexpr int OWN = IN == WIDE ? COLUMNS : 1, LANES = IN == WIDE ? THREADS * OWN / OUT : IN / 16;
    static constexpr int TEAM = LANES * OUT / OWN, READS = IN / 4 / LANES;
    static_assert(OWN <= LANES && 32 % LANES == 0 && TEAM % 32 == 0 && THREADS % TEAM == 0, "teams are whole warps");
    using Run = Pack<float, 4>;

    const int part = threadIdx.x % LANES, first_output = threadIdx.x % TEAM / LANES * OWN;
    Run weights[OWN][READS];
    float bias; // of the one output that this thread stores

    __device__ Run read_run(const void *row, int read) const {
        return static_cast<const Run *>(row)[LANES * read + part];
    }

    __device__ __forceinline__ explicit CoreLayer(Parameters<P> given) {
#pragma unroll
        for (int i = 0; i < OWN * READS; i++)
            weights[i / READS][i % READS] = read_run(given.weights + (first_output + i / READS) * IN, i % READS);
        bias = given.biases[first_output + part % OWN];
    }

    __device__ __forceinline__ float output_for(const float *sample) const {
        float sums[OWN] = {}, stored = 0;
#pragma unroll
        for (int read = 0; read < READS; read++) {
            Run values = read_run(sample, read);
#pragma unroll
            for (int i = 0; i < 4 * OWN; i++) sums[i % OWN] += values.at[i / OWN] * weights[i % OWN][read].at[i / OWN];
        }
#pragma unroll
        for (int i = 0; i < OWN; i++) {
            for (int distance = 1; distance < LANES; distance *= 2) sums[i] += __shfl_xor_sync(~0u, sums[i], distance);
            if (i == part % OWN) stored = sums[i];
        }
        return stored + bias;
    }

    template <class To> __device__ __forceinline__ void apply(const Activations<P, IN> &from, To &to, int rows) const {
        for (int first = threadIdx.x / TEAM * UNROLL; first < rows; first += THREADS / TEAM * UNROLL) {
            float outputs[UNROLL];
#pragma unroll
            for (int i = 0; i < UNROLL; i++) outputs[i] = output_for(from.at[first + i]);
#pragma unroll
            for (int i = 0; i < UNROLL; i++)
                if (part < OWN) to.put(first + i, first_output + part, outputs[i]);
        }
    }
};

__global__ void __launch_bounds__(THREADS)
    mlp(long long batch, const float *x, const float *weights, const float *biases, float *y) {
    forward<F32, CoreLayer>(batch, x, 1, {weights, biases, nullptr}, y);
}

__global__ void mlp_plain(long long batch, const float *x, const float *weights, const float *biases, float *y) {
    forward_plain<F32>(batch, x, 1, {weights, biases, nullptr}, y);
}
