/* A Gaussian process's mean and variance at many candidates, kept up to date as rows are added. A row is a point that
 * has been evaluated or is about to be; one whose value is not in yet lowers the variance and leaves the mean alone. */
#ifndef SEARCH_POSTERIOR_H
#define SEARCH_POSTERIOR_H

#include "tuner/search/similarity.h"

typedef struct posterior posterior;

typedef struct belief {
    float mean, variance;
} belief;

/* `alike` must not change while it lives. `most_rows` is at most MAX_ROWS. */
posterior *posterior_create(const similarity *alike, size_t most_rows);
void posterior_destroy(posterior *process);

/* Rows and candidates each count from 0, in the order of adding. */
void posterior_add_row(posterior *process, const float *point);
void posterior_add_candidate(posterior *process, const float *point);

/* `values` has one for each row, NAN while it is not in. Gives a belief for each candidate, valid until the next call.
 */
const belief *posterior_update(posterior *process, const double *values);

#endif
