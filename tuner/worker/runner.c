#include "tuner/worker/runner.h"

/* A launch can fail because an earlier one has faulted, which only a wait reveals. */
static bool runtime_ok(atrt_status status, reply *answer) {
    if (status == ATRT_OK) return true;
    harness_open_gate();
    reply_fail(answer, status == ATRT_ERROR_MEMORY ? VERDICT_SURROUNDINGS : VERDICT_LAUNCH_ERROR, "%s",
               atrt_last_error());
    cuda_await_candidate(answer);
    return false;
}

static bool queue_table(const runner *self, const buffers *set, span workspace, reply *answer) {
    const int64_t *dims = set->asked.dims;
    if (workspace.count == 0) return runtime_ok(atrt_run(&self->table, dims, set->args, worker_stream), answer);
    void *memory = (void *)(uintptr_t)workspace.address; // NOLINT(performance-no-int-to-ptr): a device address
    return runtime_ok(atrt_run_in(&self->table, dims, set->args, memory, span_bytes(workspace), worker_stream), answer);
}

bool runner_load(runner *made, message *from, const buffers *set, reply *answer) {
    *made =
        (runner){.queue = queue_table, .table = {ATRT_TABLE_FORMAT, {0}, made->text, made->blobs, COUNT(made->blobs)}};
    message_take_into(from, made->table.atrt_id, sizeof made->table.atrt_id);
    made->text[0] = message_take(from, NULL);
    for (size_t i = 0; i < COUNT(made->blobs); i++)
        made->blobs[i].atrt_data = message_take(from, &made->blobs[i].atrt_size);

    const int64_t *dims = set->asked.dims;
    atrt_choice chosen;
    if (!runtime_ok(atrt_describe(&made->table, dims, set->args, &chosen), answer) ||
        !runtime_ok(atrt_prepare(&made->table, dims, worker_stream), answer) ||
        !runtime_ok(atrt_workspace(&made->table, dims, &made->workspace_bytes), answer))
        return false;
    made->steps = chosen.launches;
    if (chosen.recompiled)
        return reply_fail(
            answer, VERDICT_SURROUNDINGS,
            "the driver refuses this toolkit's cubins; set CUDA_HOME to a toolkit no newer than the driver");
    return true;
}

void runner_destroy(runner *made, const reply *answer) {
    if (made->text[0] && !answer->context_lost) atrt_release(&made->table);
}
