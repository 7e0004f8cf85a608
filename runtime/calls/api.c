/* The calls of a generated header: each finds its table's state and context, binds its arguments, and is passed on. */
#include "runtime/atrt.h"

#include "runtime/base/error.h"
#include "runtime/calls/calls.h"
#include "runtime/launch/registry.h"
#include "runtime/table/slices.h"

static atrt_choice empty_choice(const atrt_target *target, const atrt_gpu *gpu) {
    return (atrt_choice){.match = ATRT_MATCH_EMPTY,
                         .same_device = target->arch == gpu->arch && target->sms == gpu->sms &&
                                        target->clock_mhz == gpu->clock_mhz,
                         .config = "",
                         .device = target->device,
                         .summary = "empty: nothing runs"};
}

static atrt_status pass_on(const atrt_state *state, atrt_context *context, atrt_call *call, const atrt_request *asked) {
    if (call->program->graph)
        return atrt_serve_graph(context, call, asked, atrt_weights_find(&state->owner->weights, context));
    return call->program->is_split ? atrt_serve_split(context, call, asked) : atrt_serve_plain(context, call, asked);
}

static void pin_if_captured(atrt_state *state, atrt_stream stream) {
    int capturing = 0;
    if (state->is_pinned) return;
    if (atrt_cuda.stream_capturing(stream, &capturing) != CU_OK || capturing) state->is_pinned = true;
}

static atrt_status run(atrt_state *state, atrt_context *context, atrt_call *call, const atrt_request *asked) {
    if (state->owner->recorded_as) atrt_recorder_count(state->owner->recorded_as, call);
    pin_if_captured(state, asked->stream);
    atrt_status status = pass_on(state, context, call, asked);
    if (status != ATRT_ERROR_ARGUMENT || !asked->own_workspace || !state->owner->has_loaded) return status;
    /* The caller may have sized its workspace for an earlier table. A short one is refused before anything is queued.
     */
    atrt_request with_our_scratch = *asked;
    with_our_scratch.own_workspace = false;
    return pass_on(state, context, call, &with_our_scratch);
}

/* The dimensions are the whole problem's and the buffers are one rank's, so they are bound together only for a rank
 * that is alone. What is recorded is the largest slice, since that is the shape to tune. */
static atrt_status run_across(atrt_state *state, atrt_context *context, atrt_call *call, const atrt_request *asked) {
    const atrt_split *split = &state->program.split;
    atrt_communicator communicator;
    ATRT_TRY(atrt_require_across(&state->program));
    ATRT_TRY(atrt_nccl_inspect(asked->communicator, context->gpu.ordinal, &communicator));
    ATRT_TRY(atrt_call_bind(call, asked->dims, communicator.ranks == 1 ? asked->args : NULL));
    if (call->empty) return ATRT_OK;
    if (communicator.ranks == 1) return run(state, context, call, asked);
    pin_if_captured(state, asked->stream);
    ATRT_TRY(atrt_serve_across(context, call, asked, &communicator));
    atrt_division division = atrt_divide(asked->dims[split->dim], split->multiple, communicator.ranks);
    call->slots[ATRT_SLOT_DIMS + split->dim] = atrt_slice_of(&division, 0).count;
    if (state->owner->recorded_as) atrt_recorder_count(state->owner->recorded_as, call);
    return ATRT_OK;
}

/* A description's strings must outlast a table that a load frees. */
static atrt_status keep_strings(atrt_state *state, atrt_choice *choice) {
    if (state->is_pinned) return ATRT_OK;
    const char **strings[] = {&choice->config, &choice->device, &choice->checked_on, &choice->warnings};
    for (size_t i = 0; i < ATRT_COUNT(strings); i++) {
        if (!*strings[i]) continue;
        *strings[i] = atrt_keep_string(state, *strings[i]);
        if (!*strings[i]) return atrt_no_memory();
    }
    return ATRT_OK;
}

static atrt_status bind_and_serve(atrt_state *state, const atrt_request *asked) {
    atrt_context *context;
    ATRT_TRY(atrt_context_current(&state->contexts, &state->program, &context));
    atrt_call call;
    call.program = &state->program;
    call.gpu = &context->gpu;
    call.target = context->target;
    if (asked->across_gpus) return run_across(state, context, &call, asked);
    ATRT_TRY(atrt_call_bind(&call, asked->dims, asked->args));
    if (asked->choice) *asked->choice = empty_choice(call.target, call.gpu);
    if (call.empty) return ATRT_OK;
    return asked->verb == ATRT_RUN ? run(state, context, &call, asked) : pass_on(state, context, &call, asked);
}

static atrt_status serve(const atrt_table *table, const atrt_request *asked) {
    atrt_state *state;
    ATRT_TRY(atrt_state_hold(table, &state));
    atrt_status status = bind_and_serve(state, asked);
    if (status == ATRT_OK && asked->choice) status = keep_strings(state, asked->choice);
    atrt_state_drop(state);
    return status;
}

atrt_status atrt_run(const atrt_table *table, const int64_t *dims, const void *const *args, atrt_stream stream) {
    return serve(table, &(atrt_request){.verb = ATRT_RUN, .dims = dims, .args = args, .stream = stream});
}

atrt_status atrt_run_in(const atrt_table *table, const int64_t *dims, const void *const *args, void *workspace,
                        size_t bytes, atrt_stream stream) {
    atrt_request asked = {.verb = ATRT_RUN,
                          .dims = dims,
                          .args = args,
                          .stream = stream,
                          .own_workspace = true,
                          .workspace = (uintptr_t)workspace,
                          .workspace_bytes = bytes};
    return serve(table, &asked);
}

atrt_status atrt_workspace(const atrt_table *table, const int64_t *dims, size_t *bytes) {
    if (!bytes) return atrt_fail(ATRT_ERROR_ARGUMENT, "the pointer for the workspace's size is null");
    *bytes = 0;
    return serve(table, &(atrt_request){.verb = ATRT_MEASURE, .dims = dims, .bytes = bytes});
}

atrt_status atrt_prepare(const atrt_table *table, const int64_t *dims, atrt_stream stream) {
    return serve(table, &(atrt_request){.verb = ATRT_PREPARE, .dims = dims, .stream = stream});
}

atrt_status atrt_describe(const atrt_table *table, const int64_t *dims, const void *const *args, atrt_choice *choice) {
    if (!choice) return atrt_fail(ATRT_ERROR_ARGUMENT, "the pointer for the description is null");
    return serve(table, &(atrt_request){.verb = ATRT_DESCRIBE, .dims = dims, .args = args, .choice = choice});
}

atrt_status atrt_load_weights(const atrt_table *table, const char *path) {
    atrt_state *state;
    atrt_context *context;
    ATRT_TRY(atrt_state_hold(table, &state));
    atrt_status status = atrt_context_current(&state->contexts, &state->program, &context);
    if (status == ATRT_OK) status = atrt_weights_load(&state->owner->weights, context, path);
    atrt_state_drop(state);
    return status;
}

atrt_status atrt_packed_size(const atrt_table *table, ...) {
    atrt_state *state;
    ATRT_TRY(atrt_state_hold(table, &state));
    va_list given;
    va_start(given, table);
    atrt_status status = atrt_serve_packed_size(&state->program, &given);
    va_end(given);
    atrt_state_drop(state);
    return status;
}

atrt_status atrt_pack(const atrt_table *table, ...) {
    atrt_state *state;
    atrt_context *context;
    atrt_stream stream = NULL;
    ATRT_TRY(atrt_state_hold(table, &state));
    va_list given;
    va_start(given, table);
    atrt_status status = atrt_context_current(&state->contexts, &state->program, &context);
    if (status == ATRT_OK) status = atrt_serve_pack(context, &state->program, &given, &stream);
    if (status == ATRT_OK) pin_if_captured(state, stream);
    va_end(given);
    atrt_state_drop(state);
    return status;
}

atrt_status atrt_find_slice(const atrt_table *table, const int64_t *dims, int rank, int ranks, atrt_slice *slice) {
    atrt_state *state;
    ATRT_TRY(atrt_state_hold(table, &state));
    atrt_status status = atrt_serve_slice(&state->program, dims, rank, ranks, slice);
    atrt_state_drop(state);
    return status;
}

atrt_status atrt_run_across(const atrt_table *table, const int64_t *dims, const void *const *args, void *communicator,
                            atrt_stream stream) {
    atrt_request asked = {.verb = ATRT_RUN,
                          .dims = dims,
                          .args = args,
                          .stream = stream,
                          .across_gpus = true,
                          .communicator = communicator};
    return serve(table, &asked);
}
