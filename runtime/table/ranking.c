#include "runtime/table/ranking.h"

#include <float.h>

/* Entries go tier by tier. A target with time models has no TIER_NEAREST, and one without has no predictions. */
typedef enum tier {
    TIER_LIKELY, /* tuned for these sizes, or timed on a nearby probe */
    TIER_PREDICTED,
    TIER_NEAREST,
    TIER_GENERAL,
    TIER_NEVER
} tier;

/* Ranks that come before every predicted time. An entry for the same sizes was tuned with other strides. */
enum { RANK_NONE = -3, RANK_EXACT = -2, RANK_SAME_SIZES = -1 };

static void take_logs(const atrt_call *call, double logs[ATRT_DIM_LIMIT]) {
    for (int i = 0; i < call->program->dim_count; i++)
        logs[i] = call->program->is_stride[i] ? 0 : atrt_rough_log2(call->slots[ATRT_SLOT_DIMS + i]);
}

void atrt_ranking_start(atrt_ranking *ranking, const atrt_call *call) {
    ranking->call = call;
    take_logs(call, ranking->logs);
    atrt_probes_find(&call->target->probes, ranking->logs, &ranking->near);
    ranking->predicted_set = NULL;
    ranking->filter = NULL;
    ranking->refused = (atrt_variant_set){0};
}

static double distance_from(const atrt_call *call, const double *logs, const atrt_entry *entry) {
    double distance = 0;
    for (int i = 0; i < call->program->dim_count; i++) distance += __builtin_fabs(entry->logs[i] - logs[i]);
    return distance;
}

static bool has_same_sizes(const atrt_call *call, const atrt_entry *entry) {
    for (int i = 0; i < call->program->dim_count; i++)
        if (entry->dims[i] != call->slots[ATRT_SLOT_DIMS + i] && !call->program->is_stride[i]) return false;
    return true;
}

/* 0 unless the entry was tuned for the call's sizes. */
static inline int tuned_rank(const atrt_call *call, const atrt_entry *entry) {
    if (!atrt_entry_is_tuned(entry) || !has_same_sizes(call, entry)) return 0;
    if (atrt_entry_is_exact(call, entry)) return RANK_EXACT;
    return entry->scope == ATRT_SCOPE_NEAR ? RANK_SAME_SIZES : 0;
}

static inline const atrt_predictions *predictions_with(atrt_ranking *ranking, const atrt_time_model *model) {
    if (ranking->predicted_set != model->set)
        atrt_models_predict(model->set, ranking->call->slots, &ranking->near, &ranking->predictions);
    ranking->predicted_set = model->set;
    return &ranking->predictions;
}

/* Where a kernel's cost was too high for it to be timed, its fitted model is only a guess. */
static inline bool is_guess(atrt_ranking *ranking, const atrt_time_model *model) {
    return model->has_corrections && !(predictions_with(ranking, model)->evidence[model->number] > 0);
}

static inline tier tier_of(atrt_ranking *ranking, const atrt_entry *entry) {
    const atrt_call *call = ranking->call;
    if (tuned_rank(call, entry)) return TIER_LIKELY;
    if (entry->scope == ATRT_SCOPE_EXACT) return TIER_NEVER;
    if (entry->model.set) return is_guess(ranking, &entry->model) ? TIER_PREDICTED : TIER_LIKELY;
    if (entry->scope == ATRT_SCOPE_GENERAL) return TIER_GENERAL;
    return call->target->predicts ? TIER_NEVER : TIER_NEAREST;
}

static inline float predict(atrt_ranking *ranking, const atrt_time_model *model) {
    return predictions_with(ranking, model)->ns[model->number];
}

/* Lower is better; entries of equal rank keep the table's order. */
static inline double rank(atrt_ranking *ranking, const atrt_entry *entry, tier own) {
    if (own <= TIER_PREDICTED) {
        int tuned = tuned_rank(ranking->call, entry);
        if (tuned) return tuned;
        float ns = predict(ranking, &entry->model);
        return ns > 0 ? (double)ns : DBL_MAX;
    }
    return own == TIER_NEAREST ? distance_from(ranking->call, ranking->logs, entry) : 0;
}

static const atrt_entry *next_in_tier(atrt_ranking *ranking, tier wanted, const atrt_entry *previous, tier *following) {
    const atrt_entry *best = NULL;
    double floor = previous ? rank(ranking, previous, wanted) : RANK_NONE, best_rank = 0;
    bool past_previous = false;
    atrt_variant_set passed = {0};
    *following = TIER_NEVER;
    for (const atrt_entry *entry = ranking->call->target->entries; entry; entry = entry->next) {
        past_previous |= entry == previous;
        if (entry == previous || atrt_set_has(&ranking->refused, entry->variant)) continue;
        tier own = tier_of(ranking, entry);
        if (own > wanted && own < *following) *following = own;
        if (own != wanted) continue;
        double own_rank = rank(ranking, entry, own);
        bool later = own_rank > floor || (own_rank == floor && past_previous);
        if (!later || (best && own_rank >= best_rank)) continue;
        if (ranking->filter && !atrt_set_has(&passed, entry->variant)) {
            bool passes = ranking->filter(ranking->filter_context, entry);
            atrt_set_add(passes ? &passed : &ranking->refused, entry->variant);
            if (!passes) continue;
        }
        best = entry;
        best_rank = own_rank;
    }
    return best;
}

const atrt_entry *atrt_ranking_next(atrt_ranking *ranking, const atrt_entry *previous) {
    tier wanted = previous ? tier_of(ranking, previous) : TIER_LIKELY;
    for (; wanted != TIER_NEVER; previous = NULL) {
        const atrt_entry *found = next_in_tier(ranking, wanted, previous, &wanted);
        if (found) return found;
    }
    return NULL;
}

double atrt_entry_distance(const atrt_call *call, const atrt_entry *entry) {
    double logs[ATRT_DIM_LIMIT];
    take_logs(call, logs);
    return entry->scope == ATRT_SCOPE_GENERAL ? 0 : distance_from(call, logs, entry);
}

double atrt_entry_predicted_time(const atrt_call *call, const atrt_entry *entry) {
    atrt_ranking ranking;
    atrt_ranking_start(&ranking, call);
    /* A kernel that won several shapes has its model on the first of its entries. */
    for (const atrt_entry *other = call->target->entries; other; other = other->next)
        if (other->variant == entry->variant && other->model.set) return (double)predict(&ranking, &other->model);
    return atrt_entry_is_exact(call, entry) ? (double)entry->time_ns : 0;
}
