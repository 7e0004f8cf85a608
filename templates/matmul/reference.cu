// The reference: every sum in f64 (for i8, in 64-bit integers), rounded once. A thread computes one element, and
// shares with the strategies only the addressing and the spec's epilogue.
#include "problem.cuh"

extern "C" __global__ void matmul_reference(PROBLEM_PARAMETERS) {
    const Problem p = GIVEN_PROBLEM;
    for (i64 index = i64(blockIdx.x) * blockDim.x + threadIdx.x; index < batch * M * N;
         index += i64(gridDim.x) * blockDim.x) {
        i64 matrix = index / (M * N), row = index / N % M, column = index % N;
#if DTYPE_I8
        i64 sum = 0;
#else
        f64 sum = 0;
#endif
        for (i64 k = 0; k < K; k++)
            sum += decltype(sum)(widen(*p.a_at(matrix, row, k))) * widen(*p.b_at(matrix, k, column));
        *p.c_at(matrix, row, column) = finish(p, Sum(sum), matrix, row, column);
    }
}
