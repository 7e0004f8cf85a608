// The network with i8 weights and activations, summed exactly in i32. An output is sum * scale + bias, which a hidden
// layer rounds and saturates. Needs sm_75.
#include "tensor_layer.cuh"

struct I8 {
    using Value = signed char;
    using Sum = int;
    static constexpr bool SCALED = true;

    static __device__ Value narrow(float value) { return Value(__float2int_rn(fminf(fmaxf(value, -127), 127))); }
    static __device__ Sum widen(Value value) { return value; }
    static __device__ void mma(Sum *sums, unsigned upper, unsigned lower, unsigned weights) {
#if __CUDA_ARCH__ >= 800
        asm volatile("mma.sync.aligned.m16n8k16.row.col.s32.s8.s8.s32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
                     : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
                     : "r"(upper), "r"(lower), "r"(weights));
#else
        for (int half = 0; half < 2; half++)
            asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
                         : "+r"(sums[2 * half]), "+r"(sums[2 * half + 1])
                         : "r"(half ? lower : upper), "r"(weights));
#endif
    }
};

__global__ void __launch_bounds__(THREADS) mlp(long long batch, const float *x, float x_scale, const I8::Value *weights,
                                               const float *scales, const float *biases, float *y) {
    forward<I8, TensorLayer>(batch, x, x_scale, {weights, biases, scales}, y);
}

__global__ void mlp_plain(long long batch, const float *x, float x_scale, const I8::Value *weights, const float *scales,
                          const float *biases, float *y) {
    forward_plain<I8>(batch, x, x_scale, {weights, biases, scales}, y);
}
