/* The search loop. Proposals wait in a window while they compile, and the GPU takes whichever is ready first. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "gen/spec/config.h"
#include "tuner/base/clock.h"
#include "tuner/base/units.h"
#include "tuner/tuning/search_adapter.h"

/* A range's samples only start its cover off, so their searches are short unless a budget says otherwise. */
enum { TRIALS_A_SAMPLE = 32 };
enum { MOST_UNLUCKY_IN_A_ROW = 3, SPARE_COMPILATIONS = 2 };

typedef struct proposal {
    size_t candidate;
    compilation *job;
} proposal;

typedef struct searcher {
    shape_run *run;
    search_adapter *search_adapter;
    search *state;
    proposal *window;
    size_t waiting, capacity;
    size_t evaluated, unlucky;
    double started;
} searcher;

/* The search keeps the first result that it hears of a point. The guide's is a time, which it grows a sample by. */
static void observe(const searcher *s, size_t candidate) {
    search_observe(s->state, candidate, shape_run_score(s->run, candidate));
    search_adapter_observe(s->search_adapter, candidate);
}

static bool lacks_joules(const shape_run *run, size_t candidate) {
    const candidate_result *own = &run->results[candidate];
    return run->session->options->search.least_energy && own->time_us > 0 && own->joules == 0;
}

static void take_up(void *context, const trial *stored) {
    searcher *s = context;
    shape_run *run = s->run;
    const spec_t *spec = run->session->spec;
    config chosen;
    if (!config_parse(spec, stored->config, &chosen) ||
        strcmp(stored->code, run->codes[chosen.strategy - spec->strategies].digits) != 0)
        return;
    size_t candidate = search_adapter_candidate(s->search_adapter, &chosen);
    bool gets_longer = trial_gets_longer(run->session->options, stored);
    if (candidate == NO_POINT || gets_longer || (stored->verdict == VERDICT_OK && !(stored->time_us > 0))) return;
    shape_run_note(run, candidate, stored->verdict, stored->time_us, stored->joules);
    if (!lacks_joules(run, candidate)) observe(s, candidate);
}

static bool has_budget(const options_t *options) {
    return options->search.budget_s > 0 || options->search.max_evals > 0;
}

/* How many more evaluations the search may make, if time allows. */
static size_t allowance(const searcher *s) {
    const shape_run *run = s->run;
    const options_t *options = run->session->options;
    size_t most =
        options->search.max_evals && options->search.max_evals < run->count ? options->search.max_evals : run->count;
    if (has_budget(options)) return most > run->known ? most - run->known : 0;
    size_t patience = search_patience(s->state), left = TRIALS_A_SAMPLE > run->known ? TRIALS_A_SAMPLE - run->known : 0;
    bool is_short = shape_run_is_sampled(run) && run->best != NO_POINT && search_learns(s->state);
    return is_short && left < patience ? left : patience;
}

static search_end why_end(const searcher *s) {
    const shape_run *run = s->run;
    if (run->known == run->count) return run->space->is_sample ? END_CONVERGED : END_EXHAUSTED;
    if (allowance(s) == 0) return has_budget(run->session->options) ? END_EVALUATIONS : END_CONVERGED;
    /* Without them, a shape could be slower than if it had been estimated, or had not been listed at all. */
    bool has_enough = run->best != NO_POINT && !search_awaits_favourites(s->state);
    return run->deadline > 0 && now() > run->deadline && has_enough ? END_BUDGET : END_NONE;
}

static size_t unfinished_compilations(const searcher *s) {
    size_t count = 0;
    for (size_t i = 0; i < s->waiting; i++) {
        size_t first = 0;
        while (s->window[first].job != s->window[i].job) first++;
        count += first == i && !compilation_build(s->window[i].job);
    }
    return count;
}

/* A proposal made early knows less, so the window holds no more than keeps the compilers busy. */
static void fill_window(searcher *s) {
    size_t enough = pool_jobs(s->run->session->machine->compilers) + SPARE_COMPILATIONS;
    while (s->waiting < s->capacity && s->waiting < allowance(s) && unfinished_compilations(s) < enough) {
        size_t candidate = search_propose(s->state);
        if (candidate == NO_POINT) return;
        config chosen = shape_run_config(s->run, candidate);
        s->window[s->waiting++] =
            (proposal){candidate, session_submit(s->run->session, &chosen, &s->run->space->gpu, false)};
    }
}

static outcome evaluate(searcher *s, proposal ready) {
    shape_run *run = s->run;
    config chosen = shape_run_config(run, ready.candidate);
    variant code;
    diagnostic why;
    reply answer = {0};
    TRY(session_collect(run->session, ready.job, &chosen, &run->space->gpu, &code, &why));
    outcome result = code.cubin ? shape_run_try(run, &code, &answer) : DONE;
    if (!code.cubin) reply_fail(&answer, VERDICT_COMPILE_ERROR, "%s", why.message);
    resources used = code.used;
    variant_destroy(&code);
    TRY(result);
    s->evaluated++;
    if (answer.verdict < (verdict)STORED_VERDICTS) {
        s->unlucky = 0;
        result = shape_run_record(run, ready.candidate, &answer, used);
    } else if (++s->unlucky < MOST_UNLUCKY_IN_A_ROW) {
        warn("a candidate for %s is left unmeasured: %s", run->shape_text, answer.detail);
        shape_run_note(run, ready.candidate, answer.verdict, 0, 0);
    } else {
        result = complain(FAILED, "the GPU keeps failing: %s", answer.detail);
    }
    observe(s, ready.candidate);
    return result;
}

static void report_progress(const searcher *s) {
    const shape_run *run = s->run;
    const session_t *session = run->session;
    text best = {0};
    if (run->best != NO_POINT) {
        config chosen = shape_run_config(run, run->best);
        const candidate_result *own = &run->results[run->best];
        if (own->joules > 0) text_print(&best, ", best %s: ", energy_print(own->joules).letters);
        else text_print(&best, ", best %.2f us: ", own->time_us);
        config_print(&best, session->spec, &chosen);
    }
    /* Later shapes are taken to need as long as this one. */
    double spent = now() - s->started, ahead = spent / fmax(1, (double)s->evaluated) * (double)allowance(s);
    double left = ahead + (spent + ahead) * (double)(session->spec->shape_count - run->shape_index - 1);
    if (session->options->search.budget_s > 0)
        left = fmin(left, session->started + session->options->search.budget_s - now());
    show_progress("[%zu/%zu] %s: %zu of %zu tried, about %.0f s left%s", run->shape_index + 1,
                  session->spec->shape_count, run->shape_text, run->known, run->count, fmax(0, left),
                  text_string(&best));
    text_free(&best);
}

static outcome run_trials(searcher *s, search_end *end) {
    shape_run *run = s->run;
    while ((*end = why_end(s)) == END_NONE) {
        fill_window(s);
        /* The default goes first: the time limit and the first bar to clear come from it. */
        size_t ready = 0, eligible = s->waiting && s->window[0].candidate == 0 ? 1 : s->waiting;
        while (ready < eligible && !compilation_build(s->window[ready].job)) ready++;
        if (ready < eligible) {
            proposal taken = s->window[ready];
            memmove(&s->window[ready], &s->window[ready + 1], (--s->waiting - ready) * sizeof *s->window);
            TRY(evaluate(s, taken));
        } else {
            TRY(pool_wait(run->session->machine->compilers, -1, 0.1, NULL));
        }
        if (progress_is_due()) report_progress(s);
    }
    return DONE;
}

outcome shape_run_search(shape_run *run, search_record *ended) {
    session_t *session = run->session;
    searcher s = {.run = run, .capacity = 2 * pool_jobs(session->machine->compilers), .started = now()};
    s.search_adapter = search_adapter_create(run, &s.state);
    s.window = allocate(s.capacity, sizeof *s.window);

    outcome result = store_each_trial(session->machine->results, run->conditions_id, take_up, &s);
    /* These are scored by the best one's power, which is known only now. */
    for (size_t candidate = 0; candidate < run->count; candidate++)
        if (lacks_joules(run, candidate)) observe(&s, candidate);
    if (result == DONE && ended->end == END_NONE) result = add_hints(run, s.search_adapter, s.state);
    if (result == DONE && ended->end == END_NONE) {
        result = run_trials(&s, &ended->end);
        ended->evaluations = run->known;
        ended->budget_s = session->options->search.budget_s;
    }
    while (s.waiting > 0) pool_release(session->machine->compilers, s.window[--s.waiting].job);
    search_adapter_destroy(s.search_adapter);
    free(s.window);
    return result;
}
