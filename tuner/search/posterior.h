/* A Gaussian process's mean and variance at many candidates, kept up to date as rows are added. A row is a point that
 * has been evaluated or is about to be; one whose value is not in yet lowers the variance and leaves the mean alone. */
#ifndef SEARCH_POSTERIOR_H
#define SEARCH_POSTERIOR_H

#include "tuner/search/similarity.h"

typedef struct posterior posterior;

typedef struct belief {
    float mean, variance;
    float risk; /* of a failure: roughly from 0 to 1 */
} belief;

/* `alike` must not change while it lives. `most_rows` is at most MAX_ROWS. */
posterior *posterior_create(const similarity *alike, size_t most_rows);
void posterior_destroy(posterior *process);

/* Rows and candidates each count from 0, in the order of adding. */
void posterior_add_row(posterior *process, const float *point);
void posterior_add_candidate(posterior *process, const float *point);

/* Both arrays have one for each row. A value is NAN while it is not in, and a failure is 1 or 0. Gives a belief for
 * each candidate, valid until the next call. */
const belief *posterior_update(posterior *process, const double *values, const double *failures);

#endif
