#include "runtime/table/select_cache.h"

#include <string.h>

/* Each node of a graph takes a place. */
enum { PLACE_BITS = 7 };

/* Of all that a choice depends on, only the pointers are left to check. */
typedef struct choice {
    uint64_t serial;
    int64_t dims[ATRT_DIM_LIMIT];
    const atrt_entry *entry;    /* the best for pointers that meet every guard */
    const atrt_entry *fallback; /* the best for the latest pointers that did not, or NULL */
    uint64_t alignments;        /* of those pointers */
} choice;

static _Thread_local choice choices[1 << PLACE_BITS];

static uint64_t hash_alignments(const atrt_call *call) {
    enum { LARGEST_ALIGNMENT = 256 };
    uint64_t hash = 0;
    for (int i = 0; i < call->program->arg_count; i++) {
        uint64_t address = call->program->args[i].count ? (uint64_t)call->slots[ATRT_SLOT_ARGS + i] : 0;
        hash = 11 * hash + (uint64_t)__builtin_ctzll(address | LARGEST_ALIGNMENT);
    }
    return hash;
}

const atrt_entry *atrt_recent_entry(atrt_call *call, uint64_t serial) {
    const int64_t *dims = &call->slots[ATRT_SLOT_DIMS];
    choice *kept = &choices[atrt_hash_dims(call, serial) >> (64 - PLACE_BITS)];
    if (kept->serial != serial || memcmp(kept->dims, dims, sizeof kept->dims) != 0) {
        bool has_pointers = call->has_pointers;
        call->has_pointers = false;
        kept->entry = atrt_select_entry(call, NULL);
        call->has_pointers = has_pointers;
        kept->fallback = NULL;
        kept->serial = serial;
        memcpy(kept->dims, dims, sizeof kept->dims);
    }
    if (!kept->entry || atrt_pointers_suit(call, kept->entry->variant)) return kept->entry;
    uint64_t alignments = hash_alignments(call);
    if (!kept->fallback || kept->alignments != alignments || !atrt_pointers_suit(call, kept->fallback->variant))
        kept->fallback = atrt_select_entry(call, kept->entry);
    kept->alignments = alignments;
    return kept->fallback;
}
