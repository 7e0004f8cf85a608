#include "runtime/table/slices.h"

#include <inttypes.h>

#include "runtime/base/error.h"

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

static int64_t blocks_of(const atrt_division *division) {
    return division->extent / division->multiple + (division->extent % division->multiple != 0);
}

atrt_division atrt_divide(int64_t extent, int64_t multiple, int ranks) {
    atrt_division division = {.extent = extent, .multiple = multiple, .ranks = ranks, .period = 1};
    division.holders = (int)least(blocks_of(&division), ranks);
    division.longer = (int)(blocks_of(&division) % ranks);
    return division;
}

static int64_t start_of(const atrt_division *division, int rank) {
    if (rank >= division->holders) return division->extent;
    return (blocks_of(division) / division->ranks * rank + least(rank, division->longer)) * division->multiple;
}

atrt_slice atrt_slice_of(const atrt_division *division, int rank) {
    int64_t first = start_of(division, rank), count = start_of(division, rank + 1) - first;
    return (atrt_slice){.first = first, .count = count, .halo = count ? division->halo : 0};
}

int64_t atrt_hops(const atrt_division *division, int64_t depth) {
    return depth > 0 ? (depth - 1) / division->thinnest + 1 : 0;
}

bool atrt_division_add_halo(atrt_division *division, int64_t reach, int64_t period) {
    if (division->holders <= 1 || reach == 0) return true;
    division->thinnest = atrt_slice_of(division, division->holders - 1).count;
    if (reach > division->thinnest) return false;
    division->period = period;
    division->halo = period * reach;
    return true;
}

atrt_status atrt_divide_call(const atrt_call *whole, int ranks, atrt_division *division) {
    const atrt_program *program = whole->program;
    const atrt_rounds *rounds = &program->rounds;
    const char *dim = program->dims[program->split.dim], *fault = NULL;
    atrt_call one_step = *whole;
    if (rounds->most) one_step.slots[ATRT_SLOT_DIMS + rounds->dim] = 1;
    int64_t reach = atrt_expr_value(program->split.halo, one_step.slots, &fault);
    if (fault || reach < 0)
        return atrt_fail(ATRT_ERROR_ARGUMENT, "%s: the dimensions give an impossible halo", program->name);
    *division = atrt_divide(whole->slots[ATRT_SLOT_DIMS + program->split.dim], program->split.multiple, ranks);
    if (atrt_division_add_halo(division, reach, rounds->most ? rounds->most : 1)) return ATRT_OK;
    return atrt_fail(ATRT_ERROR_ARGUMENT,
                     "%s: %s=%" PRId64 " on %d ranks leaves a slice of %" PRId64
                     ", which is thinner than the radius of %" PRId64 "; use fewer ranks",
                     program->name, dim, division->extent, ranks, division->thinnest, reach);
}

int atrt_neighbour(const atrt_division *division, bool is_ring, int rank, int side) {
    int other = side == ATRT_LOW ? rank - 1 : rank + 1;
    if (division->halo == 0 || rank >= division->holders) return ATRT_NO_RANK;
    if (is_ring) return (other + division->holders) % division->holders;
    return other < division->holders ? other : ATRT_NO_RANK;
}
