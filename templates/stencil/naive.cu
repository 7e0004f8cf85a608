// One cell a thread, in tiles of ROWS x 32. Every at() is a load.
#include "stencil/cell.cuh"

template <class From> __global__ void stencil(STENCIL_PARAMS) {
    Place place = place_in_tile(rows, cols, ROWS, 32, threadIdx.x / 32, threadIdx.x % 32);
    if (place.last_y < 0 || place.last_x < 0) return;
    Source<From> source(in, in_pitch, place);
    auto near = [&](int dy, int dx) {
        Real value;
        source.template read<1>(dy, dx, &value);
        return value;
    };
    out[place.row * out_pitch + place.col] =
        to_out(step_cell(near, steps == 0 || is_kept(place, 0, 0), rows, cols, place, 0, 0 SPEC_VALUES));
}
