/* Which few of many kernels come closest to the best of them all, on every one of some shapes. */
#ifndef TUNER_PREDICT_COVERAGE_H
#define TUNER_PREDICT_COVERAGE_H

#include "gen/base/memory.h"

typedef struct coverage_row {
    const double *times; /* by shape; 0 where the kernel has none */
    bool is_chosen;
} coverage_row;

/* The kernel that is not chosen yet and helps most, where one large shortfall counts for more than several small ones.
 * SIZE_MAX when none gains `least_gain`, as a share of the time, summed over the shapes. `weights` is by shape, or
 * NULL. */
size_t coverage_next(const coverage_row *rows, size_t count, size_t shape_count, const double *weights,
                     double least_gain);

#endif
