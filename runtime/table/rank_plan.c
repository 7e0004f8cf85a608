#include "runtime/table/rank_plan.h"

#include <string.h>

#include "runtime/base/error.h"
#include "runtime/table/ranking.h"

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t divided_up(int64_t a, int64_t b) { return a / b + (a % b != 0); }
static size_t larger(size_t a, size_t b) { return a > b ? a : b; }

static bool has_neighbour(const atrt_rank_plan *plan, int side) { return plan->neighbours[side] != ATRT_NO_RANK; }

/* A slice with no neighbour takes all its steps in one run of the recipe. */
static bool has_rounds(const atrt_rank_plan *plan) { return plan->call.program->rounds.most && plan->slice.halo; }

static int64_t passes_a_period(const atrt_rank_plan *plan) { return divided_up(plan->period, plan->fused); }

atrt_pass atrt_rank_pass(const atrt_rank_plan *plan, int64_t index) {
    int64_t reach_a_step = plan->slice.halo / plan->period, place = index % passes_a_period(plan);
    int64_t of_period = least(plan->period, plan->steps - index / passes_a_period(plan) * plan->period);
    int64_t left = of_period - place * plan->fused, steps = least(left, plan->fused);
    return (atrt_pass){.index = index,
                       .steps = steps,
                       .margin = left * reach_a_step,
                       .reach = steps * reach_a_step,
                       .exchanges = place == 0 && left * reach_a_step > 0};
}

/* A margin stops at the problem's own edge, where the kernel must apply its boundary. */
static int64_t margin_within(const atrt_rank_plan *plan, atrt_pass pass, int64_t to_edge) {
    return plan->call.program->split.is_ring ? pass.margin : least(pass.margin, to_edge);
}

bool atrt_rank_piece(const atrt_rank_plan *plan, atrt_pass pass, atrt_piece_kind kind, atrt_piece *piece) {
    int64_t count = plan->slice.count, halo = plan->slice.halo;
    int64_t below = margin_within(plan, pass, plan->slice.first);
    int64_t above = margin_within(plan, pass, plan->division.extent - plan->slice.first - count);
    const atrt_piece pieces[ATRT_PIECE_KINDS] = {
        [ATRT_LOW_END] = {.from = -below,
                          .span = below + 2 * pass.reach,
                          .spoils = pass.reach,
                          .saved_at = count + halo - pass.reach},
        [ATRT_HIGH_END] = {.from = count - 2 * pass.reach,
                           .span = 2 * pass.reach + above,
                           .spoils = count - 2 * pass.reach,
                           .saved_at = -halo},
        [ATRT_INTERIOR] = {.span = count},
        [ATRT_ENTIRE] = {.from = -below, .span = below + count + above},
    };
    *piece = pieces[kind];
    if (!plan->overlaps || !pass.exchanges) return kind == ATRT_ENTIRE;
    if (kind == ATRT_LOW_END || kind == ATRT_HIGH_END) return has_neighbour(plan, (int)kind);
    return kind == ATRT_INTERIOR;
}

static bool reads_last_pass(const atrt_rank_plan *plan, atrt_pass pass, int arg) {
    return pass.index > 0 && arg == plan->call.program->rounds.input;
}

const atrt_units *atrt_rank_units(const atrt_rank_plan *plan, atrt_pass pass, int arg) {
    return &plan->units[reads_last_pass(plan, pass, arg) ? plan->call.program->rounds.output : arg];
}

uint64_t atrt_rank_address(const atrt_rank_plan *plan, atrt_place place, atrt_pass pass, int arg, int64_t position) {
    const atrt_program *program = plan->call.program;
    if (arg == program->split.total) return place.base + plan->parts_offset + (size_t)plan->rank * plan->part_bytes;
    int64_t writer = pass.index;
    if (reads_last_pass(plan, pass, arg)) {
        arg = program->rounds.output;
        writer--;
    }
    bool is_spare = arg == program->rounds.output && (plan->passes - 1 - writer) % 2;
    uint64_t start = is_spare ? place.base : (uint64_t)plan->call.slots[ATRT_SLOT_ARGS + arg];
    return start + (uint64_t)(plan->slice.halo + position) * plan->units[arg].stride;
}

void atrt_rank_call(const atrt_rank_plan *plan, atrt_place place, atrt_pass pass, atrt_piece piece, atrt_call *call) {
    const atrt_program *program = plan->call.program;
    int64_t *dims = &call->slots[ATRT_SLOT_DIMS];
    *call = plan->call;
    dims[program->split.dim] = piece.span;
    if (has_rounds(plan)) dims[program->rounds.dim] = pass.steps;
    if (pass.index > 0 && program->rounds.input_pitch >= 0)
        dims[program->rounds.input_pitch] = dims[program->rounds.output_pitch];
    for (int i = 0; i < program->arg_count; i++)
        call->slots[ATRT_SLOT_ARGS + i] = (int64_t)atrt_rank_address(plan, place, pass, i, piece.from);
    atrt_place_scratch(call, plan->entry->variant, place.base + plan->scratch_offset, place.zeros);
}

static void count_passes(atrt_rank_plan *plan) {
    plan->steps = plan->period = plan->fused = plan->passes = 1;
    if (!has_rounds(plan)) return;
    plan->steps = plan->call.slots[ATRT_SLOT_DIMS + plan->call.program->rounds.dim];
    plan->period = plan->division.period;
    plan->fused = plan->entry->variant->fused_steps;
    if (plan->steps > 0)
        plan->passes =
            plan->steps / plan->period * passes_a_period(plan) + divided_up(plan->steps % plan->period, plan->fused);
}

static size_t bytes_of(const atrt_units *units, int64_t count) {
    return atrt_scratch_padded(units->unit + (size_t)(count - 1) * units->stride);
}

static void place_buffers(atrt_rank_plan *plan) {
    const atrt_program *program = plan->call.program;
    size_t spare_bytes = 0;
    if (plan->passes > 1)
        spare_bytes = bytes_of(&plan->units[program->rounds.output], plan->slice.count + 2 * plan->slice.halo);
    plan->parts_offset = spare_bytes;
    int total = program->split.total;
    if (total >= 0)
        plan->part_bytes = atrt_scratch_padded(plan->units[total].unit / (size_t)program->args[total].bytes *
                                               (size_t)program->split.part_bytes);
    plan->scratch_offset = plan->parts_offset + (size_t)plan->division.ranks * plan->part_bytes;
}

/* Guards are judged on the caller's buffers and with all the call's steps, as the recipe's own later launches are. */
static const char *admit_pass(atrt_rank_plan *plan, atrt_pass pass, atrt_scratch *needed) {
    const atrt_rounds *rounds = &plan->call.program->rounds;
    const atrt_variant *variant = plan->entry->variant;
    atrt_rank_plan alone = *plan;
    alone.passes = 1;
    pass.index = 0;
    for (atrt_piece_kind kind = 0; kind < ATRT_PIECE_KINDS; kind++) {
        atrt_piece piece;
        atrt_call call;
        if (!atrt_rank_piece(plan, pass, kind, &piece)) continue;
        bool is_confined = plan->entry->scope == ATRT_SCOPE_EXACT && plan->entry->verified;
        if (is_confined && piece.span != plan->entry->dims[plan->call.program->split.dim])
            return "a kernel that was also found right on other shapes than the tuned ones";
        atrt_rank_call(&alone, (atrt_place){0}, pass, piece, &call);
        atrt_scratch scratch = atrt_place_scratch(&call, variant, 0, 0);
        needed->plain = larger(needed->plain, scratch.plain);
        needed->zeroed = larger(needed->zeroed, scratch.zeroed);
        if (has_rounds(plan)) call.slots[ATRT_SLOT_DIMS + rounds->dim] = plan->steps;
        const char *demand = atrt_unmet_demand(&call, variant);
        if (demand) return demand;
    }
    return NULL;
}

/* What the plan's entry needs and some piece lacks, or NULL. The periods between the first and the last are like the
 * first. */
static const char *admit(atrt_rank_plan *plan) {
    atrt_scratch needed = {0};
    place_buffers(plan);
    for (int64_t i = 0; plan->computes && i < plan->passes; i++) {
        if (i > 0 && i == passes_a_period(plan)) i = (plan->passes - 1) / i * i;
        const char *demand = admit_pass(plan, atrt_rank_pass(plan, i), &needed);
        if (demand) return demand;
    }
    plan->memory = (atrt_scratch){.plain = plan->scratch_offset + needed.plain, .zeroed = needed.zeroed};
    return NULL;
}

/* Entries are ranked for the largest slice, which is the shape that was tuned. */
static atrt_status choose_entry(atrt_rank_plan *plan) {
    const atrt_program *program = plan->call.program;
    const char *nearest_demand = NULL;
    atrt_call largest = plan->call;
    largest.slots[ATRT_SLOT_DIMS + program->split.dim] = atrt_slice_of(&plan->division, 0).count;
    atrt_ranking ranking;
    atrt_ranking_start(&ranking, &largest);
    for (plan->entry = NULL; (plan->entry = atrt_ranking_next(&ranking, plan->entry));) {
        atrt_set_add(&ranking.refused, plan->entry->variant);
        count_passes(plan);
        atrt_pass first = atrt_rank_pass(plan, 0);
        plan->overlaps = first.exchanges && plan->slice.count > 2 * first.reach;
        if (plan->overlaps && !admit(plan)) return ATRT_OK;
        plan->overlaps = false;
        const char *demand = admit(plan);
        if (!demand) return ATRT_OK;
        if (!nearest_demand) nearest_demand = demand;
    }
    if (!nearest_demand) return atrt_select_failure(&largest);
    return atrt_fail(ATRT_ERROR_UNSUPPORTED, "%s has no kernel for the slice of rank %d, with %s=%lld: it needs %s",
                     program->name, plan->rank, program->dims[program->split.dim], (long long)plan->slice.count,
                     nearest_demand);
}

static void take_rank(atrt_rank_plan *plan, int rank) {
    plan->rank = rank;
    plan->slice = atrt_slice_of(&plan->division, rank);
    plan->computes = plan->slice.count > 0 || rank == 0;
    for (int side = 0; side < ATRT_SIDES; side++)
        plan->neighbours[side] = atrt_neighbour(&plan->division, plan->call.program->split.is_ring, rank, side);
    plan->call.slots[ATRT_SLOT_DIMS + plan->call.program->split.dim] = plan->slice.count;
}

/* Slices differ only in their length and in how much of a halo lies past an edge, so a few ranks stand for all. */
static atrt_status check_every_rank(atrt_rank_plan *plan) {
    const atrt_division *division = &plan->division;
    int64_t near_edge = atrt_hops(division, division->halo);
    for (int rank = 0; rank == 0 || rank < division->holders; rank++) {
        if (rank > near_edge && rank < division->holders - 1 - near_edge && rank != division->longer) continue;
        take_rank(plan, rank);
        ATRT_TRY(choose_entry(plan));
    }
    return ATRT_OK;
}

atrt_status atrt_rank_plan_make(atrt_rank_plan *plan, const atrt_call *whole, const void *const *args, int rank,
                                int ranks) {
    const atrt_program *program = whole->program;
    int dim = program->split.dim;
    *plan = (atrt_rank_plan){.call = *whole};
    ATRT_TRY(atrt_divide_call(whole, ranks, &plan->division));
    for (int i = 0; i < program->arg_count; i++)
        if (program->args[i].count && !atrt_units_read(whole, i, plan->division.extent, &plan->units[i]))
            return atrt_fail(ATRT_ERROR_UNSUPPORTED, "%s: with these dimensions, %s does not divide evenly along %s",
                             program->name, program->args[i].name, program->dims[dim]);
    ATRT_TRY(check_every_rank(plan));

    /* An empty slice of a total needs only the merging kernel, which rank 0's entry has as well as any. */
    take_rank(plan, 0);
    if (rank >= plan->division.holders) ATRT_TRY(choose_entry(plan));
    take_rank(plan, rank);
    int64_t dims[ATRT_DIM_LIMIT];
    memcpy(dims, &plan->call.slots[ATRT_SLOT_DIMS], sizeof dims);
    ATRT_TRY(atrt_call_bind(&plan->call, dims, args));
    if (plan->computes) return choose_entry(plan);
    count_passes(plan);
    plan->overlaps = false;
    admit(plan);
    return ATRT_OK;
}
