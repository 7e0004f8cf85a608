/* A kernel that starts while the call before it is ending gains what a single timed call cannot show. So among such
 * finalists, the time back to back counts too, and twice as much. */
#include <math.h>
#include <stdlib.h>

#include "gen/spec/config.h"
#include "tuner/tuning/probes.h"
#include "tuner/tuning/shape_run.h"

enum { FIRST_OVERLAPPING_ARCH = 90 };
/* A finalist must be this close in single calls, and gain this much in all. */
static const double within_reach = 1.3, least_gain = 0.01;

/* Lower is better. A gain of 1% back to back makes up for a loss of 2% in a single call. */
static double score(double single_us, double back_to_back_us) { return back_to_back_us * sqrt(single_us); }

static bool starts_early(const shape_run *run, const variant *code) {
    config chosen;
    if (!config_parse(run->session->spec, code->config, &chosen)) return false;
    bindings known = bind_values(&run->space->gpu, &chosen, run->dims);
    for (const step *next = chosen.strategy->steps; next < chosen.strategy->steps + chosen.strategy->step_count; next++)
        if (formula_value(&next->repeat, &known, 1) > 0) return formula_value(&next->early, &known, 0) != 0;
    return false;
}

outcome shape_run_prefer_overlap(shape_run *run, const variant *const *kernels, const double *single_us, size_t count,
                                 size_t *best) {
    if (run->space->gpu.arch < FIRST_OVERLAPPING_ARCH || run->session->spec->split.is_on || is_quick_try(run->session))
        return DONE;
    probed_kernel timed[MAX_FINALISTS];
    bool is_wanted[MAX_FINALISTS], any_overlaps = false;
    double us[MAX_FINALISTS] = {0};
    size_t rivals = 0;
    for (size_t i = 0; i < count; i++) {
        is_wanted[i] = single_us[i] <= within_reach * single_us[*best];
        timed[i] = (probed_kernel){.code = kernels[i], .is_wanted = &is_wanted[i], .us = &us[i]};
        any_overlaps |= is_wanted[i] && starts_early(run, kernels[i]);
        rivals += is_wanted[i];
    }
    probe_list only = {0};
    if (any_overlaps && rivals > 1 && spec_has_general_reference(run->session->spec))
        probes_add(&only, run->session, run->dims);
    if (only.count == 0) return DONE;
    only.all->expected_us = single_us[*best];
    probe_order order = {
        .probes = only.all, .probe_count = 1, .kernels = timed, .kernel_count = count, .is_precise = true};
    outcome result = probes_time(run->session, &order);
    free(only.all);
    double bar = score(single_us[*best], us[*best]) * (1 - least_gain);
    for (size_t i = 0; i < count; i++) {
        if (!(us[i] > 0) || score(single_us[i], us[i]) >= bar) continue;
        bar = score(single_us[i], us[i]);
        *best = i;
    }
    return result;
}
