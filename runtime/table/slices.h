/* Which range of the split dimension each rank holds. It follows from the spec, the dimensions and the number of ranks,
 * and from nothing that was tuned, so ranks with different GPUs or tables still agree. */
#ifndef ATRT_TABLE_SLICES_H
#define ATRT_TABLE_SLICES_H

#include "runtime/table/select.h"

enum { ATRT_LOW, ATRT_HIGH, ATRT_SIDES, ATRT_NO_RANK = -1 };

typedef struct atrt_division {
    int64_t extent, multiple;
    int ranks;
    int holders;      /* the first ranks, whose slices are not empty */
    int longer;       /* the first ranks, which hold one multiple more than the rest */
    int64_t halo;     /* that a holder allocates on each side */
    int64_t thinnest; /* the count of the last holder; set with the halo */
    int64_t period;   /* steps from one exchange to the next, in a table with rounds */
} atrt_division;

/* Deals the extent out as evenly as the multiple allows. There is no halo yet. */
atrt_division atrt_divide(int64_t extent, int64_t multiple, int ranks);

/* Gives it a halo for `period` steps that each reach `reach` units. False when a slice is thinner than that reach. */
bool atrt_division_add_halo(atrt_division *division, int64_t reach, int64_t period);

/* Both of those for a call, with a message for a failure. */
atrt_status atrt_divide_call(const atrt_call *whole, int ranks, atrt_division *division);

atrt_slice atrt_slice_of(const atrt_division *division, int rank);

/* The hops that fill halos so deep. In each, a rank passes on as many units as the thinnest slice has, from its own
 * slice or from what it has just received. */
int64_t atrt_hops(const atrt_division *division, int64_t depth);

/* The rank that fills the halo on that side, or ATRT_NO_RANK. */
int atrt_neighbour(const atrt_division *division, bool is_ring, int rank, int side);

#endif
