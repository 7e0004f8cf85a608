// A 15x15 convolution that is slow to compile on purpose: every loop is unrolled. A block stages its part of the
// input in shared memory, and each thread sums TILE_X by TILE_Y outputs, a block's width and height apart. The input
// has a border of 14 rows and columns. Any size of output is right.
#define FILTER 15

extern "C" __global__ void __launch_bounds__(BLOCK_X *BLOCK_Y)
    convolution(int rows, int cols, const float *__restrict__ in, const float *__restrict__ weights, float *out) {
    constexpr int WIDTH = BLOCK_X * TILE_X + FILTER - 1, HEIGHT = BLOCK_Y * TILE_Y + FILTER - 1;
    __shared__ float staged[HEIGHT][WIDTH + PADDING], filter[FILTER * FILTER];
    int left = blockIdx.x * BLOCK_X * TILE_X, top = blockIdx.y * BLOCK_Y * TILE_Y;
    int thread = threadIdx.y * BLOCK_X + threadIdx.x;
    for (int i = thread; i < FILTER * FILTER; i += BLOCK_X * BLOCK_Y) filter[i] = weights[i];
    for (int i = thread; i < WIDTH * HEIGHT; i += BLOCK_X * BLOCK_Y) {
        int row = top + i / WIDTH, col = left + i % WIDTH;
        bool inside = row < rows + FILTER - 1 && col < cols + FILTER - 1;
        staged[i / WIDTH][i % WIDTH] = inside ? in[(long long)row * (cols + FILTER - 1) + col] : 0;
    }
    __syncthreads();

    float sums[TILE_Y][TILE_X] = {};
#pragma unroll
    for (int i = 0; i < FILTER; i++)
#pragma unroll
        for (int j = 0; j < FILTER; j++)
#pragma unroll
            for (int y = 0; y < TILE_Y; y++)
#pragma unroll
                for (int x = 0; x < TILE_X; x++)
                    sums[y][x] +=
                        staged[threadIdx.y + y * BLOCK_Y + i][threadIdx.x + x * BLOCK_X + j] * filter[i * FILTER + j];
#pragma unroll
    for (int y = 0; y < TILE_Y; y++)
#pragma unroll
        for (int x = 0; x < TILE_X; x++) {
            int row = top + threadIdx.y + y * BLOCK_Y, col = left + threadIdx.x + x * BLOCK_X;
            if (row < rows && col < cols) out[(long long)row * cols + col] = sums[y][x];
        }
}
