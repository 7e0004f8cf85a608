#include "tuner/results/time_models.h"

#include <stdlib.h>
#include <string.h>

#include "gen/emit/cost_terms.h"
#include "gen/spec/config.h"
#include "tuner/predict/coverage.h"
#include "tuner/results/allowed.h"

bool chooses_by_time(const session_t *session) {
    const spec_t *spec = session->spec;
    return (spec->family || spec->range_count) && !spec->split.is_on && !session->options->search.least_energy;
}

double cover_budget_share(const session_t *session) {
    if (!chooses_by_time(session)) return 0;
    return session->spec->range_count ? 0.7 : 0.1;
}

/* A header spells a cubin out in up to twice its size. */
cover_limits cover_limits_of(const spec_t *spec) {
    enum { MOST_FOR_A_LIST = 16, MOST_FOR_RANGES = 96 };
    if (spec->range_count)
        return (cover_limits){.kernels = MOST_FOR_RANGES, .cubin_bytes = 3300000, .least_gain = 0.0004};
    size_t kernels = 2 * spec->shape_count < MOST_FOR_A_LIST ? 2 * spec->shape_count : MOST_FOR_A_LIST;
    return (cover_limits){.kernels = kernels, .cubin_bytes = 1600000, .least_gain = 0.003};
}

/* The first choice with this kernel that may serve other shapes, or NULL. */
static choice *find_choice(const device_selection *of, const variant *code) {
    for (promotion *next = of->promotions; next < of->promotions + of->count; next++)
        if (!next->chosen.only_its_shape && variants_are_equal(&next->chosen.code, code)) return &next->chosen;
    return NULL;
}

static void add_costs(device_selection *of, const spec_t *spec) {
    bool is_complete = true;
    for (promotion *next = of->promotions; next < of->promotions + of->count; next++) {
        choice *own = &next->chosen;
        if (find_choice(of, &own->code) != own) continue;
        config chosen;
        text model = {0};
        if (config_parse(spec, own->code.config, &chosen)) time_model_write_cost(&model, spec, &chosen, &of->gpu);
        is_complete &= model.size > 0 || own->purpose == PURPOSE_GENERAL;
        own->model = model.size ? text_keep(&model, &of->arena) : NULL;
    }
    /* A kernel without a model would serve only its own shape, so then all go by the nearest shape. */
    for (size_t i = 0; i < of->count && !is_complete; i++) of->promotions[i].chosen.model = NULL;
}

static double *read_numbers(atrt_arena *arena, const char *list, size_t count) {
    double *numbers = arena_array(arena, count + 1, sizeof *numbers);
    char *at = (char *)list;
    for (size_t i = 0; i < count; i++) numbers[i] = (double)strtoll(at, &at, 10);
    return numbers;
}

static size_t count_numbers(const char *list) {
    size_t count = *list != '\0';
    for (; *list; list++) count += *list == ' ';
    return count;
}

/* A constraint may depend on the shape, so the kernel is judged on the first probe that it served. */
static bool is_forbidden(const covering *kernel, const session_t *session, const device *gpu) {
    choice own = {.purpose = PURPOSE_COVERING, .code = kernel->code};
    char *times = (char *)kernel->times, *sizes = (char *)kernel->probes;
    do
        for (size_t i = 0; i < session->spec->dim_count; i++) own.dims[i] = strtoll(sizes, &sizes, 10);
    while (strtoll(times, &times, 10) == 0 && *times == ' ');
    config chosen, relaxed;
    if (config_parse(session->spec, own.code.config, &chosen) && chosen.strategy->relaxed_count &&
        !config_relax(&chosen, &relaxed))
        own.purpose = PURPOSE_RELAXED;
    return why_forbidden(session, gpu, &own) != NULL;
}

void coverings_drop_forbidden(covering_set *stored, const session_t *session, const device_selection *of) {
    size_t kept = 0;
    for (covering *next = stored->kernels; next < stored->kernels + stored->count; next++) {
        if (!find_choice(of, &next->code) && is_forbidden(next, session, &of->gpu)) variant_destroy(&next->code);
        else stored->kernels[kept++] = *next;
    }
    stored->count = kept;
}

typedef struct cover_view {
    const covering_set *stored;
    coverage_row *rows; /* by stored kernel */
    size_t probe_count;
    const double *probe_dims;
} cover_view;

/* Each shard has covered all the probes by itself, so together they have more kernels than are needed. */
static void thin_out(const cover_view *view, const spec_t *spec) {
    cover_limits limits = cover_limits_of(spec);
    size_t bytes = 0;
    for (size_t i = 0; i < view->stored->count; i++)
        bytes += view->rows[i].is_chosen ? view->stored->kernels[i].code.cubin_size : 0;
    for (size_t added = 0; added < limits.kernels && bytes < limits.cubin_bytes; added++) {
        size_t next = coverage_next(view->rows, view->stored->count, view->probe_count, NULL,
                                    limits.least_gain * (double)view->probe_count);
        if (next == SIZE_MAX) return;
        view->rows[next].is_chosen = true;
        bytes += view->stored->kernels[next].code.cubin_size;
    }
}

/* It is listed under the probe on which it stands best against the others. */
static choice *add_covering(device_selection *of, const spec_t *spec, const cover_view *view, size_t index) {
    choice *added = &APPEND(of->promotions, of->count)->chosen;
    *added = (choice){.purpose = PURPOSE_COVERING,
                      .origin = ORIGIN_VERIFIED,
                      .code = variant_copy(&view->stored->kernels[index].code)};
    double best_lead = -1;
    for (size_t probe = 0; probe < view->probe_count; probe++) {
        double own = view->rows[index].times[probe], rival = 2 * own;
        for (size_t i = 0; i < view->stored->count; i++) {
            double other = view->rows[i].times[probe];
            if (i != index && view->rows[i].is_chosen && other > 0 && other < rival) rival = other;
        }
        if (!(own > 0) || rival / own <= best_lead) continue;
        best_lead = rival / own;
        added->time_us = own / 1000;
        for (size_t i = 0; i < spec->dim_count; i++)
            added->dims[i] = (int64_t)view->probe_dims[probe * spec->dim_count + i];
    }
    return added;
}

/* Shards on GPUs with different amounts of free memory may have had different probes. */
static const char *longest_probes(const covering_set *stored) {
    const char *longest = "";
    for (size_t i = 0; i < stored->count; i++)
        if (strlen(stored->kernels[i].probes) > strlen(longest)) longest = stored->kernels[i].probes;
    return longest;
}

void selection_add_time_models(device_selection *of, const spec_t *spec, const covering_set *stored) {
    if (stored->count == 0) {
        add_costs(of, spec);
        return;
    }
    atrt_arena *arena = &of->arena;
    of->probes = arena_print(arena, "%s", longest_probes(stored));
    cover_view view = {.stored = stored,
                       .rows = arena_array(arena, stored->count, sizeof(coverage_row)),
                       .probe_count = count_numbers(of->probes) / spec->dim_count};
    view.probe_dims = read_numbers(arena, of->probes, view.probe_count * spec->dim_count);
    for (size_t i = 0; i < stored->count; i++) {
        const covering *kernel = &stored->kernels[i];
        bool is_usable = strncmp(kernel->probes, of->probes, strlen(kernel->probes)) == 0;
        for (size_t k = 0; k < i; k++) is_usable &= !variants_are_equal(&stored->kernels[k].code, &kernel->code);
        view.rows[i].times = read_numbers(arena, is_usable ? kernel->times : "", view.probe_count);
        view.rows[i].is_chosen = is_usable && (stored->parts_found == 1 || find_choice(of, &kernel->code));
    }
    if (stored->parts_found > 1) thin_out(&view, spec);
    for (size_t i = 0; i < stored->count; i++) {
        if (!view.rows[i].is_chosen) continue;
        choice *own = find_choice(of, &stored->kernels[i].code);
        if (!own) own = add_covering(of, spec, &view, i);
        own->model = arena_print(arena, "%scorrections %s\n", stored->kernels[i].model, stored->kernels[i].corrections);
    }
}
