// Takes about MICROSECONDS at a clock of 2 GHz, and in proportion at any other.
extern "C" __global__ void spin(int n, float *y) {
    for (long long start = clock64(); clock64() - start < MICROSECONDS * 2000;) {
    }
    for (int i = threadIdx.x; i < n; i += blockDim.x) y[i] += 1;
}
