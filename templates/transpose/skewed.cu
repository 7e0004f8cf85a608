// Shared tiles for an output whose rows start anywhere within a 32-byte sector. Each row of a block's output moves
// back to the start of its sector, so that no two blocks share a sector and L2 never has to merge halves of one. To
// cover that, a block reads SKEW more rows above its tile.
#include "transpose/tile.cuh"

constexpr int LOADS = (TILE_ROWS + SKEW) * TILE_COLS / THREADS, STORES = TILE_ROWS * TILE_COLS / THREADS;

extern "C" __global__ void __launch_bounds__(THREADS)
    transpose_skewed(i64 rows, i64 cols, i64 in_pitch, i64 out_pitch, const DTYPE *__restrict__ in,
                     DTYPE *__restrict__ out) {
    __shared__ DTYPE turned[TILE_COLS][TILE_ROWS + SKEW + 1];
    static_assert(sizeof turned == SHARED);
    auto [top, left] = tile_corner(rows + SKEW - 1, cols);
    // The input's rows, counted from `top`.
    int lowest = top ? -SKEW : 0, highest = int(smaller<i64>(rows - top, TILE_ROWS)) - 1;
    int width = int(smaller<i64>(cols - left, TILE_COLS));

    DTYPE held[LOADS];
    int x = threadIdx.x % TILE_COLS, y = threadIdx.x / TILE_COLS;
    const DTYPE *from = in + top * in_pitch + left + smaller(x, width - 1);
#pragma unroll
    for (int i = 0; i < LOADS; i++)
        held[i] = from[smaller(larger(y + i * (THREADS / TILE_COLS) - SKEW, lowest), highest) * in_pitch];
#pragma unroll
    for (int i = 0; i < LOADS; i++) turned[x][y + i * (THREADS / TILE_COLS)] = held[i];
    __syncthreads();

    int first = threadIdx.x / TILE_ROWS;
    DTYPE *to = out + (left + first) * out_pitch + top;
#pragma unroll
    for (int i = 0; i < STORES; i++, to += THREADS / TILE_ROWS * out_pitch) {
        int col = first + i * (THREADS / TILE_ROWS);
        int row = int(threadIdx.x % TILE_ROWS) - int(u32(reinterpret_cast<u64>(to)) % 32 / ELEMENT);
        if (col < width && row >= lowest && row <= highest) to[row] = turned[col][row + SKEW];
    }
}
