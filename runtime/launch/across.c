#include "runtime/launch/across.h"

#include "runtime/base/error.h"
#include "runtime/launch/host_memory.h"
#include "runtime/launch/pipeline.h"
#include "runtime/launch/recipe.h"

typedef struct flow {
    const atrt_rank_plan *plan;
    const atrt_communicator *communicator;
    const atrt_lane *lane;
    atrt_place place;
    atrt_module module; /* a copy, whose first kernel changes after the first pass */
} flow;

/* Deepens both halos from `filled` units by `more`.
 *
 * In a ring of two, both neighbours are one rank, so a send to one side goes with the receive from the other. Where a
 * unit reaches into the next, as in an input of n + 2 elements, the slice already has the start of its high halo. */
static atrt_status hop(const flow *f, atrt_pass pass, int64_t filled, int64_t more) {
    const atrt_rank_plan *plan = f->plan;
    const int low = plan->neighbours[ATRT_LOW], high = plan->neighbours[ATRT_HIGH];
    atrt_message messages[2 * ATRT_SIDES * ATRT_MAX_ARGS];
    int count = 0;
    for (int i = 0; i < plan->call.program->arg_count; i++) {
        const atrt_units *units = atrt_rank_units(plan, pass, i);
        if (!plan->call.program->args[i].read || !units->stride) continue;
        size_t overhang = units->unit > units->stride ? units->unit - units->stride : 0;
        size_t bytes = (size_t)(more - 1) * units->stride + units->unit - overhang;
        size_t ahead = (size_t)filled * units->stride + overhang, behind = (size_t)(filled + more) * units->stride;
        cu_pointer start = atrt_rank_address(plan, f->place, pass, i, 0);
        cu_pointer end = atrt_rank_address(plan, f->place, pass, i, plan->slice.count);
        const atrt_message wanted[] = {
            {.address = start + ahead, .bytes = bytes, .peer = low, .is_send = true},
            {.address = end + ahead, .bytes = bytes, .peer = high},
            {.address = end - behind, .bytes = bytes, .peer = high, .is_send = true},
            {.address = start - behind, .bytes = bytes, .peer = low},
        };
        for (size_t k = 0; k < ATRT_COUNT(wanted); k++)
            if (wanted[k].peer != ATRT_NO_RANK) messages[count++] = wanted[k];
    }
    return atrt_nccl_exchange(f->communicator, messages, count, f->lane->stream);
}

static atrt_status exchange(const flow *f, atrt_pass pass) {
    int64_t most = f->plan->division.thinnest;
    for (int64_t filled = 0; filled < pass.margin; filled += most)
        ATRT_TRY(hop(f, pass, filled, pass.margin - filled < most ? pass.margin - filled : most));
    return ATRT_OK;
}

static atrt_status compute(const flow *f, atrt_pass pass, atrt_piece_kind kind, atrt_stream stream) {
    atrt_piece piece;
    atrt_call call;
    if (!atrt_rank_piece(f->plan, pass, kind, &piece)) return ATRT_OK;
    atrt_rank_call(f->plan, f->place, pass, piece, &call);
    return atrt_recipe_run(&call, f->plan->entry->variant, &f->module, stream);
}

/* Within each output of the pass, copies its `reach` units from one position to another, and not their padding. */
static atrt_status copy_results(const flow *f, atrt_pass pass, int64_t to, int64_t from) {
    const atrt_rank_plan *plan = f->plan;
    for (int i = 0; i < plan->call.program->arg_count; i++) {
        if (!plan->call.program->args[i].written) continue;
        ATRT_TRY(atrt_host_download(atrt_rank_address(plan, f->place, pass, i, to),
                                    atrt_rank_address(plan, f->place, pass, i, from), &plan->units[i], pass.reach,
                                    f->lane->stream, NULL));
    }
    return ATRT_OK;
}

/* It writes over results of the interior, and into both halos, so no other piece may run beside it. */
static atrt_status compute_end(const flow *f, atrt_pass pass, atrt_piece_kind kind) {
    atrt_piece end;
    if (!atrt_rank_piece(f->plan, pass, kind, &end)) return ATRT_OK;
    ATRT_TRY(copy_results(f, pass, end.saved_at, end.spoils));
    ATRT_TRY(compute(f, pass, kind, f->lane->stream));
    return copy_results(f, pass, end.spoils, end.saved_at);
}

static atrt_status order_streams(const flow *f, atrt_stream earlier, atrt_stream later) {
    ATRT_TRY(atrt_driver_check(atrt_cuda.event_record(f->lane->event, earlier), "ordering streams"));
    return atrt_driver_check(atrt_cuda.stream_wait(later, f->lane->event, 0), "ordering streams");
}

/* The exchange is queued first, so that its kernel has a place on the GPU before the interior fills it. */
static atrt_status queue_side_by_side(const flow *f, atrt_pass pass) {
    ATRT_TRY(exchange(f, pass));
    return compute(f, pass, ATRT_INTERIOR, f->lane->helpers[0]);
}

static atrt_status queue_pass(const flow *f, atrt_pass pass) {
    atrt_stream own = f->lane->stream, helper = f->lane->helpers[0];
    if (!pass.exchanges || !f->plan->overlaps) {
        if (pass.exchanges) ATRT_TRY(exchange(f, pass));
        return compute(f, pass, ATRT_ENTIRE, own);
    }
    ATRT_TRY(order_streams(f, own, helper));
    atrt_status queued = queue_side_by_side(f, pass), joined = order_streams(f, helper, own);
    /* The caller will take an idle stream to mean that its buffers are its own again. */
    if (joined != ATRT_OK) atrt_cuda.stream_synchronize(helper);
    ATRT_TRY(joined);
    ATRT_TRY(queued);
    ATRT_TRY(compute_end(f, pass, ATRT_LOW_END));
    return compute_end(f, pass, ATRT_HIGH_END);
}

/* Every rank merges the same parts in the same order, and so gets the same bits. */
static atrt_status merge_total(const flow *f) {
    const atrt_rank_plan *plan = f->plan;
    int total = plan->call.program->split.total;
    atrt_parts parts = {.address = f->place.base + plan->parts_offset,
                        .count = plan->division.holders > 1 ? plan->division.holders : 1,
                        .apart = plan->part_bytes,
                        .elements = plan->units[total].unit / (size_t)plan->call.program->args[total].bytes};
    ATRT_TRY(atrt_nccl_gather(f->communicator, parts.address, parts.apart, f->lane->stream));
    return atrt_merge_parts(f->module.kernels[plan->entry->variant->merge], parts,
                            (cu_pointer)plan->call.slots[ATRT_SLOT_ARGS + total], true, f->lane->stream);
}

atrt_status atrt_across_run(const atrt_rank_plan *plan, const atrt_communicator *communicator,
                            const atrt_module *module, const atrt_lane *lane) {
    flow f = {.plan = plan,
              .communicator = communicator,
              .lane = lane,
              .place = {.base = lane->scratch.address, .zeros = lane->zeros.address},
              .module = *module};
    for (int64_t i = 0; plan->computes && i < plan->passes; i++) {
        ATRT_TRY(queue_pass(&f, atrt_rank_pass(plan, i)));
        f.module.kernels[0] = module->kernels[plan->entry->variant->resuming_kernel];
    }
    return plan->call.program->split.total >= 0 ? merge_total(&f) : ATRT_OK;
}
