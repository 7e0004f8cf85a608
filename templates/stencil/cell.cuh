// What the strategies share: the kernel's parameters, and one cell's step.
#pragma once
#include "common/image.cuh"
#include "stencil/body.cuh"

#ifdef BOUNDARY_KEEP
constexpr bool BORDER_STAYS = true;
#else
constexpr bool BORDER_STAYS = false;
#endif
constexpr int SPAN = 2 * RADIUS + 1;

// `steps` is how many this launch takes. With none, it copies.
#define STENCIL_PARAMS                                                                                                 \
    i64 rows, i64 cols, int steps, i64 in_pitch, i64 out_pitch, const From *__restrict__ in,                           \
        Out *__restrict__ out SPEC_PARAMS

// The next value of the cell (y, x) from `place`. `near` is asked only for offsets within the radius.
template <class Neighbours>
INLINE Real step_cell(const Neighbours &near, bool stays, i64 rows, i64 cols, const Place &place, int y,
                      int x SPEC_PARAMS) {
    auto at = [&](int dy, int dx) { return near(clamped(dy, -RADIUS, RADIUS), clamped(dx, -RADIUS, RADIUS)); };
    Real next = run_body<Real>(at, rows, cols, place.row + clamped(y, place.first_y, place.last_y),
                               place.col + clamped(x, place.first_x, place.last_x) SPEC_VALUES);
    return stays ? near(0, 0) : next;
}

INLINE bool is_kept(const Place &place, int y, int x) {
    return BORDER_STAYS && (y - RADIUS < place.first_y || y + RADIUS > place.last_y || x - RADIUS < place.first_x ||
                            x + RADIUS > place.last_x);
}
