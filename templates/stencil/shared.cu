// A block stages a tile of HEIGHT x WIDTH cells and its halo in shared memory, VEC at a time, so that each is converted
// and checked against the boundary once. A thread then computes ROWS cells of one column.
#include "stencil/cell.cuh"

template <class From> __global__ void __launch_bounds__(THREADS) stencil(STENCIL_PARAMS) {
    constexpr int MARGIN = cdiv(RADIUS, VEC) * VEC;
    __shared__ alignas(16) Real tile[HEIGHT + 2 * RADIUS][WIDTH + 2 * MARGIN];
    Place place = place_in_tile(rows, cols, HEIGHT, WIDTH, 0, 0);
    Source<From>(in, in_pitch, place).template stage<VEC, THREADS>(-RADIUS, -MARGIN, tile);

    int top = threadIdx.x / WIDTH * ROWS, x = threadIdx.x % WIDTH;
    if (x > place.last_x) return;
    Out *to = out + (place.row + top) * out_pitch + place.col + x;
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        int y = top + i;
        auto near = [&](int dy, int dx) { return tile[RADIUS + y + dy][MARGIN + x + dx]; };
        Real next = step_cell(near, steps == 0 || is_kept(place, y, x), rows, cols, place, y, x SPEC_VALUES);
        if (y <= place.last_y) to[i * out_pitch] = to_out(next);
    }
}
