#include "tuner/search/cholesky.h"

#include <math.h>
#include <string.h>

/* Four sums, so that each addition need not wait for the last. */
static double dot(const double *a, const double *b, size_t count) {
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t k = 0; k < 4; k++) sums[k] += a[i + k] * b[i + k];
    for (; i < count; i++) sums[0] += a[i] * b[i];
    return sums[0] + sums[1] + sums[2] + sums[3];
}

void cholesky_whiten(const cholesky *factor, double *x) {
    for (size_t i = 0; i < factor->count; i++) x[i] = (x[i] - dot(factor->rows[i], x, i)) / factor->rows[i][i];
}

void cholesky_append(cholesky *factor, const double *covariances) {
    size_t last = factor->count;
    double *row = memcpy(factor->rows[last], covariances, (last + 1) * sizeof *row);
    cholesky_whiten(factor, row);
    row[last] = sqrt(fmax(row[last] - dot(row, row, last), 1e-6));
    factor->count++;
}

void cholesky_solve(const cholesky *factor, double *x) {
    cholesky_whiten(factor, x);
    for (size_t i = factor->count; i-- > 0;) {
        x[i] /= factor->rows[i][i];
        for (size_t k = 0; k < i; k++) x[k] -= factor->rows[i][k] * x[i];
    }
}

void cholesky_invert(cholesky *factor, double (*inverse)[MAX_ROWS]) {
    size_t count = factor->count;
    /* Column j of L^-1 goes to row j, from the diagonal on, where the columns after it need nothing of L. */
    for (size_t j = 0; j < count; j++) {
        double *column = factor->rows[j];
        column[j] = 1 / column[j];
        for (size_t i = j + 1; i < count; i++)
            column[i] = -dot(&factor->rows[i][j], &column[j], i - j) / factor->rows[i][i];
    }
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j <= i; j++) inverse[i][j] = dot(&factor->rows[i][i], &factor->rows[j][i], count - i);
}
