// One element a thread. A warp reads along a row, so each of its writes goes to a sector of its own.
#include "common/convert.cuh"

extern "C" __global__ void transpose_naive(i64 rows, i64 cols, i64 in_pitch, i64 out_pitch, const DTYPE *in,
                                           DTYPE *out) {
    u32 across = u32(cdiv<i64>(cols, 32));
    i64 row = i64(blockIdx.x / across) * blockDim.y + threadIdx.y, col = i64(blockIdx.x % across) * 32 + threadIdx.x;
    if (row < rows && col < cols) out[col * out_pitch + row] = in[row * in_pitch + col];
}
