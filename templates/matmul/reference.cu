// The reference: every sum in f64 (for i8, in 64-bit integers), rounded once. A thread computes one element.
#include "arguments.cuh"

#if WEIGHTS_U4 || WEIGHTS_I8
// Reads the order that common/tile/quantised.cuh describes.
INLINE In weight_at(const In *packed, i64 depth, i64 column, i64 k) {
#if WEIGHTS_U4
    constexpr int bits = 4;
#else
    constexpr int bits = 8;
#endif
#if GROUP_CHANNEL
    constexpr int group = 128;
#else
    constexpr int group = smaller(GROUP, 128);
#endif
    // Places count 16-bit elements, of which a lane has bits / 2 for each instruction.
    constexpr int codes = 128 * bits, set = ZERO_POINTS ? 32 : 16, mask = (1 << bits) - 1;
    const In *block =
        packed + ((column / 64 * cdiv<i64>(depth, 128) + k / 128) * 4 + column % 64 / 16) * (codes + 128 / group * set);
    int lane = column % 8 * 4 + k % 8 / 2, upper = column % 16 / 8, bit = (k % 16 / 8 * 2 + upper) * bits;
    int place = ((k % 128 / 32 * 32 + lane) * 2 + k % 32 / 16) * bits / 2 + bit / 16 * 2 + k % 2;
    const In *scale = block + codes + k % 128 / group * set + column % 8 * 2 + upper;
    int code = block[place].bits >> bit % 16 & mask, zero = ZERO_POINTS ? scale[16].bits & mask : 1 << (bits - 1);
    return narrow<In>(f32(code - zero) * widen(*scale));
}
#endif

extern "C" __global__ void matmul_reference(PROBLEM_PARAMETERS) {
    // Elements from one row, column or k to the next.
#if LAYOUT_TN || LAYOUT_TT
    const i64 a_row = 1, a_k = lda;
#else
    const i64 a_row = lda, a_k = 1;
#endif
#if LAYOUT_NT || LAYOUT_TT
    const i64 b_column = ldb, b_k = 1;
#else
    const i64 b_column = 1, b_k = ldb;
#endif
    for (i64 index = i64(blockIdx.x) * blockDim.x + threadIdx.x; index < batch * M * N;
         index += i64(gridDim.x) * blockDim.x) {
        i64 matrix = index / (M * N), row = index / N % M, column = index % N;
        const In *a = A + matrix * stride_a + row * a_row, *b = B + matrix * stride_b + column * b_column;
#if DTYPE_I8
        i64 sum = 0;
#else
        f64 sum = 0;
#endif
#if WEIGHTS_U4 || WEIGHTS_I8
        for (i64 k = 0; k < K; k++) sum += f64(widen(a[k])) * widen(weight_at(B, K, column, k));
#else
        for (i64 k = 0; k < K; k++) sum += decltype(sum)(widen(a[k * a_k])) * widen(b[k * b_k]);
#endif
        Out *element = C + matrix * stride_c + row * ldc + column;
        *element = narrow<Out>(run_epilogue(GIVEN_PROBLEM, Sum(sum), matrix, row, column, element));
    }
}
