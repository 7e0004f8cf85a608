/* From a kernel's times on the probes to its time model. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "gen/spec/ranges.h"
#include "runtime/table/time_model.h"
#include "tuner/cover/candidates.h"
#include "tuner/predict/fit.h"

enum { FAR_SHAPES = 6, FAR_FACTOR = 16, SMALLEST_SCALED = 16, MOST_CORRECTION = 8 };
static const double least_weight = 0.4, cost_weight = 0.05;

/* A time far above the model's is often a cliff, such as one more wave, that nearby shapes fall off too. So what
 * exceeds this counts twice in a correction. */
static const double usual_ratio = 1.05;

static observation observe(const cost_terms *terms, const device *gpu, const int64_t *dims, double ns, double weight) {
    observation seen = {.time = ns, .weight = weight};
    bindings known = bind_values(gpu, NULL, dims);
    for (size_t i = 0; i < terms->count; i++)
        seen.terms[i] = fmax(0, (double)formula_value(&(formula){.expr = terms->of[i]}, &known, 0));
    return seen;
}

/* Probes that are all small show nothing but the time of a launch. So the cost also gets a faint say, on shapes far
 * larger than any probe. */
static size_t add_far_shapes(const cover_run *run, const config *chosen, const cost_terms *terms, observation *seen) {
    const spec_t *spec = run->tuned.session->spec;
    const device *gpu = &run->tuned.space.gpu;
    if (spec->range_count || !chosen->strategy->cost.expr) return 0;
    shape_range far = range_around_shapes(spec);
    for (size_range *sizes = far.of; sizes < far.of + spec->dim_count; sizes++) {
        if (sizes->high < SMALLEST_SCALED || sizes->high > INT32_MAX) continue;
        sizes->low = sizes->high;
        sizes->high *= FAR_FACTOR;
    }
    size_t count = 0;
    for (size_t i = 0; i < FAR_SHAPES; i++) {
        shape next = range_sample(spec, &far, i, true);
        double cost = config_cost(chosen, gpu, next.dims);
        if (cost < 1e15) seen[count++] = observe(terms, gpu, next.dims, cost, cost_weight);
    }
    return count;
}

/* Where the kernel was not timed, its cost stands in faintly, scaled to the times that it has. Without that, the model
 * could find the kernel fast on just the shapes where it was too slow to be tried. */
static size_t add_untimed_probes(const cover_run *run, const cover_candidate *candidate, const cost_terms *terms,
                                 observation *seen) {
    const device *gpu = &run->tuned.space.gpu;
    if (!candidate->chosen.strategy->cost.expr) return 0;
    double scale = candidate_time_over_cost(run, candidate);
    size_t count = 0;
    for (size_t i = 0; i < run->probes.count; i++) {
        const int64_t *dims = run->probes.all[i].dims;
        if (candidate->us[i] > 0 || !config_admits(&candidate->chosen, gpu, dims)) continue;
        double ns = scale * config_cost(&candidate->chosen, gpu, dims);
        seen[count++] = observe(terms, gpu, dims, ns, cost_weight);
    }
    return count;
}

static const char *write_probes(atrt_arena *arena, const cover_run *run) {
    text list = {0};
    for (size_t i = 0; i < run->probes.count; i++)
        for (size_t k = 0; k < run->tuned.session->spec->dim_count; k++)
            text_print(&list, "%s%" PRId64, list.size ? " " : "", run->probes.all[i].dims[k]);
    return text_keep(&list, arena);
}

covering covering_fit(atrt_arena *arena, const cover_run *run, const cover_candidate *candidate) {
    const spec_t *spec = run->tuned.session->spec;
    const device *gpu = &run->tuned.space.gpu;
    cost_terms terms = cost_terms_of(arena, spec, &candidate->chosen, gpu);
    observation *seen = allocate(run->probes.count + FAR_SHAPES, sizeof *seen);
    size_t count = 0;
    for (size_t i = 0; i < run->probes.count; i++) {
        if (!(candidate->us[i] > 0)) continue;
        /* Where the kernel is far behind, its exact time decides nothing. */
        double share = candidates_best(run, i)->us[i] / candidate->us[i];
        seen[count++] = observe(&terms, gpu, run->probes.all[i].dims, 1000 * candidate->us[i],
                                fmax(least_weight, share * share * share));
    }
    text model = {0}, times = {0}, corrections = {0};
    time_fit fitted = {0};
    if (count > 0) {
        count += add_untimed_probes(run, candidate, &terms, seen + count);
        count += add_far_shapes(run, &candidate->chosen, &terms, seen + count);
        fitted = fit_times(seen, count, terms.count);
        weighted_term weighted[MAX_FITTED_TERMS];
        for (size_t i = 0; i < fitted.count; i++)
            weighted[i] = (weighted_term){
                .value = terms.of[fitted.of[i].term], .group = fitted.of[i].group, .weight = fitted.of[i].weight};
        time_model_write(&model, spec, weighted, fitted.count);
    } else {
        time_model_write_cost(&model, spec, &candidate->chosen, gpu);
    }
    for (size_t i = 0, timed = 0; i < run->probes.count; i++) {
        double ns = 1000 * candidate->us[i], ratio = 0;
        if (ns > 0)
            ratio = fmin(fmax(ns / fitted_time(&fitted, seen[timed++].terms), 1.0 / MOST_CORRECTION), MOST_CORRECTION);
        if (ratio > usual_ratio) ratio += ratio - usual_ratio;
        ratio *= candidate_caution(run, candidate, i);
        text_print(&times, "%s%.0f", i ? " " : "", ns);
        text_print(&corrections, "%s%.0f", i ? " " : "", ratio * ATRT_UNCORRECTED);
    }
    free(seen);
    return (covering){.code = variant_copy(&candidate->code),
                      .probes = write_probes(arena, run),
                      .times = text_keep(&times, arena),
                      .corrections = text_keep(&corrections, arena),
                      .model = text_keep(&model, arena)};
}
