#include "tuner/tuning/tune.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "gen/spec/config.h"
#include "gen/spec/device_support.h"
#include "gen/spec/identity.h"
#include "gen/spec/ranges.h"
#include "tuner/base/clock.h"
#include "tuner/base/units.h"
#include "tuner/gpu/problem.h"
#include "tuner/results/time_models.h"
#include "tuner/tuning/call_weights.h"
#include "tuner/tuning/energy.h"
#include "tuner/tuning/tune_parts.h"

void promotions_destroy(promotion *promotions, size_t count) {
    for (size_t i = 0; i < count; i++) variant_destroy(&promotions[i].chosen.code);
}

static outcome load_stored_winners(const tuning *t, bool least_energy, const int64_t *dims, const char *candidates,
                                   stored_winners *stored) {
    session_t *session = t->session;
    text shape_text = {0}, basis = {0};
    if (dims) shape_print(&shape_text, session->spec, dims);
    conditions given = {session->spec,
                        &t->space.gpu,
                        text_string(&shape_text),
                        session->machine->nvrtc.release,
                        timer_name(session->machine->link.timer),
                        session->machine->link.found.device.driver_version};
    text_print(&basis, "%s %s %s %s %d %d", candidates, atrt_hash_print(session->spec->checked_by).digits, given.nvrtc,
               given.timer, given.driver, session->spec->warm_cache);
    atrt_hash hash = atrt_hash_start();
    atrt_hash_string(&hash, basis.bytes);
    atrt_hash_text without_warnings = atrt_hash_print(hash);
    if (!session->spec->family) atrt_hash_string(&hash, "with warnings");
    *stored = (stored_winners){.basis = atrt_hash_print(hash)};
    outcome result = store_conditions_for(session->machine->results, least_energy, &given, &stored->conditions_id);
    text_free(&shape_text);
    text_free(&basis);
    TRY(result);
    TRY(store_promotions_for(session->machine->results, least_energy, session->spec, &t->space.gpu, dims,
                             stored->stored, &stored->stored_count));
    if (stored->stored_count && stored->stored[0].least_energy != least_energy) {
        promotions_destroy(stored->stored, stored->stored_count);
        stored->stored_count = 0;
    }
    const char *won_on = stored->stored_count ? stored->stored[0].basis : "";
    stored->predates_warnings = !session->spec->family && strcmp(won_on, without_warnings.digits) == 0;
    stored->is_current = stored->predates_warnings || strcmp(won_on, stored->basis.digits) == 0;
    return DONE;
}

outcome tuning_load_winners(const tuning *t, const int64_t *dims, const char *candidates, stored_winners *stored) {
    /* The general kernel is the same for both objectives. */
    return load_stored_winners(t, dims && t->session->options->search.least_energy, dims, candidates, stored);
}

outcome tuning_load_other_winners(const tuning *t, const int64_t *dims, stored_winners *stored) {
    bool least_energy = !t->session->options->search.least_energy;
    *stored = (stored_winners){0};
    TRY(store_promotions_for(t->session->machine->results, least_energy, t->session->spec, &t->space.gpu, dims,
                             stored->stored, &stored->stored_count));
    bool has_winner = stored->stored_count && stored->stored[0].least_energy == least_energy;
    promotions_destroy(stored->stored, stored->stored_count);
    stored->stored_count = 0;
    return has_winner ? load_stored_winners(t, least_energy, dims, t->space_id.digits, stored) : DONE;
}

static outcome verify_general(shape_run *run, const stored_winners *stored) {
    const config *general = spec_general(run->session->spec, &run->space->gpu);
    promotion won = {.chosen = {.purpose = PURPOSE_GENERAL, .origin = ORIGIN_VERIFIED}};
    diagnostic why;
    reply answer = {0};
    edge_check found = EDGES_UNTESTED;
    TRY(session_compile(run->session, general, &run->space->gpu, &won.chosen.code, &why));
    if (!won.chosen.code.cubin) return complain(FAILED, "the general kernel does not compile:\n%s", why.message);
    outcome result = shape_run_ask(run, ASK_CHECK, SLOT_TUNED, &won.chosen.code, &answer);
    if (result == DONE && answer.verdict == VERDICT_OK)
        result = shape_run_check_edges(run, general, &won.chosen.code, &found, &answer);
    /* A spec's constraints on its own dimensions may leave no other shape to check. */
    bool has_no_edges = run->session->spec->has_own_dims && found == EDGES_UNTESTED && answer.verdict == VERDICT_OK;
    if (result == DONE && found != EDGES_RIGHT && !has_no_edges)
        result = complain(FAILED, "the general kernel (%s) fails its check: %s", won.chosen.code.config, answer.detail);
    snprintf(won.basis, sizeof won.basis, "%s", stored->basis.digits);
    if (result == DONE)
        result = store_promote(run->session->machine->results, stored->conditions_id, &won, 1, NULL, NULL);
    promotions_destroy(&won, 1);
    return result;
}

outcome tuning_settle_general(tuning *t, shape_run *run) {
    const spec_t *spec = t->session->spec;
    const config *general = spec_general(spec, &t->space.gpu);
    t->has_general = !general;
    if (!general) return DONE;
    text candidate = {0};
    config_print(&candidate, spec, general);
    text_print(&candidate, " %s", atrt_hash_print(identity_of_strategy(spec, general->strategy)).digits);
    stored_winners stored;
    outcome result = tuning_load_winners(t, NULL, candidate.bytes, &stored);
    text_free(&candidate);
    TRY(result);
    promotions_destroy(stored.stored, stored.stored_count);
    t->has_general = stored.is_current || run;
    return run && !stored.is_current ? verify_general(run, &stored) : DONE;
}

/* A search that has ended reopens only for a larger budget than it had. */
static bool reopens(const options_t *options, const search_record *ended) {
    bool allows_more = options->search.max_evals == 0 || options->search.max_evals > ended->evaluations;
    if (ended->end == END_NONE || ended->end == END_EXHAUSTED) return ended->end == END_NONE;
    if (ended->end == END_EVALUATIONS) return allows_more;
    bool is_exhaustive = strcmp(options->search.method, "exhaustive") == 0;
    if (options->search.budget_s > 0) return allows_more && options->search.budget_s > ended->budget_s;
    return allows_more && (ended->end == END_BUDGET || options->search.max_evals > 0 || is_exhaustive);
}

static size_t shape_stride(const session_t *session) {
    return session->options->search.part.count ? session->options->search.part.count : 1;
}

double tuning_set_deadline(const tuning *t, shape_run *run, double part) {
    const session_t *session = t->session;
    if (session->options->search.budget_s == 0) return 0;
    double shapes_s = session->options->search.budget_s * (1 - cover_budget_share(session));
    double share = part * (session->started + shapes_s - now());
    /* The last final is only a guess at this one, and a large shape's must not leave the next with no search. */
    run->deadline = now() + share - (t->final_s > 0 ? fmin(t->final_s, share / 2) : fmin(0.15 * share, 2));
    return fmax(0, share);
}

outcome tuning_report_no_winner(const shape_run *run) {
    size_t counts[VERDICT_SURROUNDINGS + 1] = {0};
    for (size_t i = 0; i < run->count; i++) counts[run->results[i].verdict] += run->results[i].known;
    text tally = {0};
    for (size_t i = VERDICT_WRONG; i < STORED_VERDICTS; i++)
        if (counts[i]) text_print(&tally, "%s%zu %s", tally.size ? ", " : ": ", counts[i], verdict_names[i]);
    say_error("no correct variant for %s among %zu tried%s", run->shape_text, run->known, text_string(&tally));
    text_free(&tally);
    return FAILED;
}

static outcome compete(tuning *t, shape_run *run, const stored_winners *stored, search_record ended) {
    bool reopened = ended.end == END_NONE;
    double weight_left = 0;
    for (size_t i = run->shape_index; i < t->session->spec->shape_count; i += shape_stride(t->session))
        weight_left += shape_weight(t->session, i);
    double seconds = tuning_set_deadline(t, run, shape_weight(t->session, run->shape_index) / weight_left);
    if (seconds > 0 && t->session->usage.is_asked_for) say("%s gets up to %.1f s.", run->shape_text, seconds);
    TRY(shape_run_search(run, &ended));
    double start = now();
    promotion winners[2];
    size_t count;
    outcome result =
        shape_run_final(run, stored->stored_count ? stored->stored[0].chosen.code.config : NULL, winners, &count);
    if (result == DONE && count) result = energy_add_to_winner(run, &winners[0]);
    t->final_s = now() - start;
    for (size_t i = 0; i < count; i++) snprintf(winners[i].basis, sizeof winners[i].basis, "%s", stored->basis.digits);
    /* A candidate that the surroundings kept from being measured is still owed its trial. */
    for (size_t i = 0; i < run->count; i++) reopened &= run->results[i].verdict != VERDICT_SURROUNDINGS;
    if (result == DONE && count == 0) result = tuning_report_no_winner(run);
    if (result == DONE)
        result = store_promote(t->session->machine->results, stored->conditions_id, winners, count, t->space_id.digits,
                               reopened ? &ended : NULL);
    if (result == DONE)
        say("[%zu/%zu] %s: %s, after %zu of %zu configurations", run->shape_index + 1, t->session->spec->shape_count,
            run->shape_text, cost_print(winners[0].chosen.time_us, winners[0].joules).letters, run->known, run->count);
    promotions_destroy(winners, count);
    return result;
}

typedef struct second_chance {
    const options_t *options;
    bool is_owed;
} second_chance;

static void look_for_second_chance(void *context, const trial *stored) {
    second_chance *chance = context;
    chance->is_owed |= trial_gets_longer(chance->options, stored);
}

static outcome tune_from_store(tuning *t, size_t index, const stored_winners *stored) {
    session_t *session = t->session;
    search_record ended;
    TRY(store_find_search(session->machine->results, stored->conditions_id, t->space_id.digits, &ended));
    second_chance chance = {session->options, false};
    TRY(store_each_trial(session->machine->results, stored->conditions_id, look_for_second_chance, &chance));
    if (chance.is_owed || reopens(session->options, &ended)) ended.end = END_NONE;
    bool settled = ended.end != END_NONE && stored->is_current;
    bool fits = settled && t->has_general && !stored->predates_warnings;
    outcome result = DONE;
    if (!fits) {
        if (session->wants_roof) TRY(session_measure_roof(session));
        shape_run run;
        shape_run_create(&run, session, &t->space, session->spec->shapes[index].dims);
        run.shape_index = index;
        run.conditions_id = stored->conditions_id;
        result = shape_run_set_problem(&run, &fits);
        if (stored->predates_warnings && session_has_notes(session)) settled = false;
        if (result == DONE && fits && !t->has_general) result = tuning_settle_general(t, &run);
        if (result == DONE && fits && !settled) result = compete(t, &run, stored, ended);
        shape_run_destroy(&run);
    }
    t->fitting += fits;
    return result;
}

static outcome tune_shape(tuning *t, size_t index) {
    stored_winners stored;
    TRY(tuning_load_winners(t, t->session->spec->shapes[index].dims, t->space_id.digits, &stored));
    outcome result = tune_from_store(t, index, &stored);
    promotions_destroy(stored.stored, stored.stored_count);
    return result;
}

static void warn_of_large_ranges(const tuning *t) {
    const spec_t *spec = t->session->spec;
    const gpu_link *link = &t->session->machine->link;
    size_t room = t->space.gpu.integrated ? link->found.device.memory_bytes : link->free_bytes;
    for (const shape_range *range = spec->ranges; range < spec->ranges + spec->range_count; range++) {
        shape top = range_corner(spec, range, true);
        double needed = problem_bytes(spec, &t->space.gpu, top.dims);
        if (needed > (double)room)
            warn(
                "the top of the range on line %d does not fit the GPU's memory: it needs %.0f bytes, and %zu are free. "
                "The range is tuned as far as it fits.",
                range->at.line, needed, room);
    }
}

static outcome tune_shapes(tuning *t) {
    session_t *session = t->session;
    TRY(session_open_gpu(session));
    warn_of_large_ranges(t);
    TRY(tuning_settle_general(t, NULL));
    TRY(weigh_called_shapes(session, &t->space));
    for (size_t i = session->options->search.part.index; i < session->spec->shape_count; i += shape_stride(session))
        TRY(tune_shape(t, i));
    TRY(report_expected_saving(session));
    return t->fitting || session->options->search.part.count ? DONE
                                                             : complain(FAILED, "no shape fits the GPU's memory");
}

outcome tune_on_gpu(session_t *session) {
    tuning t = {.session = session, .space_id = atrt_hash_print(identity_of_space(session->spec))};
    TRY(session_recognise(session, &session->machine->link.found.device.gpu));
    TRY(session_build_space(session, &session->machine->link.found.device.gpu, &t.space));
    text label = {0};
    device_label(&t.space.gpu, &label);
    say("Tuning %s on %s: %s%.0f valid configurations of %.0f.", session->spec->name, label.bytes,
        t.space.is_estimate ? "about " : "", t.space.valid, t.space.total);
    text_free(&label);
    outcome result = tune_shapes(&t);
    space_destroy(&t.space);
    return result;
}
