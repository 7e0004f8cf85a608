#include "tuner/cover/cover.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gen/spec/config.h"
#include "gen/spec/device_support.h"
#include "gen/spec/identity.h"
#include "gen/spec/ranges.h"
#include "tuner/base/clock.h"
#include "tuner/cover/candidates.h"
#include "tuner/predict/coverage.h"
#include "tuner/results/time_models.h"
#include "tuner/tuning/graph_nodes.h"
#include "tuner/tuning/tune.h"

enum { MOST_LISTED_PROBES = 32, RELAXED_FORMS = 3 };
static const double usual_lead = 1.25, first_choice_share = 0.6;

/* How much work a cover gets. */
typedef struct effort {
    size_t probes, screening;      /* samples in all, and of those that every candidate is timed on */
    size_t rounds, probes_a_round; /* of proposals; the second half follows the first choice of kernels */
} effort;

static effort full_effort(const spec_t *spec) {
    static const effort by_freedom[] = {
        {.probes = 64, .screening = 32, .rounds = 2, .probes_a_round = 6},
        {.probes = 192, .screening = 64, .rounds = 4, .probes_a_round = 12},
        {.probes = 640, .screening = 160, .rounds = 6, .probes_a_round = 30},
    };
    shape_range around = range_around_shapes(spec);
    size_t freedom = range_freedom(spec, &around);
    if (spec->range_count) freedom = range_freedom(spec, &spec->ranges[0]) + (spec->range_count > 1);
    freedom = freedom < COUNT(by_freedom) ? freedom : COUNT(by_freedom);
    effort planned = by_freedom[freedom ? freedom - 1 : 0];
    /* A list of shapes asks for those above all, and the more there are, the more kinds of call to expect. */
    if (!spec->range_count) {
        size_t divisor = spec->shape_count < 4 ? 12 : 3;
        planned = (effort){.probes = planned.probes / divisor + 8,
                           .screening = planned.screening / divisor + 8,
                           .rounds = spec->shape_count < 4 ? 0 : 2,
                           .probes_a_round = planned.probes_a_round / 3};
    }
    return planned;
}

/* --max-evals and --budget limit the probes too. */
static effort effort_for(const session_t *session) {
    enum { FEWEST_PROBES = 12, PROBES_A_TRIAL = 6, PROBES_A_SECOND = 12 };
    effort planned = full_effort(session->spec);
    const search_options *asked = &session->options->search;
    double most = (double)planned.probes;
    if (asked->max_evals) most = fmin(most, PROBES_A_TRIAL * (double)asked->max_evals);
    if (asked->budget_s > 0) most = fmin(most, PROBES_A_SECOND * asked->budget_s * cover_budget_share(session));
    size_t probes = (size_t)fmax(most, fmin(FEWEST_PROBES, (double)planned.probes));
    if (probes < planned.probes && planned.screening > probes / 2) planned.screening = probes / 2;
    planned.probes = probes;
    size_t most_trials = session->options->search.max_evals;
    if (most_trials && planned.probes_a_round > most_trials / 8) planned.probes_a_round = most_trials / 8;
    return planned;
}

static bool is_in_shard(const session_t *session, size_t shape_index) {
    const shard *part = &session->options->search.part;
    return part->count == 0 || shape_index % part->count == part->index;
}

static void add_shipped(cover_run *run, const promotion *shipped, atrt_hash *basis) {
    const spec_t *spec = run->tuned.session->spec;
    const choice *own = &shipped->chosen;
    config chosen;
    if (own->purpose == PURPOSE_GENERAL) chosen = *spec_general(spec, &run->tuned.space.gpu);
    else if (own->only_its_shape || !config_parse(spec, own->code.config, &chosen)) return;
    atrt_hash_string(basis, own->code.recipe);
    atrt_hash_bytes(basis, own->code.cubin, own->code.cubin_size);
    cover_candidate *added = candidate_add(run, &chosen);
    if (!added) return;
    added->code = variant_copy(&own->code);
    added->is_shipped = added->is_checked = added->is_chosen = true;
}

/* `conditions_ids` gets those of each shape in the shard. */
static outcome add_winners(cover_run *run, int64_t *conditions_ids, atrt_hash *basis) {
    const session_t *session = run->tuned.session;
    const spec_t *spec = session->spec;
    for (size_t i = 0; i <= spec->shape_count; i++) {
        bool is_general = i == spec->shape_count;
        if (!is_general && !is_in_shard(session, i)) continue;
        stored_winners stored;
        TRY(tuning_load_winners(&run->tuned, is_general ? NULL : spec->shapes[i].dims, run->tuned.space_id.digits,
                                &stored));
        *(is_general ? &run->conditions_id : &conditions_ids[i]) = stored.conditions_id;
        atrt_hash_string(basis, stored.basis.digits);
        for (size_t k = 0; k < stored.stored_count; k++) add_shipped(run, &stored.stored[k], basis);
        promotions_destroy(stored.stored, stored.stored_count);
    }
    return DONE;
}

/* A candidate without a cubin keeps its configuration from being proposed. A winner that was wrong on another shape, or
 * crashed there, keeps only the shapes that it won. */
static void note_failure(void *context, const trial *stored) {
    cover_run *run = context;
    const spec_t *spec = run->tuned.session->spec;
    config chosen;
    if (stored->verdict == VERDICT_OK || !config_parse(spec, stored->config, &chosen) ||
        strcmp(stored->code, atrt_hash_print(identity_of_strategy(spec, chosen.strategy)).digits) != 0)
        return;
    candidate_add(run, &chosen);
    if (stored->verdict != VERDICT_WRONG && stored->verdict != VERDICT_CRASHED) return;
    cover_candidate *failed = candidate_find(run, &chosen);
    variant_destroy(&failed->code);
    failed->is_chosen = false;
}

static bool has_time(const cover_run *run) { return run->deadline == 0 || now() < run->deadline; }

static outcome screen_known_kernels(cover_run *run, const int64_t *conditions_ids, const covering_set *previous) {
    const spec_t *spec = run->tuned.session->spec;
    store *results = run->tuned.session->machine->results;
    TRY(store_each_trial(results, run->conditions_id, note_failure, run));
    for (size_t i = 0; i < spec->shape_count; i++)
        if (conditions_ids[i]) TRY(store_each_trial(results, conditions_ids[i], note_failure, run));
    for (size_t i = 0; i < previous->count; i++) {
        config chosen;
        if (config_parse(spec, previous->kernels[i].code.config, &chosen) &&
            space_find(&run->tuned.space, &chosen) != SIZE_MAX)
            candidate_propose(run, &chosen, 0);
    }
    for (size_t i = 0; i < spec->shape_count && i < MOST_LISTED_PROBES && has_time(run); i++)
        if (conditions_ids[i]) TRY(propose_runners_up(run, conditions_ids[i]));
    if (has_time(run)) propose_fallback(run);
    TRY(candidates_settle(run));
    return candidates_time(run);
}

static outcome screen_proposals(cover_run *run, size_t rounds, size_t probes_a_round) {
    for (double last_s = 0; rounds-- > 0 && (run->deadline == 0 || now() + last_s < run->deadline);) {
        double start = now();
        propose_for_probes(run, probes_a_round);
        TRY(candidates_settle(run));
        TRY(candidates_time(run));
        last_s = now() - start;
    }
    return DONE;
}

static size_t most_gainful_probe(const cover_run *run, const cover_candidate *candidate) {
    size_t found = candidate->home;
    double most = 0;
    for (size_t i = 0; i < run->probes.count; i++) {
        double rival = INFINITY;
        for (const cover_candidate *other = run->candidates; other < run->candidates + run->count; other++)
            if (other->is_chosen && other->us[i] > 0) rival = fmin(rival, other->us[i]);
        if (!(candidate->us[i] > 0) || rival / candidate->us[i] <= most) continue;
        most = rival / candidate->us[i];
        found = i;
    }
    return found;
}

static outcome choose(cover_run *run, cover_candidate *candidate) {
    reply failure;
    TRY(candidate_verify(run, candidate, most_gainful_probe(run, candidate), true, &failure));
    candidate->is_chosen = candidate->code.cubin != NULL;
    return DONE;
}

/* Kernels that differ only in their launches share a cubin. */
static size_t chosen_cubin_bytes(const cover_run *run) {
    size_t bytes = 0;
    for (const cover_candidate *next = run->candidates; next < run->candidates + run->count; next++) {
        const variant *code = &next->code;
        bool is_new = next->is_chosen;
        for (const cover_candidate *other = run->candidates; other < next && is_new; other++)
            is_new = !other->is_chosen || other->code.cubin_size != code->cubin_size ||
                     memcmp(other->code.cubin, code->cubin, code->cubin_size) != 0;
        bytes += is_new ? code->cubin_size : 0;
    }
    return bytes;
}

/* Adds kernels until they have used `share` of the limits. A shape counts for more where the baseline is close. */
static outcome choose_covering(cover_run *run, double share) {
    cover_limits limits = cover_limits_of(run->tuned.session->spec);
    coverage_row *rows = allocate(run->count, sizeof *rows);
    double *weights = allocate(run->probes.count, sizeof *weights), least_gain = 0;
    for (size_t i = 0; i < run->probes.count; i++) {
        double lead = candidates_lead(run, i);
        weights[i] = lead > 0 ? fmin(fmax(pow(usual_lead / lead, 4), 0.5), 4) : 1;
        least_gain += run->probes.all[i].is_screening ? limits.least_gain : 0;
    }
    double *times = allocate(run->count * run->probes.count, sizeof *times);
    for (size_t i = 0; i < run->count; i++)
        for (size_t k = 0; k < run->probes.count; k++)
            times[i * run->probes.count + k] =
                run->candidates[i].us[k] * candidate_caution(run, &run->candidates[i], k);
    outcome result = DONE;
    while (result == DONE && (double)chosen_cubin_bytes(run) < share * (double)limits.cubin_bytes) {
        double added = 0;
        for (size_t i = 0; i < run->count; i++) {
            const cover_candidate *next = &run->candidates[i];
            rows[i] = (coverage_row){.times = next->code.cubin ? &times[i * run->probes.count] : next->us,
                                     .is_chosen = next->is_chosen};
            added += next->is_chosen && !next->is_shipped;
        }
        size_t best = coverage_next(rows, run->count, run->probes.count, weights, least_gain);
        if (best == SIZE_MAX || added >= share * (double)limits.kernels) break;
        result = choose(run, &run->candidates[best]);
    }
    free(times);
    free(weights);
    free(rows);
    return result;
}

/* The winners of sampled shapes have no forms for unaligned pointers. The kernels that win most probes get them. */
static outcome add_relaxed_forms(cover_run *run) {
    size_t first = run->count, *wins = allocate(first, sizeof *wins);
    for (size_t i = 0; i < run->probes.count; i++) {
        const cover_candidate *best = candidates_best(run, i);
        if (best) wins[best - run->candidates]++;
    }
    while (run->count < first + RELAXED_FORMS) {
        size_t most = 0;
        for (size_t i = 1; i < first; i++)
            if (wins[i] > wins[most]) most = i;
        if (wins[most] == 0) break;
        wins[most] = 0;
        config relaxed;
        if (!config_relax(&run->candidates[most].chosen, &relaxed)) continue;
        size_t home = candidate_first_probe(run, &relaxed);
        if (home < run->probes.count) candidate_propose(run, &relaxed, home);
    }
    free(wins);
    TRY(candidates_settle(run));
    for (size_t i = first; i < run->count; i++)
        if (run->candidates[i].code.cubin) TRY(choose(run, &run->candidates[i]));
    return DONE;
}

/* A probe that nothing was timed on would only take the place of a neighbour that has times. */
static void drop_untimed_tail(cover_run *run) {
    while (run->probes.count > 0 && !candidates_best(run, run->probes.count - 1)) run->probes.count--;
}

static outcome fit_and_store(cover_run *run, const char *basis) {
    session_t *session = run->tuned.session;
    const shard *part = &session->options->search.part;
    covering_set made = {.parts = part->count ? part->count : 1};
    snprintf(made.basis, sizeof made.basis, "%s", basis);
    size_t added = 0, tried = 0;
    drop_untimed_tail(run);
    /* Where the surroundings allowed no timing, the next run tries again. */
    if (run->probes.count == 0) return DONE;
    for (const cover_candidate *next = run->candidates; next < run->candidates + run->count; next++) {
        tried += next->code.cubin != NULL;
        if (!next->is_chosen) continue;
        covering fitted = covering_fit(&made.arena, run, next);
        *APPEND(made.kernels, made.count) = fitted;
        added += !next->is_shipped;
    }
    outcome result = store_add_coverings(session->machine->results, run->conditions_id, part->index, &made);
    if (result == DONE)
        say("For other shapes: %zu kernels timed on up to %zu shapes, and %zu added to the winners.", tried,
            run->probes.count, added);
    session->has_new_cover = true;
    covering_set_destroy(&made);
    return result;
}

static outcome make_cover(cover_run *run, const int64_t *conditions_ids, const covering_set *previous,
                          const char *basis) {
    const session_t *session = run->tuned.session;
    /* The last third of what is left of a budget is for the chosen kernels. */
    if (session->options->search.budget_s > 0)
        run->deadline = now() + 2 * (session->started + session->options->search.budget_s - now()) / 3;
    effort planned = effort_for(session);
    /* Without some strategies, the baseline may be far ahead just where nothing is left to gain. */
    run->times_baseline = planned.rounds > 0 && session->spec->strategy_count == session->spec->offered_count;
    TRY(screen_known_kernels(run, conditions_ids, previous));
    TRY(screen_proposals(run, planned.rounds / 2, planned.probes_a_round));
    TRY(choose_covering(run, first_choice_share));
    /* The other probes show where the choice so far falls short, and the later proposals go there. */
    run->times_all_probes = run->deadline == 0 || now() < session->started + session->options->search.budget_s;
    if (planned.rounds > 0 && planned.probes_a_round > 0 && has_time(run)) propose_other_launches(run);
    TRY(candidates_settle(run));
    TRY(candidates_time(run));
    TRY(screen_proposals(run, planned.rounds / 2, planned.probes_a_round));
    if (planned.rounds > 0 && has_time(run)) TRY(candidates_challenge(run));
    TRY(choose_covering(run, 1));
    if (session->spec->range_count) TRY(add_relaxed_forms(run));
    TRY(candidates_time(run));
    return fit_and_store(run, basis);
}

static outcome recheck(cover_run *run, const covering_set *stored, bool *has_regressed) {
    const spec_t *spec = run->tuned.session->spec;
    for (const covering *next = stored->kernels; next < stored->kernels + stored->count; next++) {
        config chosen;
        if (!config_parse(spec, next->code.config, &chosen) || candidate_find(run, &chosen)) continue;
        cover_candidate own = {
            .chosen = chosen, .code = variant_copy(&next->code), .us = allocate(run->probes.count, sizeof(double))};
        reply failure;
        outcome result =
            candidate_verify(run, &own, (size_t)(next - stored->kernels) % run->probes.count, true, &failure);
        if (result == DONE && failure.verdict != VERDICT_OK && failure.verdict < (verdict)STORED_VERDICTS) {
            printf("%s: WRONG: the covering kernel %s (%s: %.*s); it is withdrawn\n", spec->name, next->code.config,
                   verdict_names[failure.verdict], (int)strcspn(failure.detail, "\n"), failure.detail);
            *has_regressed = true;
        }
        variant_destroy(&own.code);
        free(own.us);
        TRY(result);
    }
    return DONE;
}

static void draw_probes(cover_run *run, atrt_hash *basis) {
    const session_t *session = run->tuned.session;
    const spec_t *spec = session->spec;
    effort planned = effort_for(session);
    for (size_t i = 0; i < spec->shape_count && i < MOST_LISTED_PROBES; i++)
        if (!spec->shapes[i].is_sampled) probes_add(&run->probes, session, spec->shapes[i].dims);
    size_t screening = run->probes.count + planned.screening, end = run->probes.count + planned.probes;
    /* The basis takes them all, so that a run with less effort keeps a cover that had more. */
    probes_draw(&run->probes, session, 0, full_effort(spec).probes);
    for (size_t i = 0; i < run->probes.count; i++) {
        run->probes.all[i].is_screening = i < screening;
        atrt_hash_bytes(basis, run->probes.all[i].dims, spec->dim_count * sizeof(int64_t));
    }
    if (run->probes.count > end) run->probes.count = end;
}

/* Whether this run may time far more probes than the stored cover had. */
static bool is_outgrown(const cover_run *run, const covering_set *stored) {
    enum { FAR_MORE = 4 };
    size_t probes = 1;
    for (const char *at = stored->count ? stored->kernels[0].times : ""; *at; at++) probes += *at == ' ';
    return run->probes.count > FAR_MORE * probes;
}

static outcome settle_cover(cover_run *run, int64_t *conditions_ids, bool rechecks) {
    session_t *session = run->tuned.session;
    const shard *part = &session->options->search.part;
    atrt_hash hash = atrt_hash_start();
    draw_probes(run, &hash);
    if (run->probes.count == 0) return DONE;
    TRY(add_winners(run, conditions_ids, &hash));
    if (run->count == 0) return DONE;
    atrt_hash_text basis = atrt_hash_print(hash);
    covering_set stored;
    outcome result =
        store_coverings(session->machine->results, session->spec, &run->tuned.space.gpu, part->index, &stored);
    bool is_current = strcmp(stored.basis, basis.digits) == 0 && !stored.has_lost && !is_outgrown(run, &stored),
         has_regressed = false;
    if (result == DONE && is_current && rechecks) result = recheck(run, &stored, &has_regressed);
    if (result == DONE && (!is_current || has_regressed))
        result = make_cover(run, conditions_ids, &stored, basis.digits);
    covering_set_destroy(&stored);
    return result == DONE && has_regressed ? REGRESSED : result;
}

static outcome cover(session_t *session, bool rechecks) {
    if (!chooses_by_time(session) || !spec_has_general_reference(session->spec)) return DONE;
    if (is_quick_try(session) && !session->spec->range_count) return DONE;
    uint64_t seed = session->options->search.seed;
    cover_run run = {.tuned = {.session = session, .space_id = atrt_hash_print(identity_of_space(session->spec))},
                     .random = {1, (unsigned short)(seed >> 16), (unsigned short)seed}};
    TRY(session_open_gpu(session));
    TRY(session_build_space(session, &session->machine->link.found.device.gpu, &run.tuned.space));
    int64_t *conditions_ids = allocate(session->spec->shape_count, sizeof *conditions_ids);
    outcome result = settle_cover(&run, conditions_ids, rechecks);
    free(conditions_ids);
    candidates_destroy(&run);
    free(run.proposals);
    free(run.probes.all);
    space_destroy(&run.tuned.space);
    return result;
}

outcome tune_and_cover(session_t *session) {
    if (session->spec->graph) return graph_tune_on_gpu(session);
    TRY(tune_on_gpu(session));
    return cover(session, false);
}

outcome cover_recheck_on_gpu(session_t *session) { return cover(session, true); }
