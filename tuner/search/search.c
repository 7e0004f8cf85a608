#include "tuner/search/search.h"

#include <stdlib.h>
#include <string.h>

enum { PATIENCE = 96 };

struct search {
    const struct search_strategy *strategy;
    size_t count, *order, next;
    bool *taken;
    size_t observed, last_gain;
    double best;
};

static void keep_order(search *state, uint64_t seed) { (void)state, (void)seed; }

static void shuffle(search *state, uint64_t seed) {
    unsigned short random[3] = {(unsigned short)(seed >> 32 ^ seed >> 48), (unsigned short)(seed >> 16),
                                (unsigned short)seed};
    for (size_t left = state->count; left > 2; left--) {
        size_t other = 1 + (size_t)(erand48(random) * (double)(left - 1)), moved = state->order[other];
        state->order[other] = state->order[left - 1];
        state->order[left - 1] = moved;
    }
}

static const struct search_strategy {
    const char *name;
    void (*arrange)(search *state, uint64_t seed);
    bool gives_up;
} strategies[] = {{"ranked", keep_order, true}, {"random", shuffle, true}, {"exhaustive", keep_order, false}};

const char default_search_strategy[] = "ranked";

static const struct search_strategy *strategy_named(const char *name) {
    for (size_t i = 0; i < COUNT(strategies); i++)
        if (strcmp(strategies[i].name, name) == 0) return &strategies[i];
    return NULL;
}

bool search_strategy_exists(const char *name) { return strategy_named(name) != NULL; }

void search_strategy_list(text *out) {
    for (size_t i = 0; i < COUNT(strategies); i++) text_print(out, "%s%s", i ? ", " : "", strategies[i].name);
}

search *search_create(const char *strategy, const search_space *points, uint64_t seed) {
    search *state = allocate(1, sizeof *state);
    *state = (search){.strategy = strategy_named(strategy),
                      .count = points->count,
                      .order = allocate(points->count, sizeof(size_t)),
                      .taken = allocate(points->count, sizeof(bool))};
    for (size_t i = 0; i < points->count; i++) state->order[i] = i;
    state->strategy->arrange(state, seed);
    return state;
}

void search_destroy(search *state) {
    if (!state) return;
    free(state->order);
    free(state->taken);
    free(state);
}

size_t search_propose(search *state) {
    while (state->next < state->count && state->taken[state->order[state->next]]) state->next++;
    if (state->next == state->count) return NO_POINT;
    state->taken[state->order[state->next]] = true;
    return state->order[state->next];
}

void search_observe(search *state, size_t point, double time) {
    state->taken[point] = true;
    state->observed++;
    if (time <= 0) return;
    if (state->best == 0 || time < 0.99 * state->best) state->last_gain = state->observed;
    if (state->best == 0 || time < state->best) state->best = time;
}

size_t search_patience(const search *state) {
    size_t left = state->count - state->observed, waited = state->observed - state->last_gain;
    if (!state->strategy->gives_up || state->best == 0) return left;
    return waited >= PATIENCE ? 0 : PATIENCE - waited < left ? PATIENCE - waited : left;
}
