/* What the fake driver offers beyond CUDA's own functions, to tests and to the fake toolkit. */
#ifndef FAKE_FAKE_H
#define FAKE_FAKE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tests/fake/driver/script.h"

enum { FAKE_MAX_PARAMS = 64, FAKE_MAX_STREAMS = 256 };

typedef struct fake_census {
    long modules, allocations, bytes, streams, events; /* alive now */
    long calls, loads, allocated, waits;               /* so far */
    long misuses;
} fake_census;

fake_census fake_count(void);

/* A kernel, copy or fill that has run. The kinds are CUPTI's. */
typedef struct fake_activity {
    enum { FAKE_COPY = 1, FAKE_FILL = 2, FAKE_KERNEL = 10 } kind;
    uint64_t start, end;
    uint32_t order;
    int stream;    /* its place among the streams; 0 for a default one */
    int direction; /* of a copy: 1 to the device, -1 from it */
    /* The rest is valid during the call. */
    const char *name, *facts;
    const uint64_t *params; /* a copy's: to, from, bytes, and for several lines their number and pitch */
    const uint32_t *after;  /* for each stream, the `order` of its latest work that this had to wait for */
} fake_activity;

/* There is one observer. False when it replaces another. */
bool fake_observe(void (*observer)(const fake_activity *ran));

/* The UUID and the power of a GPU, counted as the machine does and not as CUDA_VISIBLE_DEVICES. The power is the mean
 * over the simulated time since the last call, or the same as then if there was none. */
void fake_uuid(int gpu, unsigned char uuid[16]);
double fake_watts(int gpu);

/* Launches a library's kernel, which belongs to no module. */
int fake_launch(const char *name, const uint64_t *params, int count, void *stream);

#endif
