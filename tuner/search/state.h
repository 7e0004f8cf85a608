/* What the methods know. Shared by the files of the search. */
#ifndef SEARCH_STATE_H
#define SEARCH_STATE_H

#include "tuner/search/search.h"

typedef enum progress { POINT_OPEN, POINT_PENDING, POINT_OBSERVED } progress;
typedef enum readiness { BUILD_UNKNOWN, BUILD_MISSING, BUILD_READY } readiness;

typedef struct search_point {
    double cost, time;
    size_t build; /* the first point with the same compiled code, which keeps `ready` for them all */
    readiness ready;
    progress progress;
    bool was_compiled; /* before it was proposed */
} search_point;

typedef struct build_slot {
    uint64_t build;
    size_t first_plus_one; /* 0 in an empty slot */
} build_slot;

struct search {
    const struct search_method *method;
    search_space shape;
    uint64_t random;
    search_point *points;
    uint16_t *levels;
    size_t count, next;
    build_slot *builds;
    size_t build_slots;
    search_hint *hints;
    size_t hint_count;
    size_t *scouts, scout_count;
    size_t *taken, taken_count; /* pending and observed points, in order */
    size_t *observed, observed_count;
    size_t favourite;      /* the point of least cost; NO_POINT without estimates */
    size_t leader;         /* the fastest on the most similar problem; NO_POINT without hints */
    size_t best;           /* NO_POINT while nothing has passed */
    double bar, fruitless; /* the time to beat for a gain, and the effort spent since the last one */
    struct surrogate *model;
};

static inline const uint16_t *levels_of(const search *state, size_t point) {
    return &state->levels[point * state->shape.knob_count];
}

static inline readiness *readiness_of(const search *state, size_t point) {
    return &state->points[state->points[point].build].ready;
}

/* points.c */
uint64_t scramble(uint64_t bits);
size_t random_below(search *state, size_t end);
/* An open point, of which there must be one. */
size_t random_open_point(search *state);
size_t first_open_point(search *state);
bool is_compiled(search *state, size_t point);

/* surrogate.c */
size_t surrogate_propose(search *state);
void surrogate_destroy(struct surrogate *model);

#endif
