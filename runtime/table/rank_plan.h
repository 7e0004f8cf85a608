/* One rank's share of a call across GPUs, as passes over its slice, and the device memory that they need. Pure: it
 * calls no driver and allocates nothing.
 *
 * A recipe knows nothing of its neighbours: run on a range, it spoils the results within its reach of each cut end. So
 * a pass covers the slice and a margin of the halos, and each pass leaves the next a narrower margin, until an exchange
 * renews it. Positions count units from the slice's first, so those in the low halo are negative. */
#ifndef ATRT_TABLE_RANK_PLAN_H
#define ATRT_TABLE_RANK_PLAN_H

#include "runtime/table/chunk_plan.h"
#include "runtime/table/slices.h"

typedef struct atrt_rank_plan {
    const atrt_entry *entry;
    atrt_call call; /* the slice alone, with the addresses at which the caller's buffers start */
    atrt_division division;
    atrt_slice slice;
    int rank, neighbours[ATRT_SIDES];
    bool computes; /* an empty slice only takes part in a total */
    bool overlaps; /* passes that exchange compute the interior meanwhile, and the ends after both */
    int64_t steps, period, fused, passes; /* the first three count steps: of the call, of an exchange, of a pass */
    atrt_units units[ATRT_MAX_ARGS];
    size_t parts_offset, part_bytes; /* the spare buffer comes before the parts of a total */
    size_t scratch_offset;           /* the recipe's own, which the pieces use one after another */
    atrt_scratch memory;
} atrt_rank_plan;

/* One run of the recipe over the slice. It reads `margin` units of each halo, and spoils `reach` of them. */
typedef struct atrt_pass {
    int64_t index, steps, margin, reach;
    bool exchanges; /* the halos are filled first, `margin` deep */
} atrt_pass;

/* A pass is one piece, or when it overlaps an exchange, the interior and an end on each side that has a neighbour. */
typedef enum atrt_piece_kind {
    ATRT_LOW_END = ATRT_LOW,
    ATRT_HIGH_END = ATRT_HIGH,
    ATRT_INTERIOR,
    ATRT_ENTIRE,
    ATRT_PIECE_KINDS
} atrt_piece_kind;

/* It is computed in place, on `span` units from `from`. So an end spoils `reach` finished results, from `spoils` on.
 * They wait at `saved_at` meanwhile. That is the outer edge of the opposite halo, where no result is ever right. */
typedef struct atrt_piece {
    int64_t from, span, spoils, saved_at;
} atrt_piece;

/* Binds the rank's buffers, and chooses the best entry whose guards hold for every piece. It also fails when another
 * rank would, as far as the dimensions tell, so that no rank is left waiting for one that has given up. */
atrt_status atrt_rank_plan_make(atrt_rank_plan *plan, const atrt_call *whole, const void *const *args, int rank,
                                int ranks);

atrt_pass atrt_rank_pass(const atrt_rank_plan *plan, int64_t index);

/* False when the pass has no such piece. */
bool atrt_rank_piece(const atrt_rank_plan *plan, atrt_pass pass, atrt_piece_kind kind, atrt_piece *piece);

/* The layout of what the pass has as that argument, and the address of its unit at a position. Later passes read what
 * the last one wrote, and they write to the output and to a spare buffer in turn. */
const atrt_units *atrt_rank_units(const atrt_rank_plan *plan, atrt_pass pass, int arg);
uint64_t atrt_rank_address(const atrt_rank_plan *plan, atrt_place place, atrt_pass pass, int arg, int64_t position);

/* The call that the kernels see for a piece. */
void atrt_rank_call(const atrt_rank_plan *plan, atrt_place place, atrt_pass pass, atrt_piece piece, atrt_call *call);

#endif
