/* The bookkeeping that all methods share, the simple methods, and the rule for stopping. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/search/state.h"

/* Patience is counted in evaluations that need a compile. A search with estimates to go by needs less. */
enum { PATIENCE = 96, GUIDED_PATIENCE = 64 };
static const double effort_when_compiled = 0.25, least_gain = 0.01;

static const struct search_method {
    const char *name;
    size_t (*propose)(search *state);
    bool gives_up;
} methods[] = {{"surrogate", surrogate_propose, true},
               {"ranked", first_open_point, true},
               {"random", random_open_point, true},
               {"exhaustive", first_open_point, false}};

const char default_search_method[] = "surrogate";

static const struct search_method *method_named(const char *name) {
    for (size_t i = 0; i < COUNT(methods); i++)
        if (strcmp(methods[i].name, name) == 0) return &methods[i];
    return NULL;
}

bool search_method_exists(const char *name) { return method_named(name) != NULL; }

void search_method_list(text *out) {
    for (size_t i = 0; i < COUNT(methods); i++) text_print(out, "%s%s", i ? ", " : "", methods[i].name);
}

search *search_create(const char *method, const search_space *shape, uint64_t seed) {
    search *state = allocate(1, sizeof *state);
    *state = (search){.method = method_named(method),
                      .shape = *shape,
                      .random = scramble(seed),
                      .favourite = NO_POINT,
                      .leader = NO_POINT,
                      .best = NO_POINT};
    return state;
}

void search_destroy(search *state) {
    if (!state) return;
    surrogate_destroy(state->model);
    free(state->points);
    free(state->levels);
    free(state->builds);
    free(state->hints);
    free(state->scouts);
    free(state->taken);
    free(state->observed);
    free(state);
}

bool search_learns(const search *state) { return state->method->propose == surrogate_propose; }

static build_slot *find_build(const search *state, uint64_t build) {
    size_t slot = scramble(build) % state->build_slots;
    while (state->builds[slot].first_plus_one && state->builds[slot].build != build)
        slot = (slot + 1) % state->build_slots;
    return &state->builds[slot];
}

static void widen_builds(search *state) {
    build_slot *old = state->builds;
    size_t old_count = state->build_slots;
    state->build_slots = 2 * old_count + 64;
    state->builds = allocate(state->build_slots, sizeof *old);
    for (size_t i = 0; i < old_count; i++)
        if (old[i].first_plus_one) *find_build(state, old[i].build) = old[i];
    free(old);
}

void search_add(search *state, const uint16_t *levels, double cost, uint64_t build) {
    size_t width = state->shape.knob_count, point = state->count;
    if (4 * point >= 3 * state->build_slots) widen_builds(state);
    build_slot *slot = find_build(state, build);
    if (!slot->first_plus_one) *slot = (build_slot){build, point + 1};
    state->levels = grow(state->levels, point, (width ? width : 1) * sizeof *levels);
    memcpy(&state->levels[point * width], levels, width * sizeof *levels);
    *APPEND(state->points, state->count) = (search_point){.cost = cost, .build = slot->first_plus_one - 1};
    if (cost > 0 && (state->favourite == NO_POINT || cost < state->points[state->favourite].cost))
        state->favourite = point;
}

static bool is_pending(const search *state, size_t point) {
    return point != NO_POINT && state->points[point].progress == POINT_PENDING;
}

bool search_awaits_favourites(const search *state) {
    return is_pending(state, state->favourite) || is_pending(state, state->leader);
}

void search_add_hint(search *state, search_hint hint) {
    *APPEND(state->hints, state->hint_count) = hint;
    if (hint.is_leader && state->leader == NO_POINT) state->leader = hint.point;
}

void search_add_scout(search *state, size_t point) { *APPEND(state->scouts, state->scout_count) = point; }

static void take(search *state, size_t point) {
    state->points[point].progress = POINT_PENDING;
    state->points[point].was_compiled = *readiness_of(state, point) == BUILD_READY;
    *readiness_of(state, point) = BUILD_READY;
    *APPEND(state->taken, state->taken_count) = point;
}

size_t search_propose(search *state) {
    if (state->taken_count == state->count) return NO_POINT;
    size_t point =
        state->shape.has_default && state->points[0].progress == POINT_OPEN ? 0 : state->method->propose(state);
    take(state, point);
    return point;
}

void search_observe(search *state, size_t point, double time) {
    search_point *own = &state->points[point];
    if (own->progress == POINT_OBSERVED) return;
    if (own->progress == POINT_OPEN) take(state, point);
    own->progress = POINT_OBSERVED;
    own->time = time;
    *APPEND(state->observed, state->observed_count) = point;
    state->fruitless += own->was_compiled ? effort_when_compiled : 1;
    if (time <= 0) return;
    if (state->best == NO_POINT || time < state->bar) {
        state->fruitless = 0;
        state->bar = (1 - least_gain) * time;
    }
    if (state->best == NO_POINT || time < state->points[state->best].time) state->best = point;
}

size_t search_patience(const search *state) {
    size_t left = state->count - state->observed_count;
    if (!state->method->gives_up || state->best == NO_POINT) return left;
    bool is_guided = search_learns(state) && state->points[0].cost > 0;
    double guided = state->shape.guided_patience ? (double)state->shape.guided_patience : GUIDED_PATIENCE;
    return (size_t)fmin((double)left, fmax(0, ceil((is_guided ? guided : PATIENCE) - state->fruitless)));
}
