/* Which candidates are timed on which probes, and what their times show. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/cover/candidates.h"

/* A kernel is not timed where its cost is this many times the least, unless it is a chosen one and short anyway. Every
 * chosen one is timed on the first few probes all the same, because a call with unaligned pointers may be left with it.
 */
enum { SCREENING_RATIO = 2, CHOSEN_RATIO = 3, SHORT_US = 6, ALWAYS_TIMED = 24, LONGEST_ALWAYS_US = 20000 };

/* The most kernels that candidates_challenge adds on one probe. */
enum { CHALLENGERS = 6 };

/* Shorter calls leave the GPU too idle to meet its power limit. */
enum { SHORTEST_THROTTLED_US = 10 };
static const double most_slowdown = 1.3, near_tie = 1.15;

/* In microseconds; negative where the kernel cannot serve the probe. */
static double cost_at(const cover_run *run, const cover_candidate *candidate, size_t probe_index) {
    const device *gpu = &run->tuned.space.gpu;
    const int64_t *dims = run->probes.all[probe_index].dims;
    if (!candidate->code.cubin || !config_admits(&candidate->chosen, gpu, dims)) return -1;
    return config_cost(&candidate->chosen, gpu, dims) / 1000;
}

/* The cost of the kernel that is in fact the fastest sets the bar, however low another's cost may be. */
static double cost_to_beat(const cover_run *run, size_t probe_index) {
    const cover_candidate *best = candidates_best(run, probe_index);
    if (best) return cost_at(run, best, probe_index);
    double least = INFINITY;
    for (const cover_candidate *next = run->candidates; next < run->candidates + run->count; next++) {
        double cost = cost_at(run, next, probe_index);
        if (cost >= 0) least = fmin(least, cost);
    }
    return least;
}

/* `is_wanted` is by candidate and probe. */
static void offer(cover_run *run, cover_candidate *candidate, size_t probe_index, double cost, bool *is_wanted) {
    device slow = run->tuned.space.gpu;
    slow.clock_mhz = (slow.clock_mhz + 1) / 2;
    double slow_cost = config_cost(&candidate->chosen, &slow, run->probes.all[probe_index].dims) / 1000;
    candidate->slowdown[probe_index] = cost > 0 ? fmin(slow_cost / cost, most_slowdown) : 1;
    candidate->was_offered[probe_index] = true;
    is_wanted[(size_t)(candidate - run->candidates) * run->probes.count + probe_index] = true;
}

static void offer_probe(cover_run *run, size_t probe_index, bool *is_wanted) {
    probe *offered = &run->probes.all[probe_index];
    double least = cost_to_beat(run, probe_index), chosen_bar = fmax(SHORT_US, CHOSEN_RATIO * least);
    if (probe_index < ALWAYS_TIMED) chosen_bar = fmax(chosen_bar, LONGEST_ALWAYS_US);
    /* It must not change afterwards, because times over different numbers of calls do not quite compare. */
    if (!candidates_best(run, probe_index) && least > 0 && isfinite(least)) offered->expected_us = least;
    for (cover_candidate *next = run->candidates; next < run->candidates + run->count; next++) {
        bool is_due = offered->is_screening || (next->is_chosen && run->times_all_probes);
        if (!is_due || next->was_offered[probe_index]) continue;
        double cost = cost_at(run, next, probe_index);
        if (cost >= 0 && cost <= (next->is_chosen ? chosen_bar : SCREENING_RATIO * least))
            offer(run, next, probe_index, cost, is_wanted);
    }
}

static outcome time_offers(cover_run *run, const bool *is_wanted, bool with_baseline) {
    size_t probe_count = run->probes.count, *timed = allocate(run->count, sizeof *timed);
    probe_order order = {.probes = run->probes.all,
                         .probe_count = probe_count,
                         .kernels = allocate(run->count, sizeof(probed_kernel)),
                         .with_baseline = with_baseline};
    for (size_t i = 0; i < run->count; i++) {
        cover_candidate *next = &run->candidates[i];
        const bool *own = &is_wanted[i * probe_count];
        if (!memchr(own, true, probe_count)) continue;
        timed[order.kernel_count] = i;
        order.kernels[order.kernel_count++] = (probed_kernel){.code = &next->code, .is_wanted = own, .us = next->us};
    }
    outcome result = probes_time(run->tuned.session, &order);
    for (size_t i = 0; i < order.kernel_count && result == DONE; i++)
        if (order.kernels[i].failure.verdict != VERDICT_OK)
            result = candidate_reject(run, &run->candidates[timed[i]], &order.kernels[i].failure);
    free(order.kernels);
    free(timed);
    return result;
}

outcome candidates_time(cover_run *run) {
    bool *is_wanted = allocate(run->count * run->probes.count, sizeof *is_wanted), with_baseline = false;
    for (size_t i = 0; i < run->probes.count; i++) {
        offer_probe(run, i, is_wanted);
        bool is_due = run->probes.all[i].is_screening || run->times_all_probes;
        with_baseline |= run->times_baseline && is_due && !candidates_best(run, i);
    }
    outcome result = time_offers(run, is_wanted, with_baseline);
    free(is_wanted);
    return result;
}

double candidate_time_over_cost(const cover_run *run, const cover_candidate *candidate) {
    double log_sum = 0, timed = 0;
    for (size_t i = 0; i < run->probes.count; i++) {
        double cost = candidate->us[i] > 0 ? cost_at(run, candidate, i) : 0;
        if (!(cost > 0)) continue;
        log_sum += log(candidate->us[i] / cost);
        timed++;
    }
    return timed > 0 ? exp(log_sum / timed) : 0;
}

/* `scales` has candidate_time_over_cost of each candidate. */
static void offer_to_challengers(cover_run *run, size_t probe_index, const double *scales, bool *is_wanted) {
    const cover_candidate *best = candidates_best(run, probe_index);
    if (!best) return;
    double *expected = allocate(run->count, sizeof *expected);
    for (size_t i = 0; i < run->count; i++)
        if (!run->candidates[i].was_offered[probe_index])
            expected[i] = scales[i] * cost_at(run, &run->candidates[i], probe_index);
    double bar = scales[best - run->candidates] * cost_at(run, best, probe_index);
    for (int taken = 0; taken < CHALLENGERS; taken++) {
        size_t next = SIZE_MAX;
        for (size_t i = 0; i < run->count; i++)
            if (expected[i] > 0 && expected[i] < (next == SIZE_MAX ? bar : expected[next])) next = i;
        if (next == SIZE_MAX) break;
        offer(run, &run->candidates[next], probe_index, cost_at(run, &run->candidates[next], probe_index), is_wanted);
        expected[next] = 0;
    }
    free(expected);
}

outcome candidates_challenge(cover_run *run) {
    bool *is_wanted = allocate(run->count * run->probes.count, sizeof *is_wanted);
    double *scales = allocate(run->count, sizeof *scales);
    for (size_t i = 0; i < run->count; i++) scales[i] = candidate_time_over_cost(run, &run->candidates[i]);
    for (size_t i = 0; i < run->probes.count; i++) offer_to_challengers(run, i, scales, is_wanted);
    outcome result = time_offers(run, is_wanted, false);
    free(scales);
    free(is_wanted);
    return result;
}

double candidates_lead(const cover_run *run, size_t probe_index) {
    const cover_candidate *best = candidates_best(run, probe_index);
    return best ? run->probes.all[probe_index].baseline_us / best->us[probe_index] : 0;
}

const cover_candidate *candidates_best(const cover_run *run, size_t probe_index) {
    const cover_candidate *best = NULL;
    for (const cover_candidate *next = run->candidates; next < run->candidates + run->count; next++)
        if (next->us[probe_index] > 0 && (!best || next->us[probe_index] < best->us[probe_index])) best = next;
    return best;
}

double candidate_caution(const cover_run *run, const cover_candidate *candidate, size_t probe_index) {
    if (candidate->us[probe_index] < SHORTEST_THROTTLED_US) return 1;
    double bar = near_tie * candidates_best(run, probe_index)->us[probe_index];
    double own = candidate->slowdown[probe_index], least = own;
    for (const cover_candidate *next = run->candidates; next < run->candidates + run->count; next++)
        if (next->us[probe_index] > 0 && next->us[probe_index] < bar) least = fmin(least, next->slowdown[probe_index]);
    return least > 0 ? sqrt(own / least) : 1;
}
