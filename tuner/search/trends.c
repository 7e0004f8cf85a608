#include "tuner/search/trends.h"

#include <math.h>
#include <stdlib.h>

#include "tuner/search/state.h"

enum { MOST_HINTS = 256, LEARNED_HINTS = 128 };

/* A second process, of how far the estimate was off in the hints. */
static void model_hints(trends *made, const search *state) {
    size_t width = made->alike.width;
    size_t count = made->row_count = state->hint_count < MOST_HINTS ? state->hint_count : MOST_HINTS;
    made->rows = allocate(count, width * sizeof *made->rows);
    for (size_t i = 0; i < count; i++) {
        similarity_locate(&made->alike, levels_of(state, state->hints[i].point), &made->rows[i * width]);
        made->factors[i] = state->hints[i].surprise;
    }
    similarity_learn(&made->alike, made->rows, made->factors, count < LEARNED_HINTS ? count : LEARNED_HINTS);
    cholesky *factor = allocate(1, sizeof *factor);
    for (size_t i = 0; i < count; i++) {
        double covariances[MAX_ROWS];
        for (size_t k = 0; k <= i; k++)
            covariances[k] = similarity_between(&made->alike, &made->rows[i * width], &made->rows[k * width]);
        covariances[i] += made->alike.noise * state->hints[0].weight / state->hints[i].weight;
        cholesky_append(factor, covariances);
    }
    cholesky_solve(factor, made->factors);
    free(factor);
}

void trends_create(trends *made, const search *state) {
    *made = (trends){0};
    similarity_create(&made->alike, state->shape.knobs, state->shape.knob_count);
    if (state->hint_count) model_hints(made, state);
    bool has_costs = state->points[0].cost > 0;
    made->trust[1] = !state->hint_count ? 0 : (float)(1 + state->hints[0].weight) / 2;
    made->trust[0] = has_costs ? 1 - made->trust[1] : 0;
    trends_extend(made, state);
}

void trends_destroy(trends *made) {
    similarity_destroy(&made->alike);
    free(made->speeds);
    free(made->rows);
}

/* Writes the costs of BATCH points, or of those that are left, in the place of their speeds. */
static void estimate_batch(trends *made, const search *state, float *point, batch *columns) {
    size_t width = made->alike.width, first = made->count;
    size_t count = state->count - first < BATCH ? state->count - first : BATCH;
    for (size_t lane = 0; lane < count && made->row_count; lane++) {
        similarity_locate(&made->alike, levels_of(state, first + lane), point);
        for (size_t i = 0; i < width; i++) columns[i].quads[lane / 4][lane % 4] = point[i];
    }
    batch surprise = {0};
    for (size_t row = 0; row < made->row_count; row++) {
        batch covariance = similarity_to_batch(&made->alike, &made->rows[row * width], columns);
        for (size_t k = 0; k < QUADS; k++) surprise.quads[k] += (float)made->factors[row] * covariance.quads[k];
    }
    for (size_t lane = 0; lane < count; lane++) {
        float cost = (float)state->points[first + lane].cost, *costs = *APPEND(made->speeds, made->count);
        costs[0] = cost;
        costs[1] = made->row_count ? (cost > 0 ? cost : 1) * expf(-surprise.quads[lane / 4][lane % 4]) : 0;
    }
}

void trends_extend(trends *made, const search *state) {
    size_t first = made->count;
    float *point = allocate(made->alike.width, sizeof *point);
    batch *columns = allocate(made->alike.width, sizeof *columns);
    while (made->count < state->count) estimate_batch(made, state, point, columns);
    free(point);
    free(columns);
    for (size_t k = 0; k < TRENDS; k++) {
        double *least = &made->least_costs[k];
        for (size_t i = 0; i < made->count && first == 0; i++)
            if (made->speeds[i][k] > 0 && (*least == 0 || made->speeds[i][k] < *least)) *least = made->speeds[i][k];
        for (size_t i = first; i < made->count; i++)
            if (made->speeds[i][k] > 0) made->speeds[i][k] = (float)*least / made->speeds[i][k];
    }
}

float trends_expect(const trends *made, size_t point) {
    return made->trust[0] * made->speeds[point][0] + made->trust[1] * made->speeds[point][1];
}
