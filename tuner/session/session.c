#include "tuner/session/session.h"

#include <inttypes.h>
#include <stdlib.h>

#include "gen/read/load.h"
#include "gen/space/unused_knobs.h"
#include "gen/spec/config.h"
#include "gen/spec/device_support.h"
#include "gen/spec/warnings.h"
#include "runtime/base/library.h"
#include "runtime/cuda/jetson.h"
#include "tuner/base/clock.h"
#include "tuner/gpu/ceilings.h"
#include "tuner/gpu/problem.h"
#include "tuner/session/inspection.h"
#include "tuner/session/space_cache.h"
#include "tuner/session/user_data.h"

enum { JETPACK_6_CUDA = 12, REFERENCE_ATTEMPTS = 32, REFERENCE_LIMIT_S = 600 };

void session_show_warnings(const session_t *session) {
    spec_t *spec = session->spec;
    while (spec->warnings_shown < spec->warning_count) warn("%s", spec->warnings[spec->warnings_shown++].message);
}

outcome with_session(const options_t *options, outcome (*work)(session_t *session)) {
    machine_t machine = {0};
    outcome result = with_session_on(&machine, NULL, options, work);
    machine_close(&machine);
    return result;
}

outcome with_session_on(machine_t *machine, void *context, const options_t *options,
                        outcome (*work)(session_t *session)) {
    diagnostic error;
    session_t *session = allocate(1, sizeof *session);
    session->options = options;
    session->machine = machine;
    session->context = context;
    session->started = now();
    session->spec = spec_load(options->spec, &options->templates, &error);
    if (session->spec) session_show_warnings(session);
    outcome result = session->spec ? work(session) : complain_at(&error);
    clear_progress();
    variant_destroy(&session->reference);
    spec_destroy(session->spec);
    spec_usage_destroy(&session->usage);
    free(session);
    return result;
}

outcome session_open_store(session_t *session, bool create) {
    if (!session->machine->results) TRY(store_open(&session->machine->results, session->options->db, create));
    return session_add_called_shapes(session, create);
}

outcome session_recognise(const session_t *session, device *gpu) {
    /* The driver's own clock is the same in every power mode, and so tells none from another. */
    if (!session->machine->results || !gpu->integrated || atrt_board_read().clock_mhz == 0) return DONE;
    return store_name_device(session->machine->results, gpu);
}

outcome session_find_gpu(session_t *session, bool required) {
    TRY(machine_find_gpu(session->machine, session->options->target.device));
    if (session->machine->has_gpu) TRY(session_recognise(session, &session->machine->link.found.device.gpu));
    required |= session->options->target.has_device || session->options->search.least_energy;
    return session->machine->has_gpu || !required ? DONE : complain(MISSING, "%s", session->machine->link.found.detail);
}

device session_device(const session_t *session, int arch) {
    const target_options *asked = &session->options->target;
    for (size_t i = 0; i < asked->profile_count; i++)
        if (asked->profiles[i].arch == arch) return asked->profiles[i];
    return session->machine->has_gpu && session->machine->link.found.device.gpu.arch == arch
               ? session->machine->link.found.device.gpu
               : device_typical(arch);
}

static void *open_nvrtc(const session_t *session, int arch) {
    if (session->machine->has_gpu && session->machine->link.found.device.gpu.arch == arch)
        return atrt_library_open("nvrtc", session->machine->link.found.device.driver_version / 1000);
    void *library = atrt_library_in_home("nvrtc", ATRT_ANY_MAJOR);
    if (!library && arch_is_jetson(arch) && arch < 100) library = atrt_library_in_system("nvrtc", JETPACK_6_CUDA);
    return library ? library : atrt_library_in_system("nvrtc", ATRT_ANY_MAJOR);
}

outcome session_need_compiler(session_t *session, int arch) {
    if (!session->machine->compilers) {
        if (atrt_nvrtc_bind(&session->machine->nvrtc, open_nvrtc(session, arch)) != ATRT_OK)
            return complain(MISSING, "%s", atrt_last_error());
        session->machine->compilers =
            pool_create(&session->machine->nvrtc, session->options->compile.jobs, session->options->compile.timeout_s);
    }
    if (atrt_nvrtc_supports(&session->machine->nvrtc, arch)) return DONE;
    return complain(MISSING, "NVRTC %d.%d (%s) cannot compile for sm_%d; set CUDA_HOME to %s toolkit",
                    session->machine->nvrtc.version / 1000, session->machine->nvrtc.version % 1000 / 10,
                    session->machine->nvrtc.path, arch, arch < 75 ? "a CUDA 12" : "a newer");
}

outcome session_open_gpu(session_t *session) {
    machine_t *machine = session->machine;
    if (machine->has_context) return DONE;
    if (session->options->search.least_energy) TRY(gpu_require_sensor(&machine->link));
    TRY(session_need_compiler(session, machine->link.found.device.gpu.arch));
    TRY(gpu_open(&machine->link, machine->compilers, &session->options->templates, session->options->search.timer));
    machine->has_context = true;
    return DONE;
}

outcome session_measure_roof(session_t *session) {
    gpu_link *link = &session->machine->link;
    session->wants_roof = false;
    TRY(ceilings_try(link, &session->roof));
    return session->roof.copy_gb_s > 0 ? ceilings_add_pipe(link, pipe_of(session->spec), &session->roof) : DONE;
}

outcome session_build_space(const session_t *session, const device *gpu, space_t *space) {
    if (session->spec->graph)
        return complain(BAD_INPUT, "%s is a graph, and this command takes the spec of one kernel", session->spec->path);
    diagnostic error;
    if (!spec_suits(session->spec, gpu, &error)) return complain_at(&error);
    if (space_build_cached(space, session->spec, gpu, &error)) {
        warn_of_space(session->spec, space);
        session_show_warnings(session);
        return DONE;
    }
    space_destroy(space);
    return complain_at(&error);
}

outcome session_compile_reference(session_t *session, const space_t *space, variant *made) {
    const spec_t *spec = session->spec;
    config chosen = spec->reference;
    *made = (variant){0};
    TRY(session_inspect(session, space));
    if (!chosen.strategy) return DONE;
    /* Another entry of the user's own source needs the knobs defined, to any values with which the file compiles. */
    bool borrows_knobs = spec->reference_kind == REFERENCE_ENTRY && chosen.strategy->knob_count > 0;
    size_t attempts = !borrows_knobs ? 1 : space->count < REFERENCE_ATTEMPTS ? space->count : REFERENCE_ATTEMPTS;
    diagnostic why, first = {""};
    for (size_t i = 0; i < attempts && !made->cubin; i++) {
        if (borrows_knobs)
            chosen =
                i == 0 && spec->initial.strategy ? spec->initial : space_config(space, i * space->count / attempts);
        chosen.strategy = spec->reference.strategy;
        TRY(session_compile(session, &chosen, &space->gpu, made, &why));
        if (i == 0 && !made->cubin) first = why;
    }
    if (made->cubin) return DONE;
    diagnose(&why, spec->reference_at, "%s does not compile for sm_%d",
             spec->family ? "the spec's code" : "the reference", space->gpu.arch);
    say("%s\n%s", why.message, first.message);
    return BAD_INPUT;
}

static void warn_of_unwritten(session_t *session, const int64_t *dims, const reply *answer) {
    spec_t *spec = session->spec;
    bindings known = bind_values(NULL, NULL, dims);
    text label = {0};
    shape_print(&label, spec, dims);
    for (size_t i = 0; i < spec->arg_count; i++) {
        const argument *arg = &spec->args[i];
        if (answer->reads_output[i])
            add_warning(spec, arg->at,
                        "the reference's result in %s changes with what %s held before, or from run to run\nif the "
                        "kernel adds to it, give it 'role: inout', or start the launch with {fill: %s}",
                        arg->name, arg->name, arg->name);
        if (answer->unwritten[i] == 0) continue;
        add_warning(
            spec, arg->at,
            "at %s, the reference leaves %" PRId64 " of the %" PRId64 " elements of %s %s, so nothing shows that "
            "they are computed\nsee whether the grid covers them; if they are meant to stay, say 'partial: true'",
            text_string(&label), answer->unwritten[i], formula_value(&arg->size, &known, 0), arg->name,
            arg->role == ROLE_OUT ? "unwritten" : "unchanged, its whole end among them");
    }
    text_free(&label);
    session_show_warnings(session);
}

outcome session_set_problem(session_t *session, const space_t *space, const int64_t *dims, const config *least_aligned,
                            reply *answer) {
    if (!session->reference.cubin) TRY(session_compile_reference(session, space, &session->reference));
    /* A plain reference may be slow, but on a small awkward shape only a hang explains a long run. */
    double limit_s = least_aligned ? REFERENCE_LIMIT_S / 10.0 : REFERENCE_LIMIT_S;
    spec_t with_files;
    TRY(user_data_for(session->spec, dims, &with_files));
    bool runs_reference = session->reference.cubin && with_files.reference_kind != REFERENCE_FILES;
    message asked = request_start(
        (request){.kind = ASK_PROBLEM, .slot = least_aligned ? SLOT_AWKWARD : SLOT_TUNED, .limit_s = limit_s});
    problem_put(&asked, &with_files, &space->gpu, dims, least_aligned, runs_reference ? &session->reference : NULL);
    TRY(gpu_ask(&session->machine->link, &asked, answer));
    warn_of_unwritten(session, dims, answer);
    return DONE;
}
