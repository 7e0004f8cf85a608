/* The least time that a shape's work could take, at rates measured on the GPU. */
#ifndef TUNER_ROOFLINE_H
#define TUNER_ROOFLINE_H

#include "tuner/gpu.h"

typedef struct ceilings {
    double copy_gb_s, fma_gflop_s;
} ceilings;

outcome ceilings_measure(gpu_link *link, ceilings *roof);

/* A spec that does not say has no operations, and moves each buffer once (an inout one twice). */
typedef struct workload {
    double operations, bytes;
} workload;

workload workload_of(const spec *job, const int64_t *dims);

double roofline_us(const ceilings *roof, workload work);

#endif
