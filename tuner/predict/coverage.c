#include "tuner/predict/coverage.h"

#include <stdint.h>
#include <stdlib.h>

static const double worst_ratio = 6;

static double shortfall(double time, double best) {
    double excess = (time > 0 && time < worst_ratio * best ? time / best : worst_ratio) - 1;
    return excess * (1 + 2 * excess);
}

static double least_time(const coverage_row *rows, size_t count, size_t shape_index, bool only_chosen) {
    double least = 0;
    for (const coverage_row *row = rows; row < rows + count; row++) {
        double time = row->times[shape_index];
        if (time > 0 && (row->is_chosen || !only_chosen) && (least == 0 || time < least)) least = time;
    }
    return least;
}

size_t coverage_next(const coverage_row *rows, size_t count, size_t shape_count, const double *weights,
                     double least_gain) {
    double *gains = allocate(count, sizeof *gains);
    for (size_t i = 0; i < shape_count; i++) {
        double best = least_time(rows, count, i, false), so_far = shortfall(least_time(rows, count, i, true), best);
        for (size_t kernel = 0; kernel < count; kernel++) {
            double own = shortfall(rows[kernel].times[i], best);
            if (own < so_far) gains[kernel] += (so_far - own) * (weights ? weights[i] : 1);
        }
    }
    size_t found = SIZE_MAX;
    for (size_t kernel = 0; kernel < count; kernel++)
        if (gains[kernel] > least_gain && (found == SIZE_MAX || gains[kernel] > gains[found])) found = kernel;
    free(gains);
    return found;
}
