// Pixels go straight to registers through the read-only cache, which serves the halos that threads have in common.
#include "conv2d/patch.cuh"

extern "C" __global__ void __launch_bounds__(THREADS)
    conv2d(i64 rows, i64 cols, i64 in_pitch, i64 out_pitch, const In *__restrict__ in, const f32 *__restrict__ weights,
           Out *__restrict__ out) {
    __shared__ Filter filter;
    filter.stage(weights);
    __syncthreads();

    Place place = patch_place(rows, cols);
    if (place.last_y < 0 || place.last_x < 0) return;
    Source<In> source(in, in_pitch, place);
    f32 sums[ROWS][COLS] = {};
    filter_patch(
        filter, [&](int y, Pixels &pixels) { source.read_row<BEFORE, COLS, AFTER>(y - ABOVE, pixels); }, sums);
    write_patch(out, out_pitch, place, sums);
}
