/* What is expected of each point before it is measured, as a share of the best point's speed. */
#ifndef SEARCH_TRENDS_H
#define SEARCH_TRENDS_H

#include "tuner/search/similarity.h"

typedef struct trends {
    /* By the cost estimate, and by that estimate as the hints correct it. Each is 0 for want of anything to go by. */
    float (*speeds)[TRENDS];
    size_t count;
    double least_costs[TRENDS];
    float trust[TRENDS]; /* the share of each in the expectation */
    similarity alike;    /* the rest is the model of the hints */
    float *rows;
    double factors[MAX_ROWS];
    size_t row_count;
} trends;

void trends_create(trends *made, const search *state);
void trends_destroy(trends *made);

/* Covers the points that the search has gained since. */
void trends_extend(trends *made, const search *state);

float trends_expect(const trends *made, size_t point);

#endif
