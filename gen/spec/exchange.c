#include "gen/spec/exchange.h"

#include "gen/spec/formula.h"
#include "runtime/table/slices.h"

static atrt_division division_of(const spec_t *spec, const shape *whole) {
    return atrt_divide(whole->dims[spec->split.dim], spec->split.multiple, whole->ranks);
}

shape largest_slice(const spec_t *spec, const shape *whole) {
    atrt_division division = division_of(spec, whole);
    shape slice = *whole;
    slice.dims[spec->split.dim] = atrt_slice_of(&division, 0).count;
    return slice;
}

static double elements_at(const spec_t *spec, const argument *arg, const shape *whole, int64_t extent) {
    bindings known = bind_values(NULL, NULL, whole->dims);
    known.slots[ATRT_SLOT_DIMS + spec->split.dim] = extent;
    return (double)formula_value(&arg->size, &known, 0);
}

static double unit_bytes(const spec_t *spec, const argument *arg, const shape *whole) {
    return (elements_at(spec, arg, whole, 2) - elements_at(spec, arg, whole, 1)) * types[arg->type].bytes;
}

static void count_halos(const spec_t *spec, const shape *whole, const atrt_division *division, exchange *cost) {
    const atrt_rounds *rounds = &spec->split.rounds;
    int64_t steps = rounds->most ? whole->dims[rounds->dim] : 1,
            first = steps < division->period ? steps : division->period;
    double bytes = 0;
    for (const argument *arg = spec->args; arg < spec->args + spec->arg_count; arg++)
        if (arg->role == ROLE_IN) bytes += (double)first * unit_bytes(spec, arg, whole);
    if (steps > first) bytes += (double)(steps - first) * unit_bytes(spec, &spec->args[rounds->output], whole);
    cost->count = steps / division->period * atrt_hops(division, division->halo) +
                  atrt_hops(division, steps % division->period * cost->reach);
    cost->bytes = bytes * (double)cost->reach * (division->holders > 2 || spec->split.is_ring ? 2 : 1);
}

exchange exchange_of(const spec_t *spec, const shape *whole) {
    const splitting *split = &spec->split;
    atrt_division division = division_of(spec, whole);
    bindings one_step = bind_values(NULL, NULL, whole->dims);
    if (split->rounds.most) one_step.slots[ATRT_SLOT_DIMS + split->rounds.dim] = 1;
    exchange cost = {.reach = formula_value(&split->halo, &one_step, 0)};
    cost.is_possible = atrt_division_add_halo(&division, cost.reach, split->rounds.most ? split->rounds.most : 1);
    cost.halo = division.halo;
    if (cost.halo > 0) count_halos(spec, whole, &division, &cost);
    if (split->total && whole->ranks > 1) {
        size_t part = (size_t)elements_at(spec, split->total, whole, 1) * (size_t)types[split->part].bytes;
        cost.count = 1;
        cost.bytes = (double)atrt_scratch_padded(part) * (whole->ranks - 1);
    }
    return cost;
}
