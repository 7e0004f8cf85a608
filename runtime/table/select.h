/* Chooses the entry that serves a call. Pure: it calls no driver and allocates nothing. */
#ifndef ATRT_TABLE_SELECT_H
#define ATRT_TABLE_SELECT_H

#include "runtime/table/program.h"

enum { ATRT_SCRATCH_ALIGNMENT = 256 };

static inline size_t atrt_scratch_padded(size_t bytes) {
    return (bytes + ATRT_SCRATCH_ALIGNMENT - 1) / ATRT_SCRATCH_ALIGNMENT * ATRT_SCRATCH_ALIGNMENT;
}

typedef struct atrt_gpu {
    int arch, sms, clock_mhz;
    int shared_limit; /* bytes a block, after opting in */
    size_t memory_bytes;
    bool shares_managed; /* managed memory may be used on any stream, and prefetched */
    int ordinal;
} atrt_gpu;

/* A zeroed struct is empty. A variant whose number is too high is never a member, which only costs time. */
typedef struct atrt_variant_set {
    uint64_t words[16];
} atrt_variant_set;

static inline bool atrt_set_has(const atrt_variant_set *set, const atrt_variant *member) {
    size_t index = (size_t)member->index;
    return index < 8 * sizeof set->words && (set->words[index / 64] >> index % 64 & 1);
}

static inline void atrt_set_add(atrt_variant_set *set, const atrt_variant *member) {
    size_t index = (size_t)member->index;
    if (index < 8 * sizeof set->words) set->words[index / 64] |= (uint64_t)1 << index % 64;
}

typedef struct atrt_call {
    const atrt_program *program;
    const atrt_gpu *gpu;
    const atrt_target *target;
    bool has_pointers;             /* without them, guards on alignment count as holding */
    bool empty;                    /* no output has an element */
    const atrt_entry *turned_down; /* the first in rank, once it has refused this call; else NULL */
    int64_t slots[ATRT_SLOT_COUNT];
} atrt_call;

/* Its high bits are the well mixed ones. */
static inline uint64_t atrt_hash_dims(const atrt_call *call, uint64_t hash) {
    for (int i = 0; i < call->program->dim_count; i++)
        hash = (hash + (uint64_t)call->slots[ATRT_SLOT_DIMS + i]) * 0x9e3779b97f4a7c15;
    return hash;
}

/* The profile of this architecture that is closest in SM count and clock; failing that, of the closest architecture. */
const atrt_target *atrt_select_target(const atrt_program *program, const atrt_gpu *gpu);

/* Checks the dimensions and the arguments, which may be NULL, and puts them in the call's slots. */
atrt_status atrt_call_bind(atrt_call *call, const int64_t *dims, const void *const *args);

/* The best entry whose guard holds, among those ranked after `previous` (NULL: among all). NULL when there is none. */
const atrt_entry *atrt_select_entry(atrt_call *call, const atrt_entry *previous);

/* The same without regard to guards. */
const atrt_entry *atrt_next_in_rank(const atrt_call *call, const atrt_entry *previous);

/* Visits `first`, which is the best entry for a call without pointers, and each other that some alignment of the
 * pointers would lead to. */
typedef atrt_status atrt_entry_visitor(void *context, const atrt_entry *entry);
atrt_status atrt_each_possible_entry(atrt_call *call, const atrt_entry *first, atrt_entry_visitor *visit,
                                     void *context);

/* What the variant needs and the call lacks, or NULL. */
const char *atrt_unmet_demand(const atrt_call *call, const atrt_variant *variant);

/* Whether the guards that read pointers hold. */
bool atrt_pointers_suit(const atrt_call *call, const atrt_variant *variant);

/* Says why atrt_select_entry found nothing. */
atrt_status atrt_select_failure(atrt_call *call);

bool atrt_variant_needs_alignment(const atrt_variant *variant);
bool atrt_entry_is_exact(const atrt_call *call, const atrt_entry *entry);

typedef struct atrt_scratch {
    size_t plain, zeroed; /* bytes */
} atrt_scratch;

/* Lays the variant's scratch buffers out, from `zeros` those that stay zero and from `base` the rest, and puts their
 * addresses in the slots. */
atrt_scratch atrt_place_scratch(atrt_call *call, const atrt_variant *variant, uint64_t base, uint64_t zeros);

/* How many times a step runs in this call. */
int64_t atrt_step_repeats(const atrt_step *step, const int64_t *slots, const char **fault);

#endif
