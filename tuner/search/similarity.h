/* How alike two points are expected to perform: the covariance of the Gaussian process, and the learning of it.
 *
 * A point is a vector of coordinates. First come its labels, which are only equal or not; then its places, on scales
 * from 0 to 1; then its trends, estimates of its speed of which the truth may be any multiple. */
#ifndef SEARCH_SIMILARITY_H
#define SEARCH_SIMILARITY_H

#include "tuner/search/cholesky.h"
#include "tuner/search/search.h"

enum { TRENDS = 2 };

typedef struct facet {
    size_t knob;
    float *by_level;
    double usual_weight;
} facet;

typedef struct similarity {
    facet *facets;
    size_t label_count, facet_count, width; /* `width` is of a point, with its trends */
    float *weights;                         /* what a difference in each facet counts for */
    double noise;                           /* as a share of the variance */
} similarity;

void similarity_create(similarity *alike, const search_knob *knobs, size_t knob_count);
void similarity_destroy(similarity *alike);

/* Writes the labels and places of a point. */
void similarity_locate(const similarity *alike, const uint16_t *levels, float *point);

double similarity_between(const similarity *alike, const float *a, const float *b);

/* The same between one point and several, which lie side by side with a `batch` for each coordinate. */
typedef float quad __attribute__((vector_size(16)));
enum { QUADS = 4, BATCH = 4 * QUADS };
typedef struct batch {
    quad quads[QUADS];
} batch;
batch similarity_to_batch(const similarity *alike, const float *one, const batch *several);

/* Appends the last of `factor->count + 1` points, which lie one after another. */
void similarity_extend(const similarity *alike, cholesky *factor, const float *points);

/* The variance of the process, given the squared length of `count` whitened values. */
double similarity_scale(double squares, size_t count);

/* Moves the weights and the noise towards the most probable ones for these values, at most MAX_ROWS of them. */
void similarity_learn(similarity *alike, const float *points, const double *values, size_t count);

#endif
