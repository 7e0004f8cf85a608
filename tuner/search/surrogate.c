/* The default method. A Gaussian process models each point's speed, as a share of the best so far, around what the
 * estimates expect of it; the proposal is the point with the greatest expected improvement for its effort.
 *
 * The work for a proposal is bounded. The process is rebuilt now and then, on a limited number of rows and candidates,
 * and in between it is only extended. */
#include <math.h>
#include <stdlib.h>

#include "tuner/search/posterior.h"
#include "tuner/search/state.h"
#include "tuner/search/trends.h"

enum {
    RANDOM_STARTS = 10,
    LEARNED_ROWS = 128,
    KEPT_ROWS = 224,
    MOST_PENDING_ROWS = 48,
    CANDIDATES_TIMES_ROWS = 1500000,
    FAVOURITES = 8,     /* the fastest points, whose neighbours are always candidates */
    CACHE_QUESTIONS = 8 /* for one proposal */
};
static const double worth_when_compiled = 4, share_below_median = 0.25, least_chance = 0.01;
/* The process is too sure of itself: it takes its fitted weights for true, and sees the slow half compressed. */
static const double warning = 2;
/* Once no point promises even this, the fastest-looking go next, and not the remotest corners. */
static const double negligible_gain = 1e-6;

typedef struct surrogate {
    similarity alike;
    trends expected;
    posterior *process;
    float *point; /* room for one */
    size_t rows[MAX_ROWS], row_count, most_rows;
    size_t *candidates, candidate_count;
    bool *is_candidate;
    size_t points_seen, taken_seen, best_seen, next_hint;
    size_t learned_at, rebuild_at; /* in observations */
    double median;                 /* of the merits */
} surrogate;

typedef struct ranked {
    double key;
    size_t point;
} ranked;

static int by_key(const void *left, const void *right) {
    const ranked *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : (a->point > b->point) - (a->point < b->point);
}

static surrogate *surrogate_create(search *state) {
    surrogate *model = allocate(1, sizeof *model);
    similarity_create(&model->alike, state->shape.knobs, state->shape.knob_count);
    trends_create(&model->expected, state);
    model->point = allocate(model->alike.width, sizeof *model->point);
    for (size_t i = 0; i < state->hint_count; i++) is_compiled(state, state->hints[i].point);
    return model;
}

void surrogate_destroy(surrogate *model) {
    if (!model) return;
    posterior_destroy(model->process);
    similarity_destroy(&model->alike);
    trends_destroy(&model->expected);
    free(model->point);
    free(model->candidates);
    free(model->is_candidate);
    free(model);
}

static const float *locate(const search *state, size_t point, float *into) {
    const surrogate *model = state->model;
    similarity_locate(&model->alike, levels_of(state, point), into);
    for (size_t k = 0; k < TRENDS; k++) into[model->alike.facet_count + k] = model->expected.speeds[point][k];
    return into;
}

/* 1 for the best so far and 0 for a failure. The square spreads out the fast points, which are the ones that matter. */
static double merit_of(const search *state, size_t point) {
    double time = state->points[point].time, speed = time > 0 ? state->points[state->best].time / time : 0;
    return speed * speed;
}

/* What the process models. How slow the slow points are says little of where the fast ones lie, and a failure next to
 * a fast point would be a cliff, so differences below the median count for less. */
static double residual(const search *state, size_t point) {
    if (state->points[point].progress != POINT_OBSERVED) return NAN;
    double merit = merit_of(state, point), median = state->model->median;
    if (merit < median) merit = median - share_below_median * (median - merit);
    return merit - trends_expect(&state->model->expected, point);
}

/* The observed points, fastest first; to be freed. */
static ranked *rank_observed(const search *state) {
    ranked *order = allocate(state->observed_count, sizeof *order);
    for (size_t i = 0; i < state->observed_count; i++)
        order[i] = (ranked){-merit_of(state, state->observed[i]), state->observed[i]};
    qsort(order, state->observed_count, sizeof *order, by_key);
    return order;
}

/* At most `most` observed points: half are the fastest, and half are drawn evenly from the rest. */
static size_t choose_rows(search *state, const ranked *order, size_t most, size_t *chosen) {
    size_t count = 0, total = state->observed_count;
    for (size_t i = 0; i < total && count < most; i++)
        if (total <= most || i < most / 2 || random_below(state, total - i) < most - count)
            chosen[count++] = order[i].point;
    return count;
}

static void learn(search *state, const ranked *order) {
    surrogate *model = state->model;
    size_t chosen[LEARNED_ROWS], count = choose_rows(state, order, LEARNED_ROWS, chosen), width = model->alike.width;
    float *points = allocate(count, width * sizeof *points);
    double values[LEARNED_ROWS];
    for (size_t i = 0; i < count; i++) {
        locate(state, chosen[i], &points[i * width]);
        values[i] = residual(state, chosen[i]);
    }
    similarity_learn(&model->alike, points, values, count);
    model->learned_at = state->observed_count;
    free(points);
}

static void add_row(search *state, size_t point) {
    surrogate *model = state->model;
    model->rows[model->row_count++] = point;
    posterior_add_row(model->process, locate(state, point, model->point));
}

static void add_candidate(search *state, size_t point) {
    surrogate *model = state->model;
    if (model->is_candidate[point] || state->points[point].progress != POINT_OPEN) return;
    model->is_candidate[point] = true;
    *APPEND(model->candidates, model->candidate_count) = point;
    posterior_add_candidate(model->process, locate(state, point, model->point));
}

/* Adds up to `most` of the points that differ from `centre` in at most `reach` knobs. */
static void add_neighbours(search *state, size_t centre, size_t edge_check, size_t most) {
    const uint16_t *own = levels_of(state, centre);
    size_t end = state->model->candidate_count + most, point = random_below(state, state->count);
    for (size_t i = 0; i < state->count && state->model->candidate_count < end; i++) {
        point = point + 1 < state->count ? point + 1 : 0;
        if (state->model->is_candidate[point]) continue;
        const uint16_t *other = levels_of(state, point);
        size_t differences = 0;
        for (size_t k = 0; k < state->shape.knob_count && differences <= edge_check; k++)
            differences += own[k] != other[k];
        if (differences <= edge_check) add_candidate(state, point);
    }
}

/* Of a space too large to weigh whole: what is near the fastest points, what is compiled, and a random draw that
 * leans towards what is expected to be fast. */
static void choose_candidates(search *state, const ranked *order) {
    surrogate *model = state->model;
    size_t most = CANDIDATES_TIMES_ROWS / (model->most_rows + model->alike.width);
    if (state->count - state->taken_count <= most) {
        for (size_t point = 0; point < state->count; point++) add_candidate(state, point);
        return;
    }
    for (size_t i = 0; i < FAVOURITES && i < state->observed_count; i++)
        add_neighbours(state, order[i].point, i ? 2 : 3, i ? most / 16 : most / 4);
    for (size_t point = 0; point < state->count && model->candidate_count < most * 3 / 4; point++)
        if (*readiness_of(state, point) == BUILD_READY) add_candidate(state, point);
    for (size_t draws = most - model->candidate_count; draws > 0; draws--) {
        size_t drawn = random_open_point(state);
        for (size_t rivals = draws % 8; rivals > 0; rivals--) {
            size_t rival = random_open_point(state);
            if (trends_expect(&model->expected, rival) > trends_expect(&model->expected, drawn)) drawn = rival;
        }
        add_candidate(state, drawn);
    }
}

static void rebuild(search *state) {
    surrogate *model = state->model;
    size_t observed = state->observed_count, chosen[KEPT_ROWS];
    ranked *order = rank_observed(state);
    model->median = observed ? -order[(observed - 1) / 2].key : 0;
    if (observed >= RANDOM_STARTS && observed >= model->learned_at + model->learned_at / 5) learn(state, order);

    size_t count = choose_rows(state, order, KEPT_ROWS, chosen), interval = 4 + count / 5;
    size_t pending = state->taken_count - observed;
    if (pending > MOST_PENDING_ROWS) pending = MOST_PENDING_ROWS;
    model->rebuild_at = observed + interval;
    model->most_rows = count + (observed ? pending : MOST_PENDING_ROWS) + interval;
    posterior_destroy(model->process);
    model->process = posterior_create(&model->alike, model->most_rows);
    model->row_count = 0;
    for (size_t i = 0; i < count; i++) add_row(state, chosen[i]);
    for (size_t i = state->taken_count; i-- > 0 && model->row_count < count + pending;)
        if (state->points[state->taken[i]].progress == POINT_PENDING) add_row(state, state->taken[i]);

    free(model->is_candidate);
    free(model->candidates);
    model->is_candidate = allocate(state->count, sizeof *model->is_candidate);
    model->candidates = NULL;
    model->candidate_count = 0;
    choose_candidates(state, order);
    model->points_seen = state->count;
    model->taken_seen = state->taken_count;
    model->best_seen = state->best;
    free(order);
}

static void bring_up_to_date(search *state) {
    surrogate *model = state->model;
    trends_extend(&model->expected, state);
    if (state->observed_count >= model->rebuild_at ||
        model->row_count + state->taken_count - model->taken_seen > model->most_rows) {
        rebuild(state);
        return;
    }
    while (model->taken_seen < state->taken_count) add_row(state, state->taken[model->taken_seen++]);
    model->is_candidate = must(realloc(model->is_candidate, state->count * sizeof *model->is_candidate));
    for (; model->points_seen < state->count; model->points_seen++) {
        model->is_candidate[model->points_seen] = false;
        add_candidate(state, model->points_seen);
    }
    if (model->best_seen != state->best) add_neighbours(state, state->best, 2, 512);
    model->best_seen = state->best;
}

/* The mean of max(0, x) for a normal x; or 0 where a cheap bound shows that it is below `least`. */
static double expected_improvement(double mean, double variance, double least) {
    static const double peak = 0.3989422804014327; /* of the normal density */
    double square = mean * mean / variance, fall = (1 + square) * (1 + square / 2 + square * square / 8);
    if (mean < 0 && peak * peak * variance < least * least * fall * fall) return 0;
    double deviation = sqrt(variance);
    return mean * erfc(-mean / deviation * M_SQRT1_2) / 2 + deviation * peak * exp(-square / 2);
}

/* Late in a search, expected improvements differ by orders of magnitude, and the bare chance of passing would not
 * keep it out of a region that fails. */
static double caution(double risk) {
    double chance = fmax(least_chance, fmin(1, 1 - risk));
    return chance * chance * chance;
}

/* Keeps the list sorted by falling key. */
static void shortlist(ranked list[CACHE_QUESTIONS], ranked entry) {
    for (size_t i = CACHE_QUESTIONS; i-- > 0 && entry.key > list[i].key;) {
        if (i + 1 < CACHE_QUESTIONS) list[i + 1] = list[i];
        list[i] = entry;
    }
}

static size_t most_promising(search *state) {
    surrogate *model = state->model;
    double values[MAX_ROWS], failures[MAX_ROWS], target = 1;
    for (size_t i = 0; i < model->row_count; i++) {
        values[i] = residual(state, model->rows[i]);
        failures[i] = !isnan(values[i]) && state->points[model->rows[i]].time == 0;
    }
    const belief *beliefs = posterior_update(model->process, values, failures);
    /* A pending point is taken to deliver what is expected of it, or a batch would crowd around one hope. */
    for (size_t i = 0; i < model->candidate_count && state->taken_count > state->observed_count; i++)
        if (state->points[model->candidates[i]].progress == POINT_PENDING)
            target = fmax(target, beliefs[i].mean + trends_expect(&model->expected, model->candidates[i]));

    ranked list[CACHE_QUESTIONS];
    for (size_t i = 0; i < CACHE_QUESTIONS; i++) list[i] = (ranked){0, NO_POINT};
    for (size_t i = 0; i < model->candidate_count; i++) {
        size_t point = model->candidates[i];
        double mean = beliefs[i].mean + trends_expect(&model->expected, point) - target;
        double gain = expected_improvement(mean, warning * beliefs[i].variance,
                                           list[CACHE_QUESTIONS - 1].key / worth_when_compiled);
        gain += negligible_gain * (mean + target);
        if (gain <= 0 || state->points[point].progress != POINT_OPEN) continue;
        gain *= caution(beliefs[i].risk);
        shortlist(list,
                  (ranked){*readiness_of(state, point) == BUILD_READY ? worth_when_compiled * gain : gain, point});
    }
    for (size_t i = 0; i < CACHE_QUESTIONS && list[i].point != NO_POINT; i++) {
        bool was_known = *readiness_of(state, list[i].point) != BUILD_UNKNOWN;
        if (is_compiled(state, list[i].point) &&
            (i == 0 || (!was_known && worth_when_compiled * list[i].key > list[0].key)))
            return list[i].point;
    }
    return list[0].point;
}

size_t surrogate_propose(search *state) {
    bool is_guided = state->points[0].cost > 0 || state->hint_count > 0;
    if (!is_guided && (state->taken_count < RANDOM_STARTS || state->best == NO_POINT)) return random_open_point(state);
    if (!state->model) state->model = surrogate_create(state);
    if (state->favourite != NO_POINT && state->points[state->favourite].progress == POINT_OPEN) return state->favourite;
    if (state->leader != NO_POINT && state->points[state->leader].progress == POINT_OPEN) return state->leader;
    for (size_t i = 0; i < state->scout_count; i++)
        if (state->points[state->scouts[i]].progress == POINT_OPEN) return state->scouts[i];
    while (state->model->next_hint < state->hint_count) {
        const search_hint *hint = &state->hints[state->model->next_hint++];
        if (hint->is_leader && state->points[hint->point].progress == POINT_OPEN) return hint->point;
    }
    bring_up_to_date(state);
    size_t point = most_promising(state);
    return point == NO_POINT ? random_open_point(state) : point;
}
