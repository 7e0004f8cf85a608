// The reference: a thread moves one element, and shares no code with a strategy.
#include "common/convert.cuh"

extern "C" __global__ void transpose_reference(i64 rows, i64 cols, i64 in_pitch, i64 out_pitch, const DTYPE *in,
                                               DTYPE *out) {
    for (i64 index = i64(blockIdx.x) * blockDim.x + threadIdx.x; index < rows * cols;
         index += i64(gridDim.x) * blockDim.x)
        out[index / rows * out_pitch + index % rows] = in[index % rows * in_pitch + index / rows];
}
