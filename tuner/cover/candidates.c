#include "tuner/cover/candidates.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "gen/spec/identity.h"

/* The reference is run on nothing larger than this many times the median probe. */
enum { MOST_CHECKED_WORK = 16 };

cover_candidate *candidate_find(const cover_run *run, const config *chosen) {
    const strategy *owner = chosen->strategy;
    for (cover_candidate *next = run->candidates; next < run->candidates + run->count; next++) {
        bool is_same_strategy = !owner->name || strcmp(next->chosen.strategy->name, owner->name) == 0;
        if (is_same_strategy && memcmp(next->chosen.values, chosen->values, owner->knob_count * sizeof(int64_t)) == 0)
            return next;
    }
    return NULL;
}

cover_candidate *candidate_add(cover_run *run, const config *chosen) {
    if (candidate_find(run, chosen)) return NULL;
    cover_candidate *added = APPEND(run->candidates, run->count);
    *added = (cover_candidate){.chosen = *chosen,
                               .us = allocate(run->probes.count, sizeof(double)),
                               .slowdown = allocate(run->probes.count, sizeof(double)),
                               .was_offered = allocate(run->probes.count, sizeof(bool))};
    return added;
}

size_t candidate_first_probe(const cover_run *run, const config *chosen) {
    size_t index = 0;
    while (index < run->probes.count && !config_admits(chosen, &run->tuned.space.gpu, run->probes.all[index].dims))
        index++;
    return index;
}

void candidate_propose(cover_run *run, const config *chosen, size_t home) {
    cover_candidate *added = candidate_add(run, chosen);
    if (!added) return;
    added->home = home;
    added->job = session_submit(run->tuned.session, chosen, &run->tuned.space.gpu, false);
}

outcome candidate_reject(cover_run *run, cover_candidate *candidate, const reply *failure) {
    const spec_t *spec = run->tuned.session->spec;
    atrt_hash_text code = atrt_hash_print(identity_of_strategy(spec, candidate->chosen.strategy));
    trial ended = {
        .config = candidate->code.config, .code = code.digits, .verdict = failure->verdict, .detail = failure->detail};
    bool is_its_fault = failure->verdict < (verdict)STORED_VERDICTS;
    warn("%s will serve no shape that it was not tuned on: %s: %.*s", candidate->code.config,
         is_its_fault ? verdict_names[failure->verdict] : "not checked", (int)strcspn(failure->detail, "\n"),
         failure->detail);
    outcome result =
        is_its_fault ? store_add_trial(run->tuned.session->machine->results, run->conditions_id, &ended) : DONE;
    variant_destroy(&candidate->code);
    memset(candidate->us, 0, run->probes.count * sizeof *candidate->us);
    candidate->is_chosen = false;
    return result;
}

static const probe *probe_to_check(const cover_run *run, const config *chosen, size_t wanted) {
    const spec_t *spec = run->tuned.session->spec;
    double log_sum = 0, best_work = 0;
    for (size_t i = 0; i < run->probes.count; i++) log_sum += log(1 + probe_work(spec, run->probes.all[i].dims));
    double limit = MOST_CHECKED_WORK * exp(log_sum / (double)run->probes.count);
    const probe *best = &run->probes.all[wanted];
    if (probe_work(spec, best->dims) <= limit && config_admits(chosen, &run->tuned.space.gpu, best->dims)) return best;
    for (const probe *next = run->probes.all; next < run->probes.all + run->probes.count; next++) {
        double work = probe_work(spec, next->dims);
        if (work > limit || work <= best_work || !config_admits(chosen, &run->tuned.space.gpu, next->dims)) continue;
        best = next;
        best_work = work;
    }
    return best;
}

outcome candidate_verify(cover_run *run, cover_candidate *candidate, size_t probe_index, bool fully, reply *failure) {
    session_t *session = run->tuned.session;
    const probe *place = probe_to_check(run, &candidate->chosen, probe_index);
    const int64_t *dims = place->dims;
    *failure = (reply){0};
    if (place != run->in_worker) TRY(session_set_problem(session, &run->tuned.space, dims, NULL, failure));
    run->in_worker = failure->verdict == VERDICT_OK ? place : NULL;
    /* Without an answer to hold it against, the kernel is not at fault, and not verified either. */
    if (failure->verdict != VERDICT_OK) failure->verdict = VERDICT_NO_ROOM;
    shape_run check = shape_run_for_checks(session, &run->tuned.space, dims);
    if (failure->verdict == VERDICT_OK)
        TRY(shape_run_ask(&check, fully ? ASK_TRIAL : ASK_CHECK, SLOT_TUNED, &candidate->code, failure));
    if (failure->verdict == VERDICT_OK && fully) {
        edge_check found;
        TRY(shape_run_check_edges(&check, &candidate->chosen, &candidate->code, &found, failure));
        if (found == EDGES_RIGHT) *failure = (reply){0};
        if (found == EDGES_UNTESTED) reply_fail(failure, VERDICT_NO_ROOM, "no edge shape could be tried");
    }
    candidate->is_checked = failure->verdict == VERDICT_OK;
    return candidate->is_checked ? DONE : candidate_reject(run, candidate, failure);
}

outcome candidates_settle(cover_run *run) {
    for (cover_candidate *next = run->candidates; next < run->candidates + run->count; next++) {
        compilation *job = next->job;
        diagnostic why;
        reply failure;
        next->job = NULL;
        if (job) TRY(session_collect(run->tuned.session, job, &next->chosen, &run->tuned.space.gpu, &next->code, &why));
        if (next->code.cubin && !next->is_checked) TRY(candidate_verify(run, next, next->home, false, &failure));
        if (progress_is_due())
            show_progress("Checking kernels for other shapes: %td to go", run->candidates + run->count - next);
    }
    return DONE;
}

void candidates_destroy(cover_run *run) {
    for (cover_candidate *next = run->candidates; next < run->candidates + run->count; next++) {
        if (next->job) pool_release(run->tuned.session->machine->compilers, next->job);
        variant_destroy(&next->code);
        free(next->us);
        free(next->slowdown);
        free(next->was_offered);
    }
    free(run->candidates);
}
