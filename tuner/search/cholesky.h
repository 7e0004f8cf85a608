/* The Cholesky factor L of a covariance matrix, grown a row at a time. */
#ifndef SEARCH_CHOLESKY_H
#define SEARCH_CHOLESKY_H

#include <stddef.h>

enum { MAX_ROWS = 320 };

typedef struct cholesky {
    size_t count;
    double rows[MAX_ROWS][MAX_ROWS];
} cholesky;

/* `covariances` has count + 1 values: with each earlier row, then its own variance. */
void cholesky_append(cholesky *factor, const double *covariances);

/* In place: x becomes L^-1 x, or (L L^T)^-1 x. */
void cholesky_whiten(const cholesky *factor, double *x);
void cholesky_solve(const cholesky *factor, double *x);

/* Writes the lower triangle of (L L^T)^-1, and spoils the factor. */
void cholesky_invert(cholesky *factor, double (*inverse)[MAX_ROWS]);

#endif
