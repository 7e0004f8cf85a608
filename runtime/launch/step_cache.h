/* Spares a repeated call the arithmetic of its launches, and while its buffers stay the same, their tensor maps too. */
#ifndef ATRT_LAUNCH_STEP_CACHE_H
#define ATRT_LAUNCH_STEP_CACHE_H

#include <stdatomic.h>

#include "runtime/table/select.h"
#include "runtime/table/step_values.h"

typedef struct atrt_ready_step {
    _Alignas(ATRT_MAP_BYTES) unsigned char maps[ATRT_MAX_MAPS][ATRT_MAP_BYTES];
    atrt_step_values values;
    bool has_maps; /* for these values; whoever encodes them sets it */

    atomic_bool is_taken;
    const atrt_step *step; /* NULL while the values are of no use */
    int64_t dims[ATRT_DIM_LIMIT];
} atrt_ready_step;

/* It serves one variant on one GPU, from any thread. Give it to free() in the end. */
typedef struct atrt_step_cache atrt_step_cache;

/* NULL when memory runs out. */
atrt_step_cache *atrt_step_cache_create(void);

/* The step's values for the call, which are this thread's until it gives them back. They are in `spare` when the cache
 * is NULL, or when another thread has their place. */
atrt_ready_step *atrt_step_take(atrt_step_cache *cache, const atrt_call *call, const atrt_step *step,
                                atrt_ready_step *spare, const char **fault);

static inline void atrt_step_give_back(atrt_ready_step *ready) {
    atomic_store_explicit(&ready->is_taken, false, memory_order_release);
}

#endif
