/* The network on the CPU: its parameters in each precision, and the answer to compare with. */
#ifndef MODEL_H
#define MODEL_H

#include <stddef.h>
#include <stdint.h>

enum { INPUTS = 16, WIDE = 256, NARROW = 128, OUTPUTS = 16, LAYERS = 3 };
enum { WEIGHTS = INPUTS * WIDE + WIDE * NARROW + NARROW * OUTPUTS, NEURONS = WIDE + NARROW + OUTPUTS };

/* Layer after layer. A layer's weights are [outputs][inputs], as in torch.nn.Linear. */
typedef struct model {
    float weights[WEIGHTS], biases[NEURONS];
} model;

/* The inputs are rounded after a multiplication by x_scale. A neuron gives its integer sum * scale + bias, in the
 * steps of the next layer's inputs. */
typedef struct quantised_model {
    float x_scale;
    int8_t weights[WEIGHTS];
    float scales[NEURONS], biases[NEURONS];
} quantised_model;

/* Uniform over [-bound, bound]. */
void fill_random(float *values, size_t count, float bound, uint32_t *seed);

/* Random parameters, where an application would load trained ones. */
void model_make_up(model *made, uint32_t *seed);

/* The root mean square of y's error against the network in double, relative to that of the right outputs. */
double model_error(const model *net, size_t batch, const float *x, const float *y);

/* Each neuron's weights get a step of their own. Each layer's inputs get one that just covers the samples. */
void model_quantise(const model *net, size_t count, const float *samples, quantised_model *made);

/* The bits of the nearest f16, for a finite value. */
uint16_t to_f16(float value);

#endif
