#include "model.h"

#include <math.h>

enum { LARGEST_I8 = 127 };

static const size_t widths[LAYERS + 1] = {INPUTS, WIDE, NARROW, OUTPUTS};

void fill_random(float *values, size_t count, float bound, uint32_t *seed) {
    for (size_t i = 0; i < count; i++) {
        *seed = *seed * 1664525u + 1013904223u;
        values[i] = bound * ((float)(*seed >> 8) / (1 << 23) - 1);
    }
}

/* He's initialisation, which keeps the activations' size from layer to layer. */
void model_make_up(model *made, uint32_t *seed) {
    float *weights = made->weights;
    for (int layer = 0; layer < LAYERS; layer++) {
        size_t count = widths[layer] * widths[layer + 1];
        fill_random(weights, count, sqrtf(6 / (float)widths[layer]), seed);
        weights += count;
    }
    fill_random(made->biases, NEURONS, 0.1f, seed);
}

/* values[layer] are that layer's inputs, and values[LAYERS] the outputs. */
static void forward(const model *net, const float *sample, double values[LAYERS + 1][WIDE]) {
    const float *weight = net->weights, *bias = net->biases;
    for (size_t k = 0; k < INPUTS; k++) values[0][k] = sample[k];
    for (int layer = 0; layer < LAYERS; layer++)
        for (size_t output = 0; output < widths[layer + 1]; output++) {
            double sum = *bias++;
            for (size_t k = 0; k < widths[layer]; k++) sum += *weight++ * values[layer][k];
            values[layer + 1][output] = layer + 1 < LAYERS ? fmax(sum, 0) : sum;
        }
}

double model_error(const model *net, size_t batch, const float *x, const float *y) {
    double values[LAYERS + 1][WIDE] = {{0}}, error_squared = 0, right_squared = 0;
    for (size_t sample = 0; sample < batch; sample++) {
        forward(net, x + sample * INPUTS, values);
        for (size_t i = 0; i < OUTPUTS; i++) {
            error_squared += pow(y[sample * OUTPUTS + i] - values[LAYERS][i], 2);
            right_squared += pow(values[LAYERS][i], 2);
        }
    }
    return sqrt(error_squared / right_squared);
}

static double step_for(double largest) { return largest > 0 ? largest / LARGEST_I8 : 1; }

/* Returns the step. */
static double quantise_row(const float *weights, size_t count, int8_t *rounded) {
    float largest = 0;
    for (size_t k = 0; k < count; k++) largest = fmaxf(largest, fabsf(weights[k]));
    double step = step_for(largest);
    for (size_t k = 0; k < count; k++) rounded[k] = (int8_t)lrint(weights[k] / step);
    return step;
}

void model_quantise(const model *net, size_t count, const float *samples, quantised_model *made) {
    double values[LAYERS + 1][WIDE] = {{0}}, largest[LAYERS] = {0};
    for (size_t sample = 0; sample < count; sample++) {
        forward(net, samples + sample * INPUTS, values);
        for (int layer = 0; layer < LAYERS; layer++)
            for (size_t k = 0; k < widths[layer]; k++) largest[layer] = fmax(largest[layer], fabs(values[layer][k]));
    }
    made->x_scale = (float)(1 / step_for(largest[0]));
    size_t row = 0, neuron = 0;
    for (int layer = 0; layer < LAYERS; layer++) {
        double in_step = step_for(largest[layer]), out_step = layer + 1 < LAYERS ? step_for(largest[layer + 1]) : 1;
        for (size_t output = 0; output < widths[layer + 1]; output++, neuron++, row += widths[layer]) {
            double weight_step = quantise_row(net->weights + row, widths[layer], made->weights + row);
            made->scales[neuron] = (float)(in_step * weight_step / out_step);
            made->biases[neuron] = (float)(net->biases[neuron] / out_step);
        }
    }
}

/* An f16 is a count of steps of 2^(exponent - 10). A normal count has 1024 in it, which adds the last 1 to the biased
 * exponent, and one that rounds up to 2048 carries into it. */
uint16_t to_f16(float value) {
    enum { LOWEST_EXPONENT = -14, INFINITE = 0x7c00, NEGATIVE = 0x8000 };
    int exponent = ilogbf(fmaxf(fabsf(value), ldexpf(1, LOWEST_EXPONENT)));
    long bits = (exponent - LOWEST_EXPONENT) * 1024L + lrintf(ldexpf(fabsf(value), 10 - exponent));
    return (uint16_t)((bits < INFINITE ? bits : INFINITE) | (signbit(value) ? NEGATIVE : 0));
}
