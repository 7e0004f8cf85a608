/* `scratch`, and the steps under `launch`. */
#include <stdlib.h>
#include <string.h>

#include "gen/read/reader.h"

enum { USES_STEP = USES_SETUP | USES_ITERATION, MAX_LIST_DEPTH = 8 };

static formula in_bytes(reader *r, formula count, type_id type) {
    count.expr = expr_join(r->load.arena, ATRT_MULTIPLY, count.expr, expr_number(r->load.arena, types[type].bytes));
    return count;
}

void read_scratch(reader *r, const node *definition, strategy *owner) {
    const node *buffers = field(definition, "scratch");
    if (!buffers) return;
    if (as_map(&r->load, buffers, "'scratch'")->count > ATRT_MAX_SCRATCH)
        refuse(&r->load, buffers->at, "there are more than %d scratch buffers", ATRT_MAX_SCRATCH);
    for (size_t i = 0; i < buffers->count; i++) {
        const node *map = buffers->items[i];
        ALLOW_KEYS(&r->load, map, "a scratch buffer", "type", "size", "stays_zero");
        owner->scratch_stays_zero[i] = read_switch(r, map, "stays_zero");
        type_id type = read_type(r, required_field(&r->load, map, "type", "the scratch buffer"));
        formula count =
            read_formula(r, required_field(&r->load, map, "size", "the scratch buffer"), "a size", USES_SETUP);
        owner->scratch[owner->scratch_count++] =
            (named_formula){as_name(&r->load, buffers->keys[i], "the scratch buffer"), in_bytes(r, count, type)};
        bind_name(r, buffers->keys[i]->text, buffers->keys[i]->at,
                  expr_slot(r->load.arena, ATRT_SLOT_SCRATCH + (int)i));
    }
}

static const argument *argument_in(const reader *r, const atrt_expr *expr) {
    bool is_arg = expr->op == ATRT_SLOT && expr->value >= ATRT_SLOT_ARGS && expr->value < ATRT_SLOT_SCRATCH;
    return is_arg ? &r->spec->args[expr->value - ATRT_SLOT_ARGS] : NULL;
}

static bool reads_arguments(const atrt_expr *expr) {
    return atrt_expr_last_slot(expr, ATRT_SLOT_ARGS, ATRT_SLOT_COUNT) >= 0;
}

/* A buffer, or a choice between buffers. */
static bool is_pointer(const reader *r, const atrt_expr *expr) {
    if (expr->op == ATRT_CHOOSE)
        return !reads_arguments(expr->operands[0]) && is_pointer(r, expr->operands[1]) &&
               is_pointer(r, expr->operands[2]);
    const argument *arg = argument_in(r, expr);
    return arg ? arg->size.expr != NULL : expr->op == ATRT_SLOT && reads_arguments(expr);
}

static param classify(reader *r, formula value) {
    if (is_pointer(r, value.expr)) return (param){.value = value, .kind = PARAM_POINTER};
    if (argument_in(r, value.expr)) return (param){.value = value, .kind = PARAM_SCALAR};
    if (reads_arguments(value.expr))
        refuse(&r->load, value.at,
               "an argument cannot be part of a calculation\npass it as it is, and calculate in the kernel");
    return (param){.value = value, .kind = PARAM_INTEGER};
}

static formula constant(reader *r, int64_t value, position at) {
    return (formula){expr_number(r->load.arena, value), "", at};
}

static void add_param(reader *r, step *launch, formula value) {
    if (launch->param_count == ATRT_MAX_PARAMS)
        refuse(&r->load, value.at, "a launch has more than %d arguments", ATRT_MAX_PARAMS);
    launch->params[launch->param_count++] = classify(r, value);
}

/* Returns whether the spec has a texture of that name. */
static bool add_texture(reader *r, step *launch, const node *name) {
    const node *map = r->spec->family ? NULL : field(field(r->root, "textures"), name->text);
    if (!map) return false;
    add_param(r, launch, constant(r, 0, name->at));
    launch->params[launch->param_count - 1] = read_texture(r, map, name);
    return true;
}

static void add_real(reader *r, step *launch, const node *number, double value) {
    add_param(r, launch, (formula){.expr = expr_number(r->load.arena, 0), .text = number->text, .at = number->at});
    launch->params[launch->param_count - 1].kind = PARAM_REAL;
    launch->params[launch->param_count - 1].real = value;
}

/* A map gives a struct's members by name, and a list an array's elements. */
static void add_members(reader *r, step *launch, const node *value, const char *path, size_t first) {
    atrt_arena *arena = r->load.arena;
    if (value->kind != NODE_SCALAR && value->count == 0)
        refuse(&r->load, value->at, "give at least one member a value");
    for (size_t i = 0; i < value->count; i++) {
        const char *inner = value->kind == NODE_LIST ? arena_print(arena, "%s[%zu]", path, i)
                                                     : arena_print(arena, "%s%s%s", path, *path ? "." : "",
                                                                   as_name(&r->load, value->keys[i], "the member"));
        add_members(r, launch, value->items[i], inner, first);
    }
    if (value->kind != NODE_SCALAR) return;
    char *end;
    double real = strtod(value->text, &end);
    bool is_decimal =
        end > value->text && !end[*end == 'f'] && strpbrk(value->text, ".eE") && !strpbrk(value->text, "xX");
    if (is_decimal) add_real(r, launch, value, real);
    else if (!add_texture(r, launch, value))
        add_param(r, launch, read_formula(r, value, "a member", USES_STEP | USES_ARGS));
    launch->params[launch->param_count - 1].member = path;
    launch->params[launch->param_count - 1].continues = launch->param_count - 1 > first;
}

static void add_dims(reader *r, step *launch) {
    const spec_t *spec = r->spec;
    for (size_t i = 0; i < spec->dim_count; i++)
        add_param(r, launch, (formula){expr_slot(r->load.arena, ATRT_SLOT_DIMS + (int)i), spec->dims[i], launch->at});
}

static void add_arguments(reader *r, step *launch, size_t first) {
    const spec_t *spec = r->spec;
    for (size_t i = first; i < spec->arg_count; i++)
        if (!spec->args[i].symbol &&
            !add_texture(r, launch, &(node){.text = spec->args[i].name, .at = launch->at, .value_at = launch->at}))
            add_param(r, launch,
                      (formula){expr_slot(r->load.arena, ATRT_SLOT_ARGS + (int)i), spec->args[i].name, launch->at});
}

/* A tensor for the copy engine of sm_90 and later, with its contiguous axis first. */
static void add_tensor_map(reader *r, step *launch, const node *map) {
    ALLOW_KEYS(&r->load, map, "a tensor map", "buffer", "element", "swizzle", "sizes", "strides", "box", "steps",
               "lower_corner", "upper_corner");
    const node *sizes = as_list(&r->load, required_field(&r->load, map, "sizes", "the tensor map"));
    bool is_im2col = field(map, "lower_corner") || field(map, "upper_corner");
    size_t rank = sizes->count, lowest_rank = is_im2col ? 3 : 1, corners = is_im2col ? rank - 2 : 0;
    if (rank < lowest_rank || rank > ATRT_MAP_AXES)
        refuse(&r->load, sizes->at, "'sizes' has from %zu to %d values", lowest_rank, ATRT_MAP_AXES);
    const struct {
        const char *key;
        size_t first, fewest, most;
    } parts[] = {{.key = "buffer", .first = ATRT_MAP_ADDRESS, .fewest = 1, .most = 1},
                 {.key = "element", .first = ATRT_MAP_ELEMENT, .fewest = 1, .most = 1},
                 {.key = "swizzle", .first = ATRT_MAP_SWIZZLE, .fewest = 1, .most = 1},
                 {.key = "sizes", .first = ATRT_MAP_SIZES, .fewest = rank, .most = rank},
                 {.key = "strides", .first = ATRT_MAP_STRIDES, .fewest = rank - 1, .most = rank - 1},
                 {.key = "box", .first = ATRT_MAP_BOX, .fewest = is_im2col ? 2 : 1, .most = is_im2col ? 2 : rank},
                 {.key = "steps", .first = ATRT_MAP_STEPS, .fewest = 0, .most = rank},
                 {.key = "lower_corner", .first = ATRT_MAP_LOWER, .fewest = corners, .most = corners},
                 {.key = "upper_corner", .first = ATRT_MAP_UPPER, .fewest = corners, .most = corners}};
    formula *fields = arena_array(r->load.arena, ATRT_MAP_FIELDS, sizeof *fields);
    for (size_t i = 0; i < COUNT(parts); i++) {
        if (parts[i].fewest == 0 && !field(map, parts[i].key)) continue;
        const node *list = as_list(&r->load, required_field(&r->load, map, parts[i].key, "the tensor map"));
        if (list->count < parts[i].fewest || list->count > parts[i].most)
            refuse(&r->load, list->at, "'%s' has %s%zu values", parts[i].key,
                   parts[i].fewest < parts[i].most ? "up to " : "", parts[i].most);
        for (size_t k = 0; k < list->count; k++)
            fields[parts[i].first + k] = read_formula(r, list->items[k], parts[i].key, USES_STEP | (i ? 0 : USES_ARGS));
    }
    size_t maps = 0;
    for (size_t i = 0; i < launch->param_count; i++) maps += launch->params[i].map != NULL;
    if (maps == ATRT_MAX_MAPS) refuse(&r->load, map->at, "a launch has more than %d tensor maps", ATRT_MAX_MAPS);
    add_param(r, launch, fields[ATRT_MAP_ADDRESS]);
    launch->params[launch->param_count - 1] =
        (param){.value = fields[ATRT_MAP_ADDRESS], .kind = PARAM_TENSOR_MAP, .map = fields};
}

/* A strategy's list of that name, or else its family's. */
static const node *named_list(const reader *r, const char *name) {
    return field(r->lists, name) ? field(r->lists, name) : field(field(r->definition, "lists"), name);
}

static void add_listed(reader *r, step *launch, const node *item, int depth) {
    if (depth > MAX_LIST_DEPTH) refuse(&r->load, item->at, "the lists of arguments name each other in a circle");
    if (item->kind == NODE_LIST)
        for (size_t i = 0; i < item->count; i++) add_listed(r, launch, item->items[i], depth);
    else if (item->kind == NODE_MAP) add_members(r, launch, item, "", launch->param_count);
    else if (named_list(r, item->text)) add_listed(r, launch, named_list(r, item->text), depth + 1);
    else if (r->spec->takes_dims && strcmp(item->text, "spec_dims") == 0) add_dims(r, launch);
    else if (r->spec->family && strcmp(item->text, SPEC_ARGUMENTS) == 0)
        add_arguments(r, launch, r->spec->family_arg_count);
    else if (field(r->tensor_maps, item->text)) add_tensor_map(r, launch, field(r->tensor_maps, item->text));
    else if (!add_texture(r, launch, item))
        add_param(r, launch, read_formula(r, item, "a kernel argument", USES_STEP | USES_ARGS));
}

/* Without `args`, a kernel takes the dimensions and then the arguments. */
static void read_params(reader *r, const node *args, step *launch) {
    if (args) {
        launch->at = args->at;
        add_listed(r, launch, args, 0);
        return;
    }
    add_dims(r, launch);
    add_arguments(r, launch, 0);
}

static void read_extent(reader *r, const node *map, const char *key, formula *extent) {
    const node *list = as_list(&r->load, required_field(&r->load, map, key, "the launch"));
    if (list->count < 1 || list->count > 3) refuse(&r->load, list->at, "'%s' has one, two or three values", key);
    for (size_t i = 0; i < 3; i++)
        extent[i] = i < list->count
                        ? read_formula(r, list->items[i], arena_print(r->load.arena, "the %s", key), USES_STEP)
                        : constant(r, 1, list->at);
}

static void read_launch(reader *r, const node *map, step *launch) {
    ALLOW_KEYS(&r->load, map, "a launch", "entry", "args", "grid", "block", "shared", "when", "repeat", "early",
               "cluster", "cooperative", "fill", "copy");
    launch->is_cooperative = read_switch(r, map, "cooperative");
    launch->early = read_formula(r, field(map, "early"), "'early'", USES_SETUP);
    launch->cluster = read_formula(r, field(map, "cluster"), "'cluster'", USES_SETUP);
    const node *entry = required_field(&r->load, map, "entry", "the launch"), *shared = field(map, "shared");
    launch->entry = as_line(&r->load, entry, "'entry'");
    launch->entry_at = entry->at;
    read_extent(r, map, "grid", &launch->operands[ATRT_GRID]);
    read_extent(r, map, "block", &launch->operands[ATRT_BLOCK]);
    launch->operands[ATRT_SHARED] = shared ? read_formula(r, shared, "'shared'", USES_STEP) : constant(r, 0, map->at);
    read_params(r, field(map, "args"), launch);
}

static formula read_pointer(reader *r, const node *value, const char *what) {
    formula pointer = read_formula(r, value, what, USES_STEP | USES_ARGS);
    if (!is_pointer(r, pointer.expr)) refuse(&r->load, value->at, "%s must name a buffer", what);
    return pointer;
}

/* Without `bytes`, a fill or a copy covers its whole destination. */
static void read_destination(reader *r, const node *map, const char *key, const strategy *owner, step *move) {
    formula to =
        read_pointer(r, required_field(&r->load, map, key, "the step"), arena_print(r->load.arena, "'%s'", key));
    const argument *arg = argument_in(r, to.expr);
    if (arg && arg->role == ROLE_IN)
        refuse(&r->load, to.at, "%s is an input, and this step would overwrite it", arg->name);
    move->operands[ATRT_TO] = to;
    if (field(map, "bytes") || to.expr->op != ATRT_SLOT)
        move->operands[ATRT_BYTES] =
            read_formula(r, required_field(&r->load, map, "bytes", "the step"), "'bytes'", USES_STEP);
    else
        move->operands[ATRT_BYTES] =
            arg ? in_bytes(r, arg->size, arg->type) : owner->scratch[to.expr->value - ATRT_SLOT_SCRATCH].value;
}

static void read_fill(reader *r, const node *map, const strategy *owner, step *fill) {
    ALLOW_KEYS(&r->load, map, "a fill", "fill", "byte", "bytes", "when", "repeat");
    const node *given = field(map, "byte");
    int64_t byte = given ? read_constant(r, given, "'byte'") : 0;
    if (given && (byte < 0 || byte > 255)) refuse(&r->load, given->at, "'byte' must be from 0 to 255");
    fill->kind = ATRT_FILL;
    fill->operands[ATRT_PATTERN] = constant(r, byte * 0x01010101, map->at);
    read_destination(r, map, "fill", owner, fill);
}

static void read_copy(reader *r, const node *map, const strategy *owner, step *copy) {
    ALLOW_KEYS(&r->load, map, "a copy", "copy", "to", "bytes", "when", "repeat");
    copy->kind = ATRT_COPY;
    copy->operands[ATRT_FROM] = read_pointer(r, field(map, "copy"), "'copy'");
    read_destination(r, map, "to", owner, copy);
}

/* A map's `repeat` and `when` as one count. */
static formula read_repeat(reader *r, const node *map, int uses) {
    formula when = read_formula(r, field(map, "when"), "'when'", uses);
    formula repeat = read_formula(r, field(map, "repeat"), "'repeat'", uses);
    if (!when.expr) return repeat;
    when.expr = expr_join(r->load.arena, ATRT_UNEQUAL, when.expr, expr_number(r->load.arena, 0));
    if (repeat.expr) when.expr = expr_join(r->load.arena, ATRT_MULTIPLY, when.expr, repeat.expr);
    return when;
}

static const atrt_expr *with_groups_iteration(atrt_arena *arena, const atrt_expr *expr) {
    if (!expr || atrt_expr_last_slot(expr, ATRT_SLOT_ITERATION, ATRT_SLOT_ITERATION + 1) < 0) return expr;
    if (expr->op == ATRT_SLOT) return expr_slot(arena, ATRT_SLOT_GROUP_ITERATION);
    atrt_expr *copy = arena_array(arena, 1, sizeof *copy);
    *copy = *expr;
    for (size_t i = 0; i < COUNT(copy->operands); i++)
        copy->operands[i] = with_groups_iteration(arena, expr->operands[i]);
    return copy;
}

/* In a group, `iteration` counts the group's repeats, except within a step that has a `repeat` of its own. */
static void join_group(reader *r, step *member, const formula *group, bool repeats_itself) {
    atrt_arena *arena = r->load.arena;
    member->group = group;
    member->repeat.expr = with_groups_iteration(arena, member->repeat.expr);
    if (repeats_itself) return;
    for (size_t i = 0; i < ATRT_MAX_OPERANDS; i++)
        member->operands[i].expr = with_groups_iteration(arena, member->operands[i].expr);
    for (param *next = member->params; next < member->params + member->param_count; next++) {
        next->value.expr = with_groups_iteration(arena, next->value.expr);
        for (size_t i = 0; next->map && i < ATRT_MAP_FIELDS; i++)
            next->map[i].expr = with_groups_iteration(arena, next->map[i].expr);
    }
}

/* A buffer reaches its symbol by a copy, and a scalar by fills, which need no host memory to outlive the call. */
static void add_symbol_steps(reader *r, strategy *owner, size_t index, int symbol_slot) {
    atrt_arena *arena = r->load.arena;
    const argument *arg = &r->spec->args[index];
    formula to = {expr_slot(arena, symbol_slot), "", arg->at},
            from = {expr_slot(arena, ATRT_SLOT_ARGS + (int)index), "", arg->at};
    if (arg->size.expr) {
        owner->steps[owner->step_count++] =
            (step){.kind = ATRT_COPY, .at = arg->at, .operands = {to, in_bytes(r, arg->size, arg->type), from}};
        return;
    }
    int64_t bytes = types[arg->type].bytes, piece = bytes >= 4 ? 4 : 1;
    for (int64_t offset = 0; offset < bytes; offset += piece) {
        formula place = {expr_join(arena, ATRT_ADD, to.expr, expr_number(arena, offset)), "", arg->at};
        formula part = {expr_join(arena, ATRT_SHIFT_RIGHT, from.expr, expr_number(arena, 8 * offset)), "", arg->at};
        owner->steps[owner->step_count++] =
            (step){.kind = ATRT_FILL, .at = arg->at, .operands = {place, constant(r, piece, arg->at), part}};
    }
}

typedef struct step_counts {
    size_t steps, launches;
} step_counts;

static void read_list(reader *r, const node *launch, const formula *group, strategy *owner, step_counts *seen);

static void read_group(reader *r, const node *map, strategy *owner, step_counts *seen) {
    ALLOW_KEYS(&r->load, map, "a group of steps", "launch", "repeat", "when");
    formula *count = arena_array(r->load.arena, 1, sizeof *count);
    *count = read_repeat(r, map, USES_SETUP);
    if (!count->expr) *count = constant(r, 1, map->at);
    read_list(r, field(map, "launch"), count, owner, seen);
}

static void read_list(reader *r, const node *launch, const formula *group, strategy *owner, step_counts *seen) {
    const node *list = as_list(&r->load, launch);
    for (size_t i = 0; i < list->count; i++) {
        const node *map = as_map(&r->load, list->items[i], "a launch");
        if (field(map, "launch") && group)
            refuse(&r->load, map->at,
                   "a group cannot hold another group\nits steps may each have a 'repeat' of their own");
        if (field(map, "launch")) {
            read_group(r, map, owner, seen);
            continue;
        }
        step *added = &owner->steps[owner->step_count++];
        added->at = map->at;
        if (field(map, "fill")) read_fill(r, map, owner, added);
        else if (field(map, "copy")) read_copy(r, map, owner, added);
        else read_launch(r, map, added);
        added->repeat = read_repeat(r, map, group ? USES_STEP : USES_SETUP);
        if (group) join_group(r, added, group, field(map, "repeat") != NULL);
        seen->launches += added->kind == ATRT_LAUNCH;
        if (seen->launches > ATRT_MAX_KERNELS || ++seen->steps > MAX_STEPS)
            refuse(&r->load, map->at, "there are more than %d launches or %d steps", ATRT_MAX_KERNELS, MAX_STEPS);
    }
}

void read_steps(reader *r, const node *launch, strategy *owner) {
    const node *list = as_list(&r->load, launch);
    size_t most = list->count + 2 * (size_t)ATRT_MAX_SYMBOLS;
    for (size_t i = 0; i < list->count; i++)
        most += field(list->items[i], "launch") ? field(list->items[i], "launch")->count : 0;
    owner->steps = arena_array(r->load.arena, most, sizeof *owner->steps);
    int symbol_slot = ATRT_SLOT_SYMBOLS;
    for (size_t i = 0; i < r->spec->arg_count; i++)
        if (r->spec->args[i].symbol) add_symbol_steps(r, owner, i, symbol_slot++);
    step_counts seen = {0};
    read_list(r, launch, NULL, owner, &seen);
    if (seen.launches == 0) refuse(&r->load, launch->at, "no step launches a kernel");
}
