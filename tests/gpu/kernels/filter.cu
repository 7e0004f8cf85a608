// All that an own kernel can use: a local include, a flag, constants, a template, scratch memory and two steps.
#include <stdint.h>

#include "filter_taps.cuh"

namespace signal {
// 48 KiB of dynamic shared memory and a little static memory pass the default limit only together.
template <int BLOCK> __global__ void convolve(int64_t n, const float *x, float *sums) {
    __shared__ float weights[TAPS];
    extern __shared__ float window[];
    int64_t first = int64_t(blockIdx.x) * BLOCK;
    if (threadIdx.x < TAPS) weights[threadIdx.x] = taps[threadIdx.x];
    for (int i = threadIdx.x; i < BLOCK + TAPS; i += BLOCK) window[i] = first + i < n ? x[first + i] : 0;
    __syncthreads();
    float sum = 0;
    for (int t = 0; t < TAPS; t++) sum += weights[t] * window[threadIdx.x + t];
    if (first + threadIdx.x < n) sums[first + threadIdx.x] = sum;
}
} // namespace signal

__global__ void amplify(unsigned n, const float *sums, float *y) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = float(gain) * sums[i];
}

__global__ void plain(size_t n, const float *x, float *y) {
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int t = 0; t < TAPS && i + t < n; t++) sum += taps[t] * x[i + t];
    if (i < n) y[i] = float(gain) * sum;
}
