#include "ours.h"

#include "black_scholes_tuned.h"
#include "dot_tuned.h"
#include "histogram_tuned.h"
#include "histogram_u16_tuned.h"
#include "prefix_sum_tuned.h"
#include "sum_tuned.h"
#include "vector_add_tuned.h"

int our_add(int64_t n, const float *a, const float *b, float *c) { return (int)vector_add_run(n, a, b, c, NULL); }

int our_black_scholes(int64_t n, const float *spot, const float *strike, const float *years, float *call, float *put) {
    return (int)black_scholes_run(n, spot, strike, years, 0.05f, 0.2f, call, put, NULL);
}

int our_dot(int64_t n, const float *a, const float *b, float *result) { return (int)dot_run(n, result, a, b, NULL); }

int our_sum(int64_t n, const float *in, float *result) { return (int)sum_run(n, result, in, NULL); }

int our_scan(int64_t n, const float *in, float *out) { return (int)prefix_sum_run(n, in, out, NULL); }

int our_histogram_u8(int64_t n, const uint8_t *in, uint32_t *counts) { return (int)histogram_run(n, in, counts, NULL); }

int our_histogram_u16(int64_t n, const uint16_t *in, uint32_t *counts) {
    return (int)histogram_u16_run(n, in, counts, NULL);
}
