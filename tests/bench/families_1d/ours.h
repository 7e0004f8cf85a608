/* The tuned headers behind functions with linkage, so that the peers compile before tuning has ended. */
#ifndef BENCH_OURS_H
#define BENCH_OURS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each runs on the default stream, and returns 0 or an atrt_status. */
int our_add(int64_t n, const float *a, const float *b, float *c);
int our_black_scholes(int64_t n, const float *spot, const float *strike, const float *years, float *call, float *put);
int our_dot(int64_t n, const float *a, const float *b, float *result);
int our_sum(int64_t n, const float *in, float *result);
int our_scan(int64_t n, const float *in, float *out);
int our_histogram_u8(int64_t n, const uint8_t *in, uint32_t *counts);
int our_histogram_u16(int64_t n, const uint16_t *in, uint32_t *counts);

#ifdef __cplusplus
}
#endif

#endif
