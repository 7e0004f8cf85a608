// The network with f16 weights and activations, summed in f32. Needs sm_75.
#include "tensor_layer.cuh"

struct F16 {
    using Value = unsigned short;
    using Sum = float;
    static constexpr bool SCALED = false;

    static __device__ Value narrow(float value) {
        Value bits;
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
        return bits;
    }
    static __device__ Sum widen(Value bits) {
        float value;
        asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
        return value;
    }
    static __device__ void mma(Sum *sums, unsigned upper, unsigned lower, unsigned weights) {
        asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
                     : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                     : "r"(upper), "r"(lower), "r"(weights));
    }
};

__global__ void __launch_bounds__(THREADS)
    mlp(long long batch, const float *x, const F16::Value *weights, const float *biases, float *y) {
    forward<F16, TensorLayer>(batch, x, 1, {weights, biases, nullptr}, y);
}

__global__ void mlp_plain(long long batch, const float *x, const F16::Value *weights, const float *biases, float *y) {
    forward_plain<F16>(batch, x, 1, {weights, biases, nullptr}, y);
}
