/* The order in which a target's entries are offered a call, whatever their guards say. */
#ifndef ATRT_TABLE_RANKING_H
#define ATRT_TABLE_RANKING_H

#include "runtime/table/select.h"

/* Whether a kernel may have the call. It must say the same of all entries of one variant. */
typedef bool atrt_entry_filter(void *context, const atrt_entry *entry);

/* What is worked out once for a call. It lives on the stack. */
typedef struct atrt_ranking {
    const atrt_call *call;
    double logs[ATRT_DIM_LIMIT];
    atrt_neighbours near;
    const atrt_model_set *predicted_set; /* which `predictions` are of, or NULL */
    atrt_predictions predictions;
    atrt_entry_filter *filter; /* NULL takes all. It is asked only of an entry that would be the best so far. */
    void *filter_context;
    atrt_variant_set refused; /* by the filter, or by the caller; they are offered no more */
} atrt_ranking;

void atrt_ranking_start(atrt_ranking *ranking, const atrt_call *call);

/* The entry after `previous` (NULL: the first) that is not refused, or NULL. It takes a few passes over the entries,
 * however many are refused. */
const atrt_entry *atrt_ranking_next(atrt_ranking *ranking, const atrt_entry *previous);

/* The sum of |log2(asked / tuned)| over the dimensions that are not strides. */
double atrt_entry_distance(const atrt_call *call, const atrt_entry *entry);

/* In nanoseconds; 0 when the table cannot tell. */
double atrt_entry_predicted_time(const atrt_call *call, const atrt_entry *entry);

#endif
