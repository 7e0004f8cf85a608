#include "tuner/search/posterior.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* BATCH candidates. `columns` holds their coordinates, and then L^-1 times their covariances with the rows. */
typedef struct block {
    batch *columns;
    batch variance;
    size_t rows_done;
} block;

struct posterior {
    const similarity *alike;
    size_t most_rows;
    float *rows, *valued_rows;
    cholesky all, valued;
    float lower[MAX_ROWS][MAX_ROWS]; /* `all`, in the candidates' precision */
    size_t valued_order[MAX_ROWS];
    bool has_value[MAX_ROWS];
    block *blocks;
    belief *beliefs;
    size_t block_count, candidate_count;
};

posterior *posterior_create(const similarity *alike, size_t most_rows) {
    posterior *process = allocate(1, sizeof *process);
    process->alike = alike;
    process->most_rows = most_rows;
    process->rows = allocate(most_rows, alike->width * sizeof(float));
    process->valued_rows = allocate(most_rows, alike->width * sizeof(float));
    return process;
}

void posterior_destroy(posterior *process) {
    if (!process) return;
    for (size_t i = 0; i < process->block_count; i++) free(process->blocks[i].columns);
    free(process->blocks);
    free(process->beliefs);
    free(process->rows);
    free(process->valued_rows);
    free(process);
}

void posterior_add_row(posterior *process, const float *point) {
    size_t row = process->all.count, width = process->alike->width;
    memcpy(&process->rows[row * width], point, width * sizeof *point);
    similarity_extend(process->alike, &process->all, process->rows);
    for (size_t i = 0; i <= row; i++) process->lower[row][i] = (float)process->all.rows[row][i];
}

void posterior_add_candidate(posterior *process, const float *point) {
    size_t lane = process->candidate_count++ % BATCH, width = process->alike->width;
    if (lane == 0) {
        process->beliefs = grow(process->beliefs, process->block_count, BATCH * sizeof(belief));
        *APPEND(process->blocks, process->block_count) =
            (block){.columns = allocate(width + process->most_rows, sizeof(batch))};
    }
    block *last = &process->blocks[process->block_count - 1];
    for (size_t i = 0; i < width; i++) last->columns[i].quads[lane / 4][lane % 4] = point[i];
    last->variance.quads[lane / 4][lane % 4] = (float)similarity_between(process->alike, point, point);
    /* The block starts over, so its other candidates get back what the rows had explained. */
    for (; last->rows_done > 0; last->rows_done--)
        for (size_t i = 0; i < lane; i++) {
            float explained = last->columns[width + last->rows_done - 1].quads[i / 4][i % 4];
            last->variance.quads[i / 4][i % 4] += explained * explained;
        }
}

/* Nearly all of the search's time is spent here. */
static batch combine(const batch *batches, const float *factors, size_t count) {
    quad a = {0}, b = {0}, c = {0}, d = {0};
    _Static_assert(QUADS == 4, "one sum for each quad");
    for (size_t i = 0; i < count; i++) {
        a += factors[i] * batches[i].quads[0];
        b += factors[i] * batches[i].quads[1];
        c += factors[i] * batches[i].quads[2];
        d += factors[i] * batches[i].quads[3];
    }
    return (batch){{a, b, c, d}};
}

static void catch_up(const posterior *process, block *behind) {
    size_t width = process->alike->width;
    batch *whitened = behind->columns + width;
    for (size_t row = behind->rows_done; row < process->all.count; row++) {
        batch covariance = similarity_to_batch(process->alike, &process->rows[row * width], behind->columns);
        batch explained = combine(whitened, process->lower[row], row);
        for (size_t k = 0; k < QUADS; k++) {
            whitened[row].quads[k] = (covariance.quads[k] - explained.quads[k]) / process->lower[row][row];
            behind->variance.quads[k] -= whitened[row].quads[k] * whitened[row].quads[k];
        }
    }
    behind->rows_done = process->all.count;
}

static void note_values(posterior *process, const double *values) {
    size_t width = process->alike->width, rows = process->all.count;
    cholesky *valued = &process->valued;
    for (size_t row = 0; row < rows; row++) {
        if (process->has_value[row] || isnan(values[row])) continue;
        process->has_value[row] = true;
        process->valued_order[valued->count] = row;
        memcpy(&process->valued_rows[valued->count * width], &process->rows[row * width], width * sizeof(float));
        similarity_extend(process->alike, valued, process->valued_rows);
    }
}

/* Gives each row's factor in the mean, as if the rows without values had the values that the others predict for them.
 * Returns the variance of the process. */
static double weigh_rows(const posterior *process, const double *values, float *factors) {
    const cholesky *valued = &process->valued;
    double solved[MAX_ROWS], sums[MAX_ROWS] = {0}, squares = 0;
    for (size_t i = 0; i < valued->count; i++) solved[i] = values[process->valued_order[i]];
    cholesky_solve(valued, solved);
    for (size_t i = 0; i < valued->count; i++) {
        size_t row = process->valued_order[i];
        squares += solved[i] * values[row];
        for (size_t k = 0; k <= row; k++) sums[k] += process->all.rows[row][k] * solved[i];
    }
    for (size_t row = 0; row < process->all.count; row++) factors[row] = (float)sums[row];
    return similarity_scale(squares, valued->count);
}

const belief *posterior_update(posterior *process, const double *values, const double *failures) {
    size_t rows = process->all.count, risky_rows = 0;
    for (size_t row = 0; row < rows; row++)
        if (failures[row] > 0) risky_rows = rows;
    note_values(process, values);
    float factors[MAX_ROWS], risk_factors[MAX_ROWS], scale = (float)weigh_rows(process, values, factors);
    weigh_rows(process, failures, risk_factors);
    for (size_t i = 0; i < process->block_count; i++) {
        block *next = &process->blocks[i];
        catch_up(process, next);
        batch mean = combine(next->columns + process->alike->width, factors, rows);
        batch risk = combine(next->columns + process->alike->width, risk_factors, risky_rows);
        for (size_t lane = 0; lane < BATCH; lane++) {
            float variance = next->variance.quads[lane / 4][lane % 4];
            process->beliefs[i * BATCH + lane] =
                (belief){mean.quads[lane / 4][lane % 4], scale * (variance > 1e-6f ? variance : 1e-6f),
                         risk.quads[lane / 4][lane % 4]};
        }
    }
    return process->beliefs;
}
