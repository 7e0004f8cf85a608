#include "gen/space.h"

#include <stdlib.h>
#include <string.h>

#include "gen/config.h"

enum { MAX_POINTS = 2000000 };

/* The walk through one strategy's knobs. Each rule is tested as soon as its last knob has a value. */
typedef struct walk {
    space *built;
    size_t strategy_index;
    const strategy *owner;
    int *depths;                 /* by rule: the knobs that it needs; past the last knob when it also needs a shape */
    double below[MAX_KNOBS + 1]; /* configurations under a node at each depth */
    uint16_t levels[MAX_KNOBS];
    bindings known;
    bool *served;            /* by shape */
    const rule **last_cause; /* by shape: the latest rule in the order of testing to exclude anything for it */
    int *last_order;
    diagnostic *error;
    bool failed;
} walk;

static void report_fault(walk *w, const rule *faulty, const char *fault, int depth) {
    text values = {0};
    for (int i = 0; i < depth && i < (int)w->owner->knob_count; i++) {
        text_print(&values, "%s%s=", i ? " " : " with ", w->owner->knobs[i].name);
        value_print(&values, w->built->job, w->known.slots[SLOT_KNOBS + i]);
    }
    w->failed = !diagnose(w->error, faulty->holds.at, "%s%s", fault, text_string(&values));
    text_free(&values);
}

/* The first rule of this depth that does not hold, or -1. */
static int first_broken(walk *w, int depth) {
    for (size_t i = 0; i < w->owner->rule_count; i++) {
        if (w->depths[i] != depth) continue;
        const char *fault = NULL;
        bool holds = atrt_expr_value(w->owner->rules[i].holds.expr, w->known.slots, &fault) != 0;
        if (fault) report_fault(w, &w->owner->rules[i], fault, depth);
        if (!holds || fault) return (int)i;
    }
    return -1;
}

static void blame(walk *w, size_t shape_index, int broken) {
    /* The user's own rule is the one to name, even when a family's is tested later. */
    bool is_users = w->owner->rules[broken].holds.at.file == w->built->job->shapes[0].at.file;
    int order = (is_users << 28) + (w->depths[broken] << 20) + broken + 1;
    if (order <= w->last_order[shape_index]) return;
    w->last_order[shape_index] = order;
    w->last_cause[shape_index] = &w->owner->rules[broken];
}

static void keep_if_any_shape_admits(walk *w) {
    space *built = w->built;
    const spec *job = built->job;
    bool admitted = false;
    int broken = -1;
    for (size_t i = 0; i < job->shape_count && !w->failed; i++) {
        if (admitted && w->served[i]) continue;
        memcpy(&w->known.slots[ATRT_SLOT_DIMS], job->shapes[i].dims, sizeof job->shapes[i].dims);
        broken = first_broken(w, (int)w->owner->knob_count + 1);
        if (broken >= 0) blame(w, i, broken);
        else admitted = w->served[i] = true;
    }
    if (!admitted) {
        if (broken >= 0) built->pruned[w->strategy_index][broken]++;
        return;
    }
    if (built->count == MAX_POINTS) {
        w->failed = !diagnose(w->error, w->owner->at,
                              "the space has more than %d valid configurations\nadd constraints, or list fewer values",
                              MAX_POINTS);
        return;
    }
    built->valid++;
    built->points = grow(built->points, built->count, built->width * sizeof *built->points);
    uint16_t *row = &built->points[built->count++ * built->width];
    row[0] = (uint16_t)w->strategy_index;
    memcpy(row + 1, w->levels, w->owner->knob_count * sizeof *row);
}

static void descend(walk *w, int depth) {
    int broken = first_broken(w, depth);
    if (broken >= 0) {
        w->built->pruned[w->strategy_index][broken] += w->below[depth];
        for (size_t i = 0; i < w->built->job->shape_count; i++)
            if (!w->served[i]) blame(w, i, broken);
    } else if (depth == (int)w->owner->knob_count) {
        keep_if_any_shape_admits(w);
    } else {
        const knob *tuned = &w->owner->knobs[depth];
        for (size_t level = 0; level < tuned->count && !w->failed; level++) {
            w->levels[depth] = (uint16_t)level;
            w->known.slots[SLOT_KNOBS + depth] = tuned->values[level];
            descend(w, depth + 1);
        }
    }
}

static void walk_strategy(walk *w) {
    const strategy *owner = w->owner;
    w->built->pruned[w->strategy_index] = allocate(owner->rule_count, sizeof(double));
    w->depths = allocate(owner->rule_count, sizeof *w->depths);
    for (size_t i = 0; i < owner->rule_count; i++) {
        const atrt_expr *holds = owner->rules[i].holds.expr;
        int last_knob = atrt_expr_last_slot(holds, SLOT_KNOBS, SLOT_COUNT);
        bool needs_shape = atrt_expr_last_slot(holds, ATRT_SLOT_DIMS, ATRT_SLOT_ARGS) >= 0;
        w->depths[i] = needs_shape ? (int)owner->knob_count + 1 : last_knob < 0 ? 0 : last_knob - SLOT_KNOBS + 1;
    }
    w->below[owner->knob_count] = 1;
    for (size_t i = owner->knob_count; i-- > 0;) w->below[i] = w->below[i + 1] * (double)owner->knobs[i].count;
    w->built->total += w->below[0];
    descend(w, 0);
    free(w->depths);
}

static bool report_empty(const walk *w, size_t shape_index) {
    const spec *job = w->built->job;
    const rule *cause = w->last_cause[shape_index];
    text dims = {0};
    shape_print(&dims, job, job->shapes[shape_index].dims);
    diagnose(w->error, cause->holds.at, "no configuration is left for %s on sm_%d after %s '%s'", dims.bytes,
             w->built->gpu.arch, cause->is_limit ? "the limit of" : "the constraint", cause->holds.text);
    text_free(&dims);
    return false;
}

bool space_build(space *built, const spec *job, const device *gpu, diagnostic *error) {
    *built = (space){.job = job, .gpu = *gpu, .width = 1, .pruned = allocate(job->strategy_count, sizeof(double *))};
    for (size_t i = 0; i < job->strategy_count; i++)
        if (job->strategies[i].knob_count >= built->width) built->width = job->strategies[i].knob_count + 1;
    walk w = {.built = built,
              .known = bind_values(gpu, NULL, NULL),
              .error = error,
              .served = allocate(job->shape_count, sizeof(bool)),
              .last_cause = allocate(job->shape_count, sizeof(rule *)),
              .last_order = allocate(job->shape_count, sizeof(int))};
    for (; w.strategy_index < job->strategy_count && !w.failed; w.strategy_index++) {
        w.owner = &job->strategies[w.strategy_index];
        walk_strategy(&w);
    }
    for (size_t i = 0; i < job->shape_count && !w.failed; i++) w.failed = !w.served[i] && !report_empty(&w, i);
    free(w.served);
    free(w.last_cause);
    free(w.last_order);
    return !w.failed;
}

void space_destroy(space *built) {
    for (size_t i = 0; built->pruned && i < built->job->strategy_count; i++) free(built->pruned[i]);
    free(built->pruned);
    free(built->points);
    *built = (space){0};
}

config space_config(const space *built, size_t point) {
    const uint16_t *row = &built->points[point * built->width];
    config chosen = {.strategy = &built->job->strategies[row[0]]};
    for (size_t i = 0; i < chosen.strategy->knob_count; i++)
        chosen.values[i] = chosen.strategy->knobs[i].values[row[1 + i]];
    return chosen;
}

/* Points are in ascending order of their rows. */
size_t space_find(const space *built, const config *chosen) {
    const spec *job = built->job;
    uint16_t wanted[MAX_KNOBS + 1] = {0};
    if (!chosen->strategy) return SIZE_MAX;
    while (job->family && wanted[0] < job->strategy_count &&
           strcmp(job->strategies[wanted[0]].name, chosen->strategy->name) != 0)
        wanted[0]++;
    if (wanted[0] == job->strategy_count) return SIZE_MAX;
    const strategy *owner = &job->strategies[wanted[0]];
    for (size_t i = 0; i < owner->knob_count; i++)
        while (wanted[1 + i] < owner->knobs[i].count && owner->knobs[i].values[wanted[1 + i]] != chosen->values[i])
            wanted[1 + i]++;
    for (size_t low = 0, high = built->count; low < high;) {
        size_t middle = low + (high - low) / 2, column = 0;
        const uint16_t *row = &built->points[middle * built->width];
        while (column < built->width && row[column] == wanted[column]) column++;
        if (column == built->width) return middle;
        if (row[column] < wanted[column]) low = middle + 1;
        else high = middle;
    }
    return SIZE_MAX;
}

bool config_admits(const config *chosen, const device *gpu, const int64_t *dims) {
    bindings known = bind_values(gpu, chosen, dims);
    for (size_t i = 0; i < chosen->strategy->rule_count; i++)
        if (!formula_value(&chosen->strategy->rules[i].holds, &known, 0)) return false;
    return true;
}

double space_count_for(const space *built, const int64_t *dims) {
    double count = 0;
    for (size_t point = 0; point < built->count; point++) {
        config chosen = space_config(built, point);
        count += config_admits(&chosen, &built->gpu, dims);
    }
    return count;
}

double config_cost(const config *chosen, const device *gpu, const int64_t *dims) {
    if (!chosen->strategy->cost.expr) return 0;
    bindings known = bind_values(gpu, chosen, dims);
    int64_t cost = formula_value(&chosen->strategy->cost, &known, INT64_MAX);
    return cost < 1 ? 1 : (double)cost;
}

typedef struct ranked {
    double cost;
    size_t point;
} ranked;

static int by_cost(const void *left, const void *right) {
    const ranked *a = left, *b = right;
    return a->cost != b->cost ? (a->cost > b->cost) - (a->cost < b->cost)
                              : (a->point > b->point) - (a->point < b->point);
}

size_t space_rank(const space *built, const int64_t *dims, size_t **points) {
    ranked *order = allocate(built->count, sizeof *order);
    size_t count = 0, initial = space_find(built, &built->job->initial);
    for (size_t point = 0; point < built->count; point++) {
        config chosen = space_config(built, point);
        if (config_admits(&chosen, &built->gpu, dims))
            order[count++] = (ranked){point == initial ? -1 : config_cost(&chosen, &built->gpu, dims), point};
    }
    qsort(order, count, sizeof *order, by_cost);
    *points = allocate(count, sizeof **points);
    for (size_t i = 0; i < count; i++) (*points)[i] = order[i].point;
    free(order);
    return count;
}
