#include "runtime/table/step_values.h"

#include <stddef.h>

/* The expression for the value at an offset in atrt_step_values. */
typedef struct atrt_assignment {
    const atrt_expr *expr;
    size_t offset;
} assignment;

/* It fills from both ends: the front has what follows from the shape, and the back has the rest. */
typedef struct listing {
    assignment *front, *back;
} listing;

static const atrt_expr zero = {.op = ATRT_NUMBER}, one = {.op = ATRT_NUMBER, .value = 1};

static bool follows_from_shape(const atrt_expr *expr) {
    return atrt_expr_last_slot(expr, ATRT_SLOT_ITERATION, ATRT_SLOT_DIMS) < 0 &&
           atrt_expr_last_slot(expr, ATRT_SLOT_ARGS, ATRT_SLOT_COUNT) < 0;
}

/* `absent` stands in for an expression that is NULL. */
static void add(listing *list, const atrt_expr *const *exprs, int count, size_t offset, const atrt_expr *absent) {
    for (int i = 0; i < count; i++, offset += sizeof(int64_t)) {
        const atrt_expr *expr = exprs[i] ? exprs[i] : absent;
        *(follows_from_shape(expr) ? list->front++ : --list->back) = (assignment){expr, offset};
    }
}

static bool list_values(atrt_arena *arena, atrt_step *step) {
    step->assignment_count = ATRT_MAX_OPERANDS + step->param_count + 2 + step->map_count * ATRT_MAP_FIELDS;
    assignment *all = atrt_arena_take(arena, (size_t)step->assignment_count * sizeof *all);
    if (!all) return false;
    listing list = {.front = all, .back = all + step->assignment_count};
    add(&list, step->operands, ATRT_MAX_OPERANDS, offsetof(atrt_step_values, operands), &zero);
    add(&list, step->params, step->param_count, offsetof(atrt_step_values, params), &zero);
    add(&list, &step->cluster, 1, offsetof(atrt_step_values, cluster), &one);
    add(&list, &step->early, 1, offsetof(atrt_step_values, early), &zero);
    for (int i = 0; i < step->map_count; i++)
        add(&list, step->maps[i].fields, ATRT_MAP_FIELDS,
            offsetof(atrt_step_values, maps) + (size_t)i * sizeof(int64_t[ATRT_MAP_FIELDS]), &one);
    step->assignments = all;
    step->from_shape = (int)(list.front - all);
    return true;
}

bool atrt_steps_list_values(atrt_arena *arena, atrt_step *steps) {
    int index = 0;
    for (atrt_step *step = steps; step; step = step->next) {
        step->index = index++;
        if (!list_values(arena, step)) return false;
    }
    return true;
}

static int64_t *target(atrt_step_values *values, const assignment *made) {
    return (int64_t *)((char *)values + made->offset);
}

void atrt_step_evaluate(const atrt_step *step, const int64_t *slots, atrt_step_values *values, const char **fault) {
    const assignment *end = step->assignments + step->assignment_count;
    for (const assignment *next = step->assignments; next < end; next++)
        *target(values, next) = atrt_expr_value(next->expr, slots, fault);
}

bool atrt_step_update(const atrt_step *step, const int64_t *slots, atrt_step_values *values, const char **fault) {
    const assignment *end = step->assignments + step->assignment_count;
    bool has_changed = false;
    for (const assignment *next = step->assignments + step->from_shape; next < end; next++) {
        int64_t value = atrt_expr_value(next->expr, slots, fault);
        has_changed |= *target(values, next) != value;
        *target(values, next) = value;
    }
    return has_changed;
}
