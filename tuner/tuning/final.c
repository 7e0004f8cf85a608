/* The final: the best of the search, the default and the previous winner are checked on awkward shapes, and then
 * timed interleaved with the plain kernel and the baseline. Only these times are reported. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gen/spec/config.h"
#include "tuner/gpu/problem.h"
#include "tuner/results/time_models.h"
#include "tuner/tuning/energy.h"

enum { CONTENDERS = 6, MOST_OF_A_STRATEGY = 4, MOST_REJECTED = 12 };
static const double within_reach = 1.15;

typedef struct finalist {
    size_t candidate;
    variant code;
    edge_check edges;
    reply failure;
    compilation *relaxed; /* begun early, in case it wins */
} finalist;

typedef struct finalist_list {
    shape_run *run;
    finalist all[CONTENDERS + MOST_REJECTED + 2];
    size_t count, sound; /* `sound` are those not found wrong */
} finalist_list;

static bool is_listed(const finalist_list *finalists, size_t candidate) {
    for (size_t i = 0; i < finalists->count; i++)
        if (finalists->all[i].candidate == candidate) return true;
    return false;
}

static bool crowds_its_strategy(const finalist_list *finalists, size_t candidate) {
    const shape_run *run = finalists->run;
    size_t alike = 0;
    for (const finalist *next = finalists->all; next < finalists->all + finalists->count; next++)
        alike += next->edges != EDGES_WRONG &&
                 shape_run_config(run, next->candidate).strategy == shape_run_config(run, candidate).strategy;
    return alike >= MOST_OF_A_STRATEGY;
}

/* Strategies differ most in how their calls overlap, which only the final shows. So others get a place if they can. */
static size_t best_unlisted(const finalist_list *finalists, double bar) {
    const shape_run *run = finalists->run;
    size_t best_crowding = NO_POINT, best_other = NO_POINT;
    for (size_t candidate = 0; candidate < run->count; candidate++) {
        double score = shape_run_score(run, candidate);
        if (!(score > 0) || score > bar || is_listed(finalists, candidate)) continue;
        size_t *own = crowds_its_strategy(finalists, candidate) ? &best_crowding : &best_other;
        if (*own == NO_POINT || score < shape_run_score(run, *own)) *own = candidate;
    }
    return best_other != NO_POINT ? best_other : best_crowding;
}

static bool needs_relaxed(const shape_run *run, const config *winner, config *relaxed) {
    /* The cover of a range brings its own few. */
    if (run->session->is_inner_part || (shape_run_is_sampled(run) && chooses_by_time(run->session))) return false;
    return config_relax(winner, relaxed) && config_admits(relaxed, &run->space->gpu, run->dims);
}

static outcome enter(finalist_list *finalists, size_t candidate) {
    shape_run *run = finalists->run;
    if (candidate == NO_POINT || is_listed(finalists, candidate)) return DONE;
    const candidate_result *own = &run->results[candidate];
    if (own->known && own->verdict != VERDICT_OK) return DONE;
    finalist *added = &finalists->all[finalists->count++];
    config chosen = shape_run_config(run, candidate), relaxed;
    diagnostic why;
    *added = (finalist){.candidate = candidate, .edges = EDGES_WRONG};
    /* The compilers have nothing else to do during a final. */
    if (2 * finalists->count <= pool_jobs(run->session->machine->compilers) && needs_relaxed(run, &chosen, &relaxed))
        added->relaxed = session_submit(run->session, &relaxed, &run->space->gpu, false);
    TRY(session_compile(run->session, &chosen, &run->space->gpu, &added->code, &why));
    if (!added->code.cubin) reply_fail(&added->failure, VERDICT_COMPILE_ERROR, "%s", why.message);
    /* A previous winner that this search has not met must not take the final down with it. */
    else if (!own->known) TRY(shape_run_ask(run, ASK_CHECK, SLOT_TUNED, &added->code, &added->failure));
    if (added->failure.verdict != VERDICT_OK) variant_destroy(&added->code);
    else TRY(shape_run_check_edges(run, &chosen, &added->code, &added->edges, &added->failure));
    finalists->sound += added->edges != EDGES_WRONG;
    return DONE;
}

static outcome gather(finalist_list *finalists, const char *previous_config) {
    shape_run *run = finalists->run;
    for (double bar = 0; finalists->sound < CONTENDERS && finalists->count - finalists->sound < MOST_REJECTED;) {
        size_t next = best_unlisted(finalists, finalists->sound ? bar : (double)INFINITY);
        if (next == NO_POINT) break;
        if (!finalists->sound) bar = within_reach * shape_run_score(run, next);
        TRY(enter(finalists, next));
    }
    /* A recorded shape must not end up slower than the kernel that has served it so far. */
    const shape_usage *usage = run->session->usage.shapes;
    if (!previous_config && usage && usage[run->shape_index].before.config[0])
        previous_config = usage[run->shape_index].before.config;
    config previous;
    if (previous_config && config_parse(run->session->spec, previous_config, &previous))
        TRY(enter(finalists, shape_run_candidate(run, &previous)));
    return enter(finalists, 0);
}

/* When some finalists hold on awkward shapes, the others are simply wrong. When none of an own kernel's does, the
 * kernel has a precondition that its spec leaves out, and it is still right on the tuned shape. */
static outcome settle_edge_check(finalist_list *finalists) {
    shape_run *run = finalists->run;
    bool narrow = finalists->sound == 0 && !run->session->spec->family;
    for (finalist *next = finalists->all; next < finalists->all + finalists->count; next++) {
        if (next->edges != EDGES_WRONG || (narrow && next->code.cubin)) continue;
        if (next->failure.verdict < (verdict)STORED_VERDICTS)
            TRY(shape_run_record(run, next->candidate, &next->failure, next->code.used));
        variant_destroy(&next->code);
    }
    return DONE;
}

static outcome compile_plain(shape_run *run, variant *plain) {
    const config *chosen = &run->session->spec->plain;
    diagnostic why;
    *plain = (variant){0};
    if (!chosen->strategy || !config_admits(chosen, &run->space->gpu, run->dims)) return DONE;
    TRY(session_compile(run->session, chosen, &run->space->gpu, plain, &why));
    if (!plain->cubin) warn("the plain kernel does not compile: %s", why.message);
    return DONE;
}

static outcome ask_final(shape_run *run, const variant *const *kernels, size_t count, const variant *plain,
                         bool with_baseline, reply *answer) {
    const spec_t *spec = run->session->spec;
    /* The plain kernel may be far slower than any candidate is allowed to be. */
    message asked = request_start(
        (request){.kind = ASK_FINAL, .count = count + (plain != NULL), .limit_s = (plain ? 30 : 1) * run->limit_s});
    baseline_put(&asked, spec, with_baseline);
    for (size_t i = 0; i < count; i++) kernel_put(&asked, spec, &run->space->gpu, kernels[i]);
    if (plain) kernel_put(&asked, spec, &run->space->gpu, plain);
    return gpu_ask(&run->session->machine->link, &asked, answer);
}

outcome shape_run_time(shape_run *run, const variant *const *kernels, size_t count, reply *answer) {
    return ask_final(run, kernels, count, NULL, false, answer);
}

outcome shape_run_compare(shape_run *run, const variant *const *kernels, size_t count, reply *answer,
                          promotion *compared) {
    const spec_t *spec = run->session->spec;
    variant plain;
    TRY(compile_plain(run, &plain));
    bool with_plain = plain.cubin != NULL;
    outcome result = ask_final(run, kernels, count, with_plain ? &plain : NULL, true, answer);
    variant_destroy(&plain);
    TRY(result);
    if (answer->verdict != VERDICT_OK && (with_plain || spec->baseline)) {
        warn("timing %s without the plain kernel and the baseline: %s", run->shape_text, answer->detail);
        with_plain = false;
        TRY(ask_final(run, kernels, count, NULL, false, answer));
    } else if (spec->baseline && answer->final.baseline_first_us == 0) {
        warn("%s has no %s figure: %s", run->shape_text, spec->baseline, answer->detail);
    }
    compared->plain_us = with_plain ? answer->final.time_us[count] : 0;
    compared->clock_share = answer->final.clock_share;
    compared->baseline_first_us = answer->final.baseline_first_us;
    compared->baseline_best_us = answer->final.baseline_best_us;
    snprintf(compared->baseline, sizeof compared->baseline, "%s", spec->baseline ? spec->baseline : "");
    snprintf(compared->timer, sizeof compared->timer, "%s", timer_name(run->session->machine->link.timer));
    return DONE;
}

/* A finalist that passed its trial and fails now is unreliable, as with a race. Returns whether any was found out. */
static outcome drop_unreliable(finalist_list *finalists, bool *dropped) {
    *dropped = false;
    for (finalist *next = finalists->all; next < finalists->all + finalists->count; next++) {
        if (!next->code.cubin) continue;
        TRY(shape_run_try(finalists->run, &next->code, &next->failure));
        if (next->failure.verdict == VERDICT_OK || next->failure.verdict >= (verdict)STORED_VERDICTS) continue;
        TRY(shape_run_record(finalists->run, next->candidate, &next->failure, next->code.used));
        variant_destroy(&next->code);
        *dropped = true;
    }
    return DONE;
}

static outcome pick_winner(finalist_list *finalists, finalist **winner, promotion *won) {
    const variant *kernels[MAX_FINALISTS - 1];
    finalist *running[MAX_FINALISTS - 1];
    size_t count = 0;
    *winner = NULL;
    for (size_t i = 0; i < finalists->count && count < COUNT(kernels); i++) {
        if (!finalists->all[i].code.cubin) continue;
        running[count] = &finalists->all[i];
        kernels[count++] = &finalists->all[i].code;
    }
    if (count == 0) return DONE;
    bool least_energy = finalists->run->session->options->search.least_energy;
    reply answer, metered = {0};
    TRY(shape_run_compare(finalists->run, kernels, count, &answer, won));
    if (answer.verdict == VERDICT_OK && least_energy) TRY(energy_compare(finalists->run, kernels, count, &metered));
    if (metered.verdict != VERDICT_OK) answer = metered;
    if (answer.verdict != VERDICT_OK) {
        bool dropped;
        TRY(drop_unreliable(finalists, &dropped));
        return dropped ? pick_winner(finalists, winner, won)
                       : complain(FAILED, "a finalist for %s passes alone and fails in the final: %s",
                                  finalists->run->shape_text, answer.detail);
    }
    const double *scores = least_energy ? metered.final.joules : answer.final.time_us;
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        if (scores[i] < scores[best]) best = i;
    if (!least_energy && !shape_run_is_sampled(finalists->run))
        TRY(shape_run_prefer_overlap(finalists->run, kernels, answer.final.time_us, count, &best));
    won->joules = metered.final.joules[best];
    *winner = running[best];
    won->chosen.time_us = answer.final.time_us[best];
    return DONE;
}

static outcome add_relaxed(shape_run *run, const config *winner, promotion winners[2], size_t *count) {
    config relaxed;
    if (!needs_relaxed(run, winner, &relaxed)) return DONE;
    variant code;
    diagnostic why;
    reply answer = {0};
    edge_check found = EDGES_UNTESTED;
    TRY(session_compile(run->session, &relaxed, &run->space->gpu, &code, &why));
    outcome result = code.cubin ? shape_run_ask(run, ASK_CHECK, SLOT_TUNED, &code, &answer) : DONE;
    if (result == DONE && code.cubin && answer.verdict == VERDICT_OK)
        result = shape_run_check_edges(run, &relaxed, &code, &found, &answer);
    if (result == DONE && found == EDGES_RIGHT) {
        winners[(*count)++] =
            (promotion){.chosen = {.purpose = PURPOSE_RELAXED, .origin = ORIGIN_VERIFIED, .code = code}};
        return DONE;
    }
    if (result == DONE)
        warn("the winner for %s has no form for unaligned calls: %s", run->shape_text,
             code.cubin ? answer.detail : why.message);
    variant_destroy(&code);
    return result;
}

static outcome hold_final(finalist_list *finalists, const char *previous_config, promotion winners[2], size_t *count) {
    shape_run *run = finalists->run;
    finalist *winner;
    winners[0] = (promotion){.chosen.origin = run->session->spec->reference_kind == REFERENCE_NONE ? ORIGIN_UNVERIFIED
                                                                                                   : ORIGIN_VERIFIED};
    TRY(gather(finalists, previous_config));
    TRY(settle_edge_check(finalists));
    TRY(pick_winner(finalists, &winner, &winners[0]));
    if (!winner) return DONE;
    winners[0].chosen.only_its_shape = winner->edges != EDGES_RIGHT;
    winners[0].chosen.code = variant_copy(&winner->code);
    session_add_warnings(run->session, &winners[0].chosen.code);
    *count = 1;
    if (winner->edges != EDGES_RIGHT && winner->failure.verdict != VERDICT_OK)
        warn("the winner for %s serves that shape only, because %s\nIf the kernel needs certain sizes, say so under "
             "'constraints'.",
             run->shape_text, winner->failure.detail);
    config chosen = shape_run_config(run, winner->candidate);
    return add_relaxed(run, &chosen, winners, count);
}

outcome shape_run_final(shape_run *run, const char *previous_config, promotion winners[2], size_t *count) {
    finalist_list *finalists = allocate(1, sizeof *finalists);
    finalists->run = run;
    *count = 0;
    outcome result = hold_final(finalists, previous_config, winners, count);
    for (size_t i = 0; i < finalists->count; i++) {
        variant_destroy(&finalists->all[i].code);
        pool_release(run->session->machine->compilers, finalists->all[i].relaxed);
    }
    free(finalists);
    return result;
}
