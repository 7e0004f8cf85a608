// One thread for each output, summing in double precision.
extern "C" __global__ void convolution_plain(int rows, int cols, const float *in, const float *weights, float *out) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y;
    if (col >= cols) return;
    double sum = 0;
    for (int i = 0; i < 15; i++)
        for (int j = 0; j < 15; j++)
            sum += (double)in[(long long)(row + i) * (cols + 14) + col + j] * weights[i * 15 + j];
    out[(long long)row * cols + col] = (float)sum;
}
