/* Chooses which point of a space to evaluate next. It knows nothing of GPUs or specs, and sees a result only when it
 * is told one. Proposals may run ahead of results, and results may come in any order. */
#ifndef SEARCH_SEARCH_H
#define SEARCH_SEARCH_H

#include "gen/base/memory.h"

#define NO_POINT SIZE_MAX

typedef struct search_knob {
    const double *values; /* by level, in any order; NAN for one that is not a number */
    size_t count;
} search_knob;

typedef struct search_space {
    const search_knob *knobs;
    size_t knob_count;
    bool has_default;       /* point 0 then goes first under every method */
    size_t guided_patience; /* fruitless evaluations that end a search which has estimates; 0 for the usual number */
    /* Whether a point needs no compiling. It may be slow, and is asked about few points. May be NULL. */
    bool (*is_compiled)(void *context, size_t point);
    void *context;
} search_space;

/* What a trial of another shape, or on another device, says of a point. */
typedef struct search_hint {
    size_t point;
    double surprise; /* the logarithm of how much faster than estimated it was there, less the usual error there */
    double weight;   /* 1 for the same problem, and less for one that is further off */
    bool is_leader;  /* it was among the fastest there */
} search_hint;

typedef struct search search;

bool search_method_exists(const char *name);
void search_method_list(text *out);
extern const char default_search_method[];

/* The knobs must outlive the search. */
search *search_create(const char *method, const search_space *shape, uint64_t seed);
void search_destroy(search *state);

/* Whether results steer its proposals. Only then is it worth adding points near the fast ones. */
bool search_learns(const search *state);

/* Adds the next point, at any time; they count from 0. `levels` has one for each knob. `cost` is an estimate of its
 * time in any unit, or 0. Points with the same `build` share their compiled code. `ranked` keeps this order. */
void search_add(search *state, const uint16_t *levels, double cost, uint64_t build);

/* Before the first proposal, the nearest problem first. */
void search_add_hint(search *state, search_hint hint);

/* A point to try early, because its estimate may be far off. Only `surrogate` does so. */
void search_add_scout(search *state, size_t point);

/* A point that has been neither proposed nor observed, or NO_POINT. */
size_t search_propose(search *state);

/* `time` is 0 for a failure. The point need not have been proposed: stored trials come in this way. */
void search_observe(search *state, size_t point, double time);

/* Whether the point that the estimates favour, or the first leader among the hints, is proposed and not yet observed.
 */
bool search_awaits_favourites(const search *state);

/* About how many more evaluations it wants if nothing improves; 0 once gains have stopped. */
size_t search_patience(const search *state);

#endif
