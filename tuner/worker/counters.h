/* Hardware counters for one run of a kernel, from CUPTI's range profiler. */
#ifndef WORKER_COUNTERS_H
#define WORKER_COUNTERS_H

#include "tuner/worker/runner.h"

/* Only for a worker that times with events: activity tracing must be off. After a failure the worker is replaced. */
bool counters_collect(const buffers *set, const runner *candidate, double limit_s, reply *answer);

#endif
