#include "tuner/search/similarity.h"

#include <math.h>
#include <stdlib.h>

enum { LEARNING_STEPS = 10, USUAL_KNOBS = 7 };

/* The priors: the usual weight of each kind of facet among USUAL_KNOBS knobs, and how far, in logarithms, a weight
 * tends to be from that. A switch has only its label. */
static const double label_weight = 0.08, switch_weight = 0.25, rank_weight = 0.8, roundness_weight = 0.1;
static const double weight_spread = 1.5, usual_noise = 0.01;
static const double least_noise = 0.001, usual_deviation = 0.25, prior_count = 2;
/* The variances of the common level and of each trend's factor, as shares of the variance of the process. */
static const float level_variance = 1, trend_variance = 4;

static float *add_facet(similarity *alike, size_t knob, size_t levels, double usual_weight) {
    facet added = {knob, allocate(levels, sizeof(float)), usual_weight};
    *APPEND(alike->facets, alike->facet_count) = added;
    return added.by_level;
}

static int by_value(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Hardware is built in powers of two, so such values have something in common however far apart they are. */
static bool is_round(double value) {
    int exponent;
    return value == 0 || frexp(value, &exponent) == 0.5;
}

static void add_places(similarity *alike, const search_knob *knobs, size_t knob) {
    const double *values = knobs[knob].values;
    size_t levels = knobs[knob].count, numbers = 0, round = 0;
    double *sorted = allocate(levels, sizeof *sorted);
    for (size_t i = 0; i < levels; i++) {
        if (isnan(values[i])) continue;
        sorted[numbers++] = values[i];
        round += is_round(values[i]);
    }
    qsort(sorted, numbers, sizeof *sorted, by_value);
    float *ranks = numbers > 2 ? add_facet(alike, knob, levels, rank_weight) : NULL;
    for (size_t i = 0; ranks && i < levels; i++) {
        const double *found = isnan(values[i]) ? NULL : bsearch(&values[i], sorted, numbers, sizeof *sorted, by_value);
        ranks[i] = found ? (float)(found - sorted) / (float)(numbers - 1) : 0.5f;
    }
    float *roundness = round > 1 && numbers - round > 1 ? add_facet(alike, knob, levels, roundness_weight) : NULL;
    for (size_t i = 0; roundness && i < levels; i++) roundness[i] = is_round(values[i]);
    free(sorted);
}

void similarity_create(similarity *alike, const search_knob *knobs, size_t knob_count) {
    *alike = (similarity){.noise = usual_noise};
    for (size_t knob = 0; knob < knob_count; knob++) {
        if (knobs[knob].count < 2) continue;
        float *labels =
            add_facet(alike, knob, knobs[knob].count, knobs[knob].count == 2 ? switch_weight : label_weight);
        for (size_t i = 0; i < knobs[knob].count; i++) labels[i] = (float)i;
    }
    alike->label_count = alike->facet_count;
    for (size_t knob = 0; knob < knob_count; knob++) add_places(alike, knobs, knob);
    alike->width = alike->facet_count + TRENDS;
    alike->weights = allocate(alike->facet_count, sizeof *alike->weights);
    for (size_t i = 0; i < alike->facet_count; i++) {
        alike->facets[i].usual_weight *= sqrt(USUAL_KNOBS / (double)alike->label_count);
        alike->weights[i] = (float)alike->facets[i].usual_weight;
    }
}

void similarity_destroy(similarity *alike) {
    for (size_t i = 0; i < alike->facet_count; i++) free(alike->facets[i].by_level);
    free(alike->facets);
    free(alike->weights);
}

void similarity_locate(const similarity *alike, const uint16_t *levels, float *point) {
    for (size_t i = 0; i < alike->facet_count; i++) point[i] = alike->facets[i].by_level[levels[alike->facets[i].knob]];
}

static float difference(const similarity *alike, size_t i, const float *a, const float *b) {
    return i < alike->label_count ? (float)(a[i] != b[i]) : (a[i] - b[i]) * (a[i] - b[i]);
}

/* The covariance is the fourth power of this: a rational quadratic, which stands for a mixture of length scales. */
static double closeness(const similarity *alike, const float *a, const float *b) {
    float distance = 0;
    for (size_t i = 0; i < alike->facet_count; i++) distance += alike->weights[i] * difference(alike, i, a, b);
    return 1 / (1 + (double)distance / 4);
}

static double power(double near) { return near * near * (near * near); }

double similarity_between(const similarity *alike, const float *a, const float *b) {
    double covariance = power(closeness(alike, a, b)) + level_variance;
    for (size_t i = alike->facet_count; i < alike->width; i++) covariance += trend_variance * a[i] * b[i];
    return covariance;
}

batch similarity_to_batch(const similarity *alike, const float *one, const batch *several) {
    batch result;
    for (size_t k = 0; k < QUADS; k++) {
        quad distance = {0};
        size_t i = 0;
        /* A comparison gives -1 where it holds. */
        for (; i < alike->label_count; i++)
            distance -= alike->weights[i] * __builtin_convertvector(several[i].quads[k] != one[i], quad);
        for (; i < alike->facet_count; i++)
            distance += alike->weights[i] * (several[i].quads[k] - one[i]) * (several[i].quads[k] - one[i]);
        quad near = 1 / (1 + distance / 4);
        quad covariance = near * near * (near * near) + level_variance;
        for (; i < alike->width; i++) covariance += trend_variance * one[i] * several[i].quads[k];
        result.quads[k] = covariance;
    }
    return result;
}

void similarity_extend(const similarity *alike, cholesky *factor, const float *points) {
    double covariances[MAX_ROWS];
    size_t last = factor->count;
    for (size_t i = 0; i <= last; i++)
        covariances[i] = similarity_between(alike, &points[i * alike->width], &points[last * alike->width]);
    covariances[last] += alike->noise;
    cholesky_append(factor, covariances);
}

double similarity_scale(double squares, size_t count) {
    return (squares + prior_count * usual_deviation * usual_deviation) / ((double)count + prior_count);
}

typedef struct lesson {
    const float *points;
    const double *values;
    size_t count;
    cholesky factor;
    double inverse[MAX_ROWS][MAX_ROWS];
} lesson;

/* The slope of the log posterior along the logarithm of each weight, and then of the noise. */
static void find_slopes(const similarity *alike, lesson *given, double *slopes) {
    size_t count = given->count, facets = alike->facet_count;
    double solved[MAX_ROWS], squares = 0;
    for (given->factor.count = 0; given->factor.count < count;) similarity_extend(alike, &given->factor, given->points);
    for (size_t i = 0; i < count; i++) solved[i] = given->values[i];
    cholesky_solve(&given->factor, solved);
    for (size_t i = 0; i < count; i++) squares += solved[i] * given->values[i];
    double scale = similarity_scale(squares, count);
    cholesky_invert(&given->factor, given->inverse);

    for (size_t k = 0; k <= facets; k++) slopes[k] = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < i; j++) {
            const float *a = &given->points[i * alike->width], *b = &given->points[j * alike->width];
            double near = closeness(alike, a, b);
            double pull = (given->inverse[i][j] - solved[i] * solved[j] / scale) * power(near) * near;
            for (size_t k = 0; k < facets; k++) slopes[k] += pull * difference(alike, k, a, b);
        }
        slopes[facets] += (solved[i] * solved[i] / scale - given->inverse[i][i]) / 2;
    }
    for (size_t k = 0; k <= facets; k++) {
        double value = k < facets ? alike->weights[k] : alike->noise;
        double usual = k < facets ? alike->facets[k].usual_weight : usual_noise;
        slopes[k] = slopes[k] * value - log(value / usual) / (weight_spread * weight_spread);
    }
}

/* Each parameter has a stride of its own, which grows while its slope keeps its sign and halves when that turns. */
void similarity_learn(similarity *alike, const float *points, const double *values, size_t count) {
    size_t facets = alike->facet_count;
    lesson *given = allocate(1, sizeof *given);
    given->points = points;
    given->values = values;
    given->count = count;
    double *slopes = allocate(facets + 1, sizeof *slopes), *strides = allocate(facets + 1, sizeof *strides);
    for (int step = 0; step < LEARNING_STEPS; step++) {
        find_slopes(alike, given, slopes);
        for (size_t k = 0; k <= facets; k++) {
            strides[k] = step == 0 ? copysign(0.25, slopes[k]) : strides[k] * (strides[k] * slopes[k] > 0 ? 1.2 : -0.5);
            if (k < facets) alike->weights[k] *= (float)exp(strides[k]);
            else alike->noise = fmax(least_noise, alike->noise * exp(strides[k]));
        }
    }
    free(slopes);
    free(strides);
    free(given);
}
