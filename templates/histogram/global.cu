// An atomic addition in global memory for each sample.
//
// Limit: additions to one cache line queue up in L2, so it suits only few samples in many bins.
#include "bins.cuh"
#include "merge.cuh"

extern "C" __global__ void histogram_global(i64 n, const DTYPE *__restrict__ in, u32 *counts) {
    for (i64 i = i64(blockIdx.x) * blockDim.x + threadIdx.x; i < n; i += i64(gridDim.x) * blockDim.x) {
        u32 bin = bin_of(in[i]);
        if (bin != OUTSIDE) atomicAdd(counts + bin, 1);
    }
}
