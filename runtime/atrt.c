/* The calls of a generated header: each binds its arguments, selects an entry and acts on it. */
#include "runtime/atrt.h"

#include <stdio.h>
#include <string.h>

#include "runtime/error.h"
#include "runtime/recipe.h"
#include "runtime/registry.h"

typedef struct request {
    const int64_t *dims;
    const void *const *args;
    atrt_stream stream;
    bool own_workspace;
    uint64_t workspace;
    size_t workspace_bytes;
    size_t *bytes;
    atrt_choice *choice;
} request;

/* `entry` is the best one whose guard holds, or NULL for an empty call. */
typedef atrt_status handler(atrt_context *context, atrt_call *call, const atrt_entry *entry, const request *asked);

static atrt_status select_and_handle(atrt_state *state, const request *asked, handler *handle) {
    atrt_context *context;
    ATRT_TRY(atrt_context_current(&state->contexts, &state->program, &context));
    atrt_call call;
    call.program = &state->program;
    call.gpu = &context->gpu;
    call.target = context->target;
    ATRT_TRY(atrt_call_bind(&call, asked->dims, asked->args));
    const atrt_entry *entry = call.empty ? NULL : atrt_select_entry(&call, NULL);
    return entry || call.empty ? handle(context, &call, entry, asked) : atrt_select_failure(&call);
}

static atrt_status serve(const atrt_table *table, const request *asked, handler *handle) {
    atrt_state *state;
    ATRT_TRY(atrt_state_hold(table, &state));
    atrt_status status = select_and_handle(state, asked, handle);
    atrt_state_drop(state);
    return status;
}

/* Everything that may load, compile or allocate. `lane` is NULL when the variant needs nothing of its own. */
static atrt_status set_up(atrt_context *context, atrt_lane *lane, const atrt_variant *variant, atrt_scratch scratch,
                          const atrt_module **module) {
    if (lane) ATRT_TRY(atrt_lane_reserve(lane, scratch));
    return lane && variant->symbol_count ? atrt_lane_module(context, lane, variant, module)
                                         : atrt_context_module(context, variant, module);
}

static size_t total(atrt_scratch scratch) { return scratch.plain + scratch.zeroed; }

/* The caller's memory may hold anything, so the part that stays zero is cleared on every call. */
static atrt_status place_in_workspace(atrt_call *call, const atrt_variant *variant, const request *asked) {
    uint64_t padding = -asked->workspace % ATRT_SCRATCH_ALIGNMENT;
    uint64_t start = asked->workspace + padding;
    atrt_scratch scratch = atrt_place_scratch(call, variant, 0, 0);
    size_t needed = total(atrt_place_scratch(call, variant, start + scratch.zeroed, start));
    if (needed == 0 || (asked->workspace && asked->workspace_bytes >= needed + padding))
        return scratch.zeroed ? atrt_driver_check(atrt_cuda.fill_bytes(start, 0, scratch.zeroed, asked->stream),
                                                  "zeroing the workspace")
                              : ATRT_OK;
    return atrt_fail(ATRT_ERROR_ARGUMENT, "%s: the workspace has %zu bytes, and this call needs %zu; ask %s_workspace",
                     call->program->name, asked->workspace ? asked->workspace_bytes : 0, needed + (size_t)padding,
                     call->program->name);
}

static atrt_status run(atrt_context *context, atrt_call *call, const atrt_entry *entry, const request *asked) {
    if (!entry) return ATRT_OK;
    const atrt_variant *variant = entry->variant;
    atrt_scratch scratch = {0, 0};
    if (asked->own_workspace) ATRT_TRY(place_in_workspace(call, variant, asked));
    else scratch = atrt_place_scratch(call, variant, 0, 0);
    atrt_lane *lane = NULL;
    if (total(scratch) || variant->symbol_count) ATRT_TRY(atrt_lane_enter(context, asked->stream, &lane));
    const atrt_module *module;
    atrt_status status = set_up(context, lane, variant, scratch, &module);
    if (status == ATRT_OK) {
        if (lane && total(scratch)) atrt_place_scratch(call, variant, lane->scratch.address, lane->zeros.address);
        status = atrt_recipe_run(call, variant, module, asked->stream);
    }
    if (lane) atrt_lane_leave(lane);
    return status;
}

/* Without the pointers, any entry may serve up to the first that takes every alignment. */
static const atrt_entry *next_possible(atrt_call *call, const atrt_entry *entry) {
    return atrt_variant_needs_alignment(entry->variant) ? atrt_select_entry(call, entry) : NULL;
}

static atrt_status measure_workspace(atrt_context *context, atrt_call *call, const atrt_entry *entry,
                                     const request *asked) {
    (void)context;
    for (; entry; entry = next_possible(call, entry)) {
        size_t bytes = total(atrt_place_scratch(call, entry->variant, 0, 0));
        if (bytes && bytes + ATRT_SCRATCH_ALIGNMENT > *asked->bytes) *asked->bytes = bytes + ATRT_SCRATCH_ALIGNMENT;
    }
    return ATRT_OK;
}

static atrt_status prepare(atrt_context *context, atrt_call *call, const atrt_entry *entry, const request *asked) {
    for (; entry; entry = next_possible(call, entry)) {
        atrt_scratch scratch = atrt_place_scratch(call, entry->variant, 0, 0);
        atrt_lane *lane = NULL;
        if (total(scratch) || entry->variant->symbol_count) ATRT_TRY(atrt_lane_enter(context, asked->stream, &lane));
        const atrt_module *module;
        atrt_status status = set_up(context, lane && !lane->captured ? lane : NULL, entry->variant, scratch, &module);
        if (lane) atrt_lane_leave(lane);
        ATRT_TRY(status);
    }
    return ATRT_OK;
}

static atrt_status describe(atrt_context *context, atrt_call *call, const atrt_entry *entry, const request *asked) {
    static const char *const matches[] = {"exact", "nearest", "general"};
    const atrt_target *target = context->target;
    const atrt_gpu *gpu = &context->gpu;
    atrt_choice *choice = asked->choice;
    *choice = (atrt_choice){
        .match = ATRT_MATCH_EMPTY, .config = "", .device = target->device, .summary = "empty: nothing runs"};
    choice->same_device = target->arch == gpu->arch && target->sms == gpu->sms && target->clock_mhz == gpu->clock_mhz;
    if (!entry) return ATRT_OK;
    const atrt_module *module;
    ATRT_TRY(atrt_context_module(context, entry->variant, &module));
    choice->match = atrt_entry_is_exact(call, entry)     ? ATRT_MATCH_EXACT
                    : entry->reach == ATRT_REACH_GENERAL ? ATRT_MATCH_GENERAL
                                                         : ATRT_MATCH_NEAREST;
    choice->measured = entry->measured;
    choice->verified = entry->verified;
    choice->recompiled = module->recompiled;
    choice->time_us = (double)entry->time_ns / 1000;
    choice->distance = atrt_entry_distance(call, entry);
    memcpy(choice->tuned_dims, entry->dims, sizeof entry->dims);
    choice->scratch_bytes = total(atrt_place_scratch(call, entry->variant, 0, 0));
    choice->launches = atrt_recipe_count(call, entry->variant);
    choice->config = entry->variant->config;
    snprintf(choice->summary, sizeof choice->summary, "%s: %s (%s%s%s for %s)", matches[choice->match], choice->config,
             entry->measured ? "measured" : "estimated", entry->measured && !entry->verified ? ", unverified" : "",
             module->recompiled ? ", recompiled; chosen" : "", target->device);
    return ATRT_OK;
}

atrt_status atrt_run(const atrt_table *table, const int64_t *dims, const void *const *args, atrt_stream stream) {
    return serve(table, &(request){.dims = dims, .args = args, .stream = stream}, run);
}

atrt_status atrt_run_in(const atrt_table *table, const int64_t *dims, const void *const *args, void *workspace,
                        size_t bytes, atrt_stream stream) {
    request asked = {.dims = dims,
                     .args = args,
                     .stream = stream,
                     .own_workspace = true,
                     .workspace = (uintptr_t)workspace,
                     .workspace_bytes = bytes};
    return serve(table, &asked, run);
}

atrt_status atrt_workspace(const atrt_table *table, const int64_t *dims, size_t *bytes) {
    if (!bytes) return atrt_fail(ATRT_ERROR_ARGUMENT, "the pointer for the workspace's size is null");
    *bytes = 0;
    return serve(table, &(request){.dims = dims, .bytes = bytes}, measure_workspace);
}

atrt_status atrt_prepare(const atrt_table *table, const int64_t *dims, atrt_stream stream) {
    return serve(table, &(request){.dims = dims, .stream = stream}, prepare);
}

atrt_status atrt_describe(const atrt_table *table, const int64_t *dims, const void *const *args, atrt_choice *choice) {
    if (!choice) return atrt_fail(ATRT_ERROR_ARGUMENT, "the pointer for the description is null");
    return serve(table, &(request){.dims = dims, .args = args, .choice = choice}, describe);
}
