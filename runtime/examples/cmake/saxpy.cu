// Each thread takes ITEMS elements, a block's width apart, so that a warp's accesses stay contiguous.
__global__ void saxpy(int n, float a, const float *__restrict__ x, float *y) {
#pragma unroll
    for (int item = 0; item < ITEMS; item++) {
        int i = (blockIdx.x * ITEMS + item) * blockDim.x + threadIdx.x;
        if (i < n) y[i] += a * x[i];
    }
}
