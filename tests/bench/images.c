/* The generated functions under names that images.py can load. */
#include "conv2d_tuned.h"
#include "jacobi_tuned.h"
#include "sobel_tuned.h"
#include "transpose_tuned.h"

int run_transpose(int64_t side, const float *in, float *out) { return transpose_run(side, side, in, out, NULL); }

int run_jacobi(int64_t side, int64_t steps, const float *in, float *out) {
    return jacobi_run(side, side, steps, in, out, NULL);
}

int run_sobel(int64_t side, const float *in, float *out) { return sobel_run(side, side, 1, in, out, NULL); }

int run_conv2d(int64_t side, const float *in, const float *weights, float *out) {
    return conv2d_run(side, side, in, weights, out, NULL);
}
