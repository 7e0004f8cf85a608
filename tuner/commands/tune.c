/* The main job, and `emit`, which is the same without the tuning. */
#include <stdlib.h>

#include "tuner/commands/commands.h"
#include "tuner/cover/cover.h"
#include "tuner/cover/header_calls.h"
#include "tuner/graph/graph.h"
#include "tuner/results/summary.h"
#include "tuner/results/time_models.h"
#include "tuner/results/write_header.h"
#include "tuner/store/rooflines.h"
#include "tuner/tuning/all_devices.h"
#include "tuner/tuning/shape_run.h"

typedef struct arch_set {
    int archs[MAX_ARCHS];
    size_t count;
} arch_set;

static bool has_arch(const arch_set *set, int arch) {
    for (size_t i = 0; i < set->count; i++)
        if (set->archs[i] == arch) return true;
    return false;
}

static void add_arch(arch_set *set, int arch) {
    if (!has_arch(set, arch) && set->count < MAX_ARCHS) set->archs[set->count++] = arch;
}

static arch_set asked_archs(const session_t *session) {
    arch_set set = {0};
    for (size_t i = 0; i < session->options->target.arch_count; i++) add_arch(&set, session->options->target.archs[i]);
    return set;
}

static const char *header_path(session_t *session) {
    return session->options->output.path ? session->options->output.path
                                         : arena_print(&session->spec->arena, "%s_tuned.h", session->spec->name);
}

static outcome check_outputs(session_t *session) { return output_check_header(session->options, header_path(session)); }

/* Stores the open GPU's ceilings, for the summary, a report or a first night. It measures them unless the tuning has. A
 * run that finds everything in the store launches nothing for a report's sake. `roof` gets what the summary shows. */
static outcome keep_ceilings(session_t *session, ceilings *roof) {
    const device *gpu = &session->machine->link.found.device.gpu;
    bool lacks, is_shown = is_held_against_copy(session->spec);
    TRY(store_lacks_ceilings(session->machine->results, gpu, &lacks));
    if (session->roof.copy_gb_s == 0 && (is_shown || lacks || session->evaluated)) TRY(session_measure_roof(session));
    ceilings measured = session->roof;
    session->roof = (ceilings){0}; /* the next call may be for another GPU */
    if (is_shown) *roof = measured;
    return measured.copy_gb_s > 0 ? store_add_ceilings(session->machine->results, gpu, &measured) : DONE;
}

/* `tuned` has the architectures that this run has measured. */
static outcome publish(session_t *session, const arch_set *set, const arch_set *tuned) {
    selection chosen = {0};
    outcome result = DONE;
    for (size_t i = 0; i < set->count && result == DONE; i++)
        result = selection_add(&chosen, session, set->archs[i], has_arch(tuned, set->archs[i]));
    if (result == DONE && session->spec->graph) {
        result = graph_publish(session, &chosen, tuned->count > 0, header_path(session));
        selection_destroy(&chosen);
        return result;
    }
    if (result == DONE) result = output_header(session, &chosen, header_path(session));
    ceilings roof = {0};
    if (result == DONE && tuned->count) result = keep_ceilings(session, &roof);
    if (result == DONE && session->has_new_cover) result = time_unseen_shapes(session, &chosen.devices[chosen.lead]);
    if (result == DONE)
        result = summary_report(session, &chosen, roof.copy_gb_s > 0 ? &roof : NULL, header_path(session));
    selection_destroy(&chosen);
    return result;
}

static outcome tune(session_t *session) {
    const options_t *options = session->options;
    arch_set set = asked_archs(session);
    if (!options->target.estimate || set.count == 0) TRY(session_find_gpu(session, false));
    if (set.count == 0 && !session->machine->has_gpu)
        return complain(MISSING, "%s; to estimate for another machine, name its architecture, as in --arch sm_87",
                        session->machine->link.found.detail);
    int present = session->machine->has_gpu ? session->machine->link.found.device.gpu.arch : 0, tuned_arch = 0;
    if (set.count == 0) add_arch(&set, present);
    for (size_t i = 0; i < set.count; i++)
        if (set.archs[i] == present && !options->target.estimate) tuned_arch = present;
    if (!tuned_arch && options->target.measure)
        return session->machine->has_gpu ? complain(MISSING, "--measure needs an sm_%d GPU, and GPU %d is sm_%d",
                                                    set.archs[0], options->target.device, present)
                                         : complain(MISSING, "--measure needs an sm_%d GPU: %s", set.archs[0],
                                                    session->machine->link.found.detail);
    TRY(check_outputs(session));
    TRY(session_open_store(session, tuned_arch != 0));
    if (tuned_arch) TRY(store_add_workloads(session->machine->results, session->spec));
    session->wants_roof = true;
    if (tuned_arch) TRY(tune_and_cover(session));
    else if (!options->target.estimate)
        say("There is no sm_%d GPU here, so shapes that the store has no measurement for are estimated.", set.archs[0]);
    return publish(session, &set, &(arch_set){{tuned_arch}, tuned_arch != 0});
}

static outcome find_member(session_t *session, const device_member *member) {
    TRY(machine_find_gpu(session->machine, member->ordinal));
    return session->machine->has_gpu ? DONE : complain(MISSING, "%s", session->machine->link.found.detail);
}

/* Leaves the store open. A connection must not cross the crew's forks, so the rooflines come after the tuning. */
static outcome tune_and_keep_rooflines(session_t *session, const device_group *gpus) {
    TRY(device_group_tune(gpus, session, tune_and_cover));
    TRY(session_open_store(session, true));
    TRY(store_add_workloads(session->machine->results, session->spec));
    for (size_t i = 0; i < gpus->count; i++) {
        bool lacks;
        TRY(store_lacks_ceilings(session->machine->results, &gpus->members[i].gpu, &lacks));
        if (!lacks) continue;
        TRY(find_member(session, &gpus->members[i]));
        TRY(session_open_gpu(session));
        TRY(keep_ceilings(session, &(ceilings){0}));
    }
    return DONE;
}

/* A shard knows only some of the shapes, so it leaves the header to `emit`. */
static outcome tune_on_all_devices(session_t *session, const device_group *gpus) {
    if (session->options->search.part.count) return tune_and_keep_rooflines(session, gpus);
    arch_set set = asked_archs(session), tuned = {0};
    for (size_t i = 0; i < gpus->count; i++) {
        add_arch(&set, gpus->members[i].gpu.arch);
        add_arch(&tuned, gpus->members[i].gpu.arch);
    }
    TRY(check_outputs(session));
    TRY(tune_and_keep_rooflines(session, gpus));
    TRY(device_group_check_winners(gpus, session));
    TRY(find_member(session, &gpus->members[0]));
    TRY(session_open_gpu(session));
    session->has_new_cover = chooses_by_time(session) && spec_has_general_reference(session->spec);
    return publish(session, &set, &tuned);
}

static outcome tune_in_parts(session_t *session) {
    device_group gpus = {0};
    outcome result = device_group_find(&gpus, session->options);
    if (result == DONE) result = tune_on_all_devices(session, &gpus);
    free(gpus.members);
    return result;
}

static outcome add_stored_archs(session_t *session, arch_set *set) {
    device *stored;
    size_t count;
    outcome result = store_devices(session->machine->results, session->spec, &stored, &count);
    for (size_t i = 0; i < count; i++) add_arch(set, stored[i].arch);
    free(stored);
    return result;
}

static outcome emit(session_t *session) {
    arch_set set = asked_archs(session);
    TRY(session_open_store(session, false));
    if (set.count == 0) TRY(add_stored_archs(session, &set));
    if (set.count == 0) TRY(session_find_gpu(session, false));
    if (set.count == 0 && !session->machine->has_gpu)
        return complain(MISSING,
                        "the store %s has nothing for this spec, and there is no GPU; to estimate, name an "
                        "architecture, as in --arch sm_87",
                        session->options->db);
    if (set.count == 0) add_arch(&set, session->machine->link.found.device.gpu.arch);
    TRY(check_outputs(session));
    return publish(session, &set, &(arch_set){0});
}

static outcome run_tune(const options_t *options) {
    return with_session(options, options->target.all_devices || options->search.part.count ? tune_in_parts : tune);
}

static outcome run_emit(const options_t *options) { return with_session(options, emit); }

const command tune_command = {
    .name = "",
    .summary = "Generate, compile, verify and time a spec's variants, and write the winners as a C header",
    .required = " spec ",
    .options =
        " arch profile out shared db device shard budget max-evals strategy seed jobs measure estimate timer timeout "
        "objective compile-timeout force templates json table python shapes-from ",
    .examples = "  autotune --spec matmul.yaml\n"
                "  autotune --spec matmul.yaml --budget 10m --out include/matmul_tuned.h\n"
                "  autotune --spec matmul.yaml --arch sm_87 --profile orin-nano\n"
                "  autotune --spec matmul.yaml --shapes-from calls.csv --table matmul.atrt\n"
                "  autotune --spec matmul.yaml --device all --shard 2/8 --db part2.db\n",
    .run = run_tune,
};

const command emit_command = {
    .name = "emit",
    .summary = "Write the header from the store, measuring nothing",
    .required = " spec ",
    .options = " arch profile out shared db objective jobs measure estimate compile-timeout force templates json table "
               "python ",
    .arch_help = "architectures; default: all that are stored, or the GPU's",
    .examples = "  autotune emit --spec matmul.yaml\n"
                "  autotune emit --spec matmul.yaml --db orin.db --arch sm_87 --measure\n",
    .run = run_emit,
};
