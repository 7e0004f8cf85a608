// One element a thread, so that small blocks are clearly slower than large ones.
extern "C" __global__ void twice(int n, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = 2 * x[i];
}
