/* Chooses which point of a space to evaluate next. It knows nothing of GPUs or specs, and sees a result only when it
 * is told one. Proposals may run ahead of results, and results may come in any order. */
#ifndef SEARCH_SEARCH_H
#define SEARCH_SEARCH_H

#include "gen/memory.h"

#define NO_POINT SIZE_MAX

/* The arrays must outlive the search. Point 0 is the default, which every strategy proposes first. */
typedef struct search_space {
    size_t count, width;
    const uint16_t *levels; /* `count` rows of `width`: each knob's place in its list of values */
    const double *costs;    /* an estimate for each point, ascending from point 1; NULL when there is none */
} search_space;

typedef struct search search;

bool search_strategy_exists(const char *name);
void search_strategy_list(text *out);
extern const char default_search_strategy[];

search *search_create(const char *strategy, const search_space *points, uint64_t seed);
void search_destroy(search *state);

/* A point that has been neither proposed nor observed, or NO_POINT. */
size_t search_propose(search *state);

/* `time` is 0 for a failure. The point need not have been proposed: stored trials come in this way. */
void search_observe(search *state, size_t point, double time);

/* About how many more evaluations it wants if nothing improves; 0 once gains have stopped. */
size_t search_patience(const search *state);

#endif
