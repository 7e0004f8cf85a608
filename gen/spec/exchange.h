/* What a shape of a spec with `across: gpus` asks of its ranks: the slice that is tuned, and the bytes that they send.
 */
#ifndef GEN_SPEC_EXCHANGE_H
#define GEN_SPEC_EXCHANGE_H

#include "gen/spec/spec.h"

shape largest_slice(const spec_t *spec, const shape *whole);

/* For one call, on the rank that sends the most. */
typedef struct exchange {
    bool is_possible; /* no slice is thinner than `reach` */
    int64_t reach;    /* of one step, in units of the split dimension */
    int64_t halo;
    int64_t count; /* of hops between neighbours, or of gatherings for a total */
    double bytes;
} exchange;

exchange exchange_of(const spec_t *spec, const shape *whole);

#endif
