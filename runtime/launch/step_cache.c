#include "runtime/launch/step_cache.h"

#include <stdlib.h>
#include <string.h>

enum { PLACE_BITS = 3, PLACES = 1 << PLACE_BITS };

struct atrt_step_cache {
    atrt_ready_step places[PLACES];
};

atrt_step_cache *atrt_step_cache_create(void) {
    atrt_step_cache *cache = aligned_alloc(_Alignof(atrt_step_cache), sizeof *cache);
    return cache ? memset(cache, 0, sizeof *cache) : NULL;
}

/* The steps of one call lie side by side, so that they do not displace each other. */
static atrt_ready_step *place_of(atrt_step_cache *cache, const atrt_call *call, const atrt_step *step) {
    return &cache->places[((atrt_hash_dims(call, 0) >> (64 - PLACE_BITS)) + (uint64_t)step->index) % PLACES];
}

atrt_ready_step *atrt_step_take(atrt_step_cache *cache, const atrt_call *call, const atrt_step *step,
                                atrt_ready_step *spare, const char **fault) {
    const int64_t *dims = &call->slots[ATRT_SLOT_DIMS];
    size_t dims_bytes = (size_t)call->program->dim_count * sizeof *dims;
    atrt_ready_step *ready = cache ? place_of(cache, call, step) : NULL;
    if (!ready || atomic_exchange_explicit(&ready->is_taken, true, memory_order_acquire)) {
        ready = spare;
        ready->step = NULL;
    }
    if (ready->step == step && memcmp(ready->dims, dims, dims_bytes) == 0) {
        if (atrt_step_update(step, call->slots, &ready->values, fault)) ready->has_maps = false;
        return ready;
    }
    atrt_step_evaluate(step, call->slots, &ready->values, fault);
    ready->has_maps = false;
    ready->step = *fault ? NULL : step;
    memcpy(ready->dims, dims, dims_bytes);
    return ready;
}
