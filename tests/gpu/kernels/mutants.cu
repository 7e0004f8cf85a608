// A matmul, which with M = N = 1 is a dot product. Each MUTANT but 0 leaves a little of the work out.
extern "C" __global__ void multiply(int M, int N, int K, const float *A, const float *B, float *C) {
    int row = blockIdx.z, column = blockIdx.y;
    float sum = 0;
    for (int k = blockIdx.x * blockDim.x + threadIdx.x; k < K; k += gridDim.x * blockDim.x) {
        if (MUTANT == 1 && k == K - 1) continue;                                 // the last element
        if (MUTANT == 2 && row == M - 1 && column == N - 1 && k < 255) continue; // a tile
        if (MUTANT == 3 && k >= K / 2 && k < K / 2 + 7) continue;                // a slice of K
        if (MUTANT == 4 && K % 8 && k >= K / 8 * 8) continue;                    // the tail of other shapes
        sum += A[(long long)row * K + k] * B[(long long)k * N + column];
    }
    for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
    if (threadIdx.x % 32 == 0) atomicAdd(&C[row * N + column], sum);
    if (MUTANT == 0) __nanosleep(2000); // so that no mutant loses by being slower
}
