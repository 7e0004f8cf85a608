// FUSE steps for one pass over memory. A warp marches down a strip of 32 * VEC columns, for ROWS rows. For each step it
// keeps the last SPAN rows in registers; a row that one step finishes enters the next step's window, RADIUS rows
// behind. Neighbours to the sides come by shuffle. Each step spoils RADIUS more columns at both edges of the strip, so
// strips overlap by 2 * HALO, and a march starts FUSE * RADIUS rows early and ends as late.
#include "stencil/cell.cuh"

constexpr int LAG = FUSE * RADIUS, USEFUL = 32 * VEC - 2 * HALO;
using Window = Real[SPAN][VEC + 2 * RADIUS];

// Gives the cells of row y that lie outside the grid their values, as far as the columns decide them.
INLINE void apply_boundary(Real (&cells)[VEC], const Place &place, int y) {
    if constexpr (OUTSIDE_IS_ZERO) {
#pragma unroll
        for (int x = 0; x < VEC; x++) cells[x] = place.has_row(y) && place.has_col(0) ? cells[x] : 0;
    } else if constexpr (!BORDER_STAYS) {
        int lane = threadIdx.x % 32;
        Real first = __shfl_sync(~0u, cells[0], lane + place.first_x / VEC);
        Real last = __shfl_sync(~0u, cells[VEC - 1], lane + (place.last_x + 1) / VEC - 1);
#pragma unroll
        for (int x = 0; x < VEC; x++) cells[x] = place.first_x > 0 ? first : place.last_x < 0 ? last : cells[x];
    }
}

// Row y replaces the window's oldest row, which is in `slot`.
template <bool CAREFUL> INLINE void enter_row(Window &window, int slot, Real (&cells)[VEC], const Place &place, int y) {
    if constexpr (CAREFUL) apply_boundary(cells, place, y);
#pragma unroll
    for (int i = 0; i < VEC + 2 * RADIUS; i++) {
        int x = i - RADIUS, lanes = (x + RADIUS * VEC) / VEC - RADIUS;
        Real value = cells[x - lanes * VEC];
        if (lanes < 0) value = __shfl_up_sync(~0u, value, -lanes);
        if (lanes > 0) value = __shfl_down_sync(~0u, value, lanes);
        // Clamping repeats the first row above the grid, and the last one below it.
        if constexpr (CAREFUL && !OUTSIDE_IS_ZERO && !BORDER_STAYS) {
            if (y > place.last_y) value = window[(slot + SPAN - 1) % SPAN][i];
#pragma unroll
            for (int back = 1; back <= RADIUS; back++)
                if (y == place.first_y) window[(slot + SPAN - back) % SPAN][i] = value;
        }
        window[slot][i] = value;
    }
}

// Without CAREFUL, all FUSE steps are taken, and no cell that matters is near the boundary.
template <bool CAREFUL, class From> INLINE void march(const Place &place, STENCIL_PARAMS) {
    Source<From> source(in, in_pitch, place);
    int height = smaller(place.last_y + 1, ROWS), x = threadIdx.x % 32 * VEC;
    bool writes = x >= HALO && x < HALO + USEFUL && place.last_x >= 0;
    Out *to = out + (place.row - 2 * LAG) * out_pitch + place.col;
    Window windows[FUSE] = {};
    Pack<From, VEC> ahead[SPAN];
#pragma unroll
    for (int slot = 0; slot < SPAN; slot++) ahead[slot] = source.template nearest<VEC>(slot - LAG, 0);

        // After SPAN rows each window is back where it began, so no register ever moves.
#pragma unroll 1
    for (int top = -LAG; top < height + LAG; top += SPAN)
#pragma unroll
        for (int slot = 0; slot < SPAN; slot++, to += out_pitch) {
            Real cells[VEC];
            int y = top + slot;
#pragma unroll
            for (int i = 0; i < VEC; i++) cells[i] = to_real(ahead[slot].at[i]);
            ahead[slot] = source.template nearest<VEC>(smaller(y + SPAN, height + LAG - 1), 0);
#pragma unroll
            for (int step = 0; step < FUSE; step++) {
                enter_row<CAREFUL>(windows[step], slot, cells, place, y);
                y -= RADIUS;
#pragma unroll
                for (int i = 0; i < VEC; i++) {
                    auto near = [&](int dy, int dx) {
                        return windows[step][(slot + 1 + RADIUS + dy) % SPAN][RADIUS + i + dx];
                    };
                    bool stays = CAREFUL && (step >= steps || is_kept(place, y, i));
                    cells[i] = to_real(to_out(step_cell(near, stays, rows, cols, place, y, i SPEC_VALUES)));
                }
            }
            if (writes && y >= 0 && y < height) write_row<VEC>(to, cells);
        }
}

template <class From> __global__ void __launch_bounds__(THREADS) stencil(STENCIL_PARAMS) {
    // The shuffle tells the compiler that a warp's threads all take the same branches.
    int warp = __shfl_sync(~0u, threadIdx.x / 32, 0);
    Place strip = place_in_tile(rows, cols, ROWS, WARPS * USEFUL, 0, warp * USEFUL);
    if (strip.last_x < 0) return;
    Place place(rows, cols, strip.row, strip.col - HALO + threadIdx.x % 32 * VEC);
    if (steps == FUSE && strip.has_row(-LAG) && strip.has_row(ROWS - 1 + LAG) && strip.has_col(-HALO) &&
        strip.has_col(USEFUL - 1 + HALO))
        march<false>(place, rows, cols, steps, in_pitch, out_pitch, in, out SPEC_VALUES);
    else march<true>(place, rows, cols, steps, in_pitch, out_pitch, in, out SPEC_VALUES);
}
