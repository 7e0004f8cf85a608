// A tile passes through shared memory, so that both the reads and the writes run along rows. A thread turns squares of
// VEC x VEC elements in its registers, which makes every access, global or shared, VEC elements wide. Both sizes and
// both pitches are multiples of VEC.
#include "transpose/tile.cuh"

using Run = Pack<DTYPE, VEC>;
constexpr int RUNS_IN = TILE_COLS / VEC, RUNS_OUT = TILE_ROWS / VEC; // in a row of the tile, before and after
constexpr int SQUARES = RUNS_IN * RUNS_OUT / THREADS;

// Neighbouring threads write to rows that lie VEC apart. A swizzle or a run of padding moves those to other banks.
INLINE int place(int row, int run) { return row * RUNS_OUT + (SWIZZLE ? run ^ row / VEC % RUNS_OUT : run + row / VEC); }

extern "C" __global__ void __launch_bounds__(THREADS)
    transpose_tiled(i64 rows, i64 cols, i64 in_pitch, i64 out_pitch, const DTYPE *__restrict__ in,
                    DTYPE *__restrict__ out) {
    __shared__ Run turned[TILE_COLS * RUNS_OUT + (SWIZZLE ? 0 : RUNS_IN)];
    static_assert(sizeof turned == SHARED);
    auto [top, left] = tile_corner(rows, cols);
    int height = int(smaller<i64>(rows - top, TILE_ROWS)), width = int(smaller<i64>(cols - left, TILE_COLS));

    // Squares past the edge read the last one again, so that no load waits for a branch.
    Run squares[SQUARES][VEC];
    int x = threadIdx.x % RUNS_IN * VEC, y = threadIdx.x / RUNS_IN;
    const DTYPE *from = in + top * in_pitch + left + smaller(x, width - VEC);
#pragma unroll
    for (int i = 0; i < SQUARES; i++)
#pragma unroll
        for (int k = 0; k < VEC; k++)
            squares[i][k] =
                load_pack<VEC>(from + (smaller((y + i * (THREADS / RUNS_IN)) * VEC, height - VEC) + k) * in_pitch);
#pragma unroll
    for (int i = 0; i < SQUARES; i++)
#pragma unroll
        for (int j = 0; j < VEC; j++) {
            Run column;
#pragma unroll
            for (int k = 0; k < VEC; k++) column.at[k] = squares[i][k].at[j];
            turned[place(x + j, y + i * (THREADS / RUNS_IN))] = column;
        }
    __syncthreads();

    int run = threadIdx.x % RUNS_OUT, first = threadIdx.x / RUNS_OUT;
    if (run * VEC >= height) return;
    DTYPE *to = out + (left + first) * out_pitch + top + run * VEC;
#pragma unroll
    for (int i = 0; i < SQUARES * VEC; i++) {
        int below = i * (THREADS / RUNS_OUT);
        if (first + below < width) store_pack(to + below * out_pitch, turned[place(first + below, run)]);
    }
}
