/* One job: a spec, and the machine that works on it. */
#ifndef TUNER_SESSION_SESSION_H
#define TUNER_SESSION_SESSION_H

#include "gen/space/space.h"
#include "tuner/protocol/roofline.h"
#include "tuner/session/called_shapes.h"
#include "tuner/session/machine.h"
#include "tuner/session/options.h"

/* What is known of which compiler a source needs. */
typedef struct compiler_choice {
    bool by_nvrtc, by_nvcc;
    int nvcc_tries;
} compiler_choice;

typedef struct session_t {
    const options_t *options;
    void *context; /* of with_session_on */
    double started;
    spec_t *spec;
    spec_usage usage;
    machine_t *machine;
    variant reference;                           /* for the GPU, once session_set_problem has needed it */
    size_t evaluated, verdicts[STORED_VERDICTS]; /* this run's own work */
    compiler_choice compiler_choices[2];         /* for the source, and for a reference in another file */
    bool is_inspected;
    bool is_graph_part; /* dozens of shapes wait their turn, so a final measures only what chooses the winner */
    bool is_inner_part; /* it never meets a caller's buffers, which may be unaligned */
    bool has_new_cover; /* this run has chosen the kernels for the shapes that were not tuned */
    /* Asks for `roof` to be measured before the first trial. After a tuning's load, an H200 reads up to 17% lower. */
    bool wants_roof;
    ceilings roof;
} session_t;

/* Loads the spec, and runs `work` on a session. The first has a machine of its own, which it closes afterwards. */
outcome with_session(const options_t *options, outcome (*work)(session_t *session));
outcome with_session_on(machine_t *machine, void *context, const options_t *options,
                        outcome (*work)(session_t *session));

/* Opens the store of --db, unless that is done. Without `create`, a missing one leaves `results` NULL. Then it adds
 * the recorded shapes, so `spec` may be another one afterwards. */
outcome session_open_store(session_t *session, bool create);

/* Sets has_gpu. With `required`, --device or the energy objective, finding none is a failure. */
outcome session_find_gpu(session_t *session, bool required);

/* Once the store is open: matches a Jetson whose names are hidden to a stored one, by SM count and maximum clock. */
outcome session_recognise(const session_t *session, device *gpu);

/* The first --profile board of that architecture, else the GPU if it has it, else a typical one. */
device session_device(const session_t *session, int arch);

/* Loads NVRTC and makes the pool, unless that is done. It picks a toolkit whose cubins the target's driver loads:
 * the GPU's own driver, or JetPack 6's when estimating for a Jetson. */
outcome session_need_compiler(session_t *session, int arch);

/* Opens the compiler and the GPU's context, and for the energy objective its sensor, unless that is done. */
outcome session_open_gpu(session_t *session);

/* Measures the open GPU's ceilings and the spec's pipe into `roof`. A failure is a warning, and leaves zeros. */
outcome session_measure_roof(session_t *session);

/* Warns of what the spec says to no effect, once for each place. */
outcome session_build_space(const session_t *session, const device *gpu, space_t *space);

/* Prints the spec's warnings that are new since the last call. */
void session_show_warnings(const session_t *session);

/* compile.c. `owner` is the strategy that the source was made from. */
compilation *session_submit_source(session_t *session, const strategy *owner, const atrt_source *source, bool urgent);
compilation *session_submit(session_t *session, const config *chosen, const device *gpu, bool urgent);

/* Waits for the compilation and releases it. A configuration that is unusable leaves `made` without a cubin and the
 * reason in `why`; a launch that does not fit the kernel is a spec error. */
outcome session_collect(session_t *session, compilation *job, const config *chosen, const device *gpu, variant *made,
                        diagnostic *why);
outcome session_compile(session_t *session, const config *chosen, const device *gpu, variant *made, diagnostic *why);

/* Gives an own kernel the warnings that its spec has by now. Compiling does that too. */
void session_add_warnings(const session_t *session, variant *code);
/* Whether a verified variant of an own kernel would get a warning, or a note of the ranges that it was checked on. */
bool session_has_notes(const session_t *session);

/* Leaves `made` empty when the spec has no reference kernel. One that does not compile is a spec error. The first call
 * also inspects an own kernel: see inspection.h. */
outcome session_compile_reference(session_t *session, const space_t *space, variant *made);

/* Sets up a shape in the worker and runs the reference on it. See problem_put for `least_aligned`. */
outcome session_set_problem(session_t *session, const space_t *space, const int64_t *dims, const config *least_aligned,
                            reply *answer);

#endif
