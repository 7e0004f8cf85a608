/* Strategies: a family has several, and an own kernel's spec is one. */
#include <string.h>

#include "gen/config.h"
#include "gen/includes.h"
#include "gen/reader.h"

/* Which of the user's `tune` keys and `constraints` some strategy of the family has taken. */
typedef struct overrides {
    const node *tune, *constraints;
    bool *knob_taken, *constraint_taken;
} overrides;

/* The folder of an include flag, or NULL for any other flag. */
static const char *include_folder(const char *flag) {
    size_t length = strncmp(flag, "-I", 2) == 0 ? 2 : strncmp(flag, "--include-path", 14) == 0 ? 14 : 0;
    return length ? flag + length + strspn(flag + length, " =") : NULL;
}

static void check_flag(reader *r, const char *flag, position at) {
    static const struct {
        const char *start, *cause;
    } refused[] = {
        {"arch", "the architecture is not a flag of the spec\npass --arch on the command line"},
        {"gpu-architecture", "the architecture is not a flag of the spec\npass --arch on the command line"},
        {"include=", "a file included by a flag would be missing from the header\n#include it in the source"},
        {"include ", "a file included by a flag would be missing from the header\n#include it in the source"},
        {"pre-include", "a file included by a flag would be missing from the header\n#include it in the source"},
    };
    const char *name = flag + strspn(flag, "-");
    for (size_t i = 0; i < COUNT(refused); i++)
        if (strncmp(name, refused[i].start, strlen(refused[i].start)) == 0)
            refuse(&r->load, at, "%s", refused[i].cause);
    if (strstr(flag, " -D") || strstr(flag, " -I") || strstr(flag, " --"))
        refuse(&r->load, at, "NVRTC would read these options as one\nlist them, as in flags: [-DA=1, --use_fast_math]");
}

static void read_source(reader *r, const node *definition, const node *source, strategy *owner) {
    const node *flags = as_list(&r->load, field(definition, "flags"));
    include_search search = {r->templates,
                             r->job->family ? NULL : r->job->path,
                             arena_array(r->load.arena, flags->count, sizeof(char *)),
                             0,
                             r->job->snippets,
                             r->job->snippet_count};
    owner->flags = "";
    for (size_t i = 0; i < flags->count; i++) {
        const char *flag = as_line(&r->load, flags->items[i], "a flag");
        if (*flag != '-' || i >= 64)
            refuse(&r->load, flags->items[i]->at,
                   "'flags' is a list of up to 64 NVRTC options, each starting with '-'");
        check_flag(r, flag, flags->items[i]->at);
        if (include_folder(flag)) search.folders[search.folder_count++] = include_folder(flag);
        else owner->flags = arena_print(r->load.arena, "%s%s\n", owner->flags, flag);
    }
    const char *name = as_line(&r->load, source, "'source'");
    if (r->job->family) name = arena_print(r->load.arena, "%s/%s", r->job->family, name);
    owner->source = inline_includes(&r->load, &search, name, source->at);
}

static void read_levels(reader *r, const node *values, knob *tuned) {
    const node *list = as_list(&r->load, values);
    const char *what = arena_print(r->load.arena, "a value of %s", tuned->name);
    if (list->count < 1 || list->count > MAX_LEVELS)
        refuse(&r->load, values->at, "the knob %s needs from 1 to %d values", tuned->name, MAX_LEVELS);
    tuned->values = arena_array(r->load.arena, list->count, sizeof *tuned->values);
    for (tuned->count = 0; tuned->count < list->count; tuned->count++) {
        int64_t value = read_value(r, list->items[tuned->count], what);
        for (size_t i = 0; i < tuned->count; i++)
            if (tuned->values[i] == value)
                refuse(&r->load, list->items[tuned->count]->at, "the knob %s lists this value twice", tuned->name);
        tuned->values[tuned->count] = value;
    }
}

static void read_knobs(reader *r, const node *tune, const overrides *user, strategy *owner) {
    if (!tune) return;
    if (as_map(&r->load, tune, "'tune'")->count > MAX_KNOBS)
        refuse(&r->load, tune->at, "there are more than %d knobs", MAX_KNOBS);
    for (size_t i = 0; i < tune->count; i++) {
        knob *tuned = &owner->knobs[owner->knob_count++];
        tuned->name = as_name(&r->load, tune->keys[i], "the knob");
        read_levels(r, tune->items[i], tuned);
        for (size_t k = 0; user && user->tune && k < user->tune->count; k++) {
            if (strcmp(user->tune->keys[k]->text, tuned->name) != 0) continue;
            read_levels(r, user->tune->items[k], tuned);
            user->knob_taken[k] = true;
            for (size_t level = 0; level < tuned->count; level++)
                if (value_word(r->job, tuned->values[level]) &&
                    !value_word(r->job, read_value(r, as_list(&r->load, tune->items[i])->items[0], "a value")))
                    refuse(&r->load, as_list(&r->load, user->tune->items[k])->items[level]->at,
                           "the knob %s takes whole numbers", tuned->name);
        }
        bind_name(r, tuned->name, tune->keys[i]->at, expr_slot(r->load.arena, SLOT_KNOBS + (int)i));
    }
}

static void read_derived(reader *r, const node *derive, strategy *owner) {
    size_t count = derive ? as_map(&r->load, derive, "'derive'")->count : 0, inherited = r->shared.derived_count;
    if (derive && count > MAX_DERIVED)
        refuse(&r->load, derive->at, "there are more than %d derived values", MAX_DERIVED);
    owner->derived = arena_array(r->load.arena, inherited + count, sizeof *owner->derived);
    for (size_t i = 0; i < inherited; i++) owner->derived[owner->derived_count++] = r->shared.derived[i];
    r->arch_is_built = true;
    for (size_t i = 0; i < count; i++) {
        const char *name = as_name(&r->load, derive->keys[i], "the derived value");
        formula value = read_formula(r, derive->items[i], name, USES_SETUP | USES_ITERATION);
        owner->derived[owner->derived_count++] = (named_formula){name, value};
        bind_name(r, name, derive->keys[i]->at, value.expr);
    }
    r->arch_is_built = false;
}

void read_family_derived(reader *r) {
    if (r->job->family) read_derived(r, field(r->definition, "derive"), &r->shared);
}

static void add_limit(reader *r, strategy *owner, const step *launch, const formula *value, int64_t lowest,
                      const atrt_expr *highest, const char *demand) {
    atrt_arena *arena = r->load.arena;
    const atrt_expr *holds =
        expr_join(arena, ATRT_AND, expr_join(arena, ATRT_AT_LEAST, value->expr, expr_number(arena, lowest)),
                  expr_join(arena, ATRT_AT_MOST, value->expr, highest));
    if (launch->repeat.expr)
        holds = expr_join(arena, ATRT_OR, expr_join(arena, ATRT_AT_MOST, launch->repeat.expr, expr_number(arena, 0)),
                          holds);
    owner->rules[owner->rule_count++] = (rule){{holds, demand, value->at}, true};
}

enum { LIMITS_A_LAUNCH = 6 };

static void add_limits(reader *r, strategy *owner, const step *launch) {
    atrt_arena *arena = r->load.arena;
    const formula *grid = &launch->operands[ATRT_GRID], *block = &launch->operands[ATRT_BLOCK];
    formula threads = block[0];
    threads.expr =
        expr_join(arena, ATRT_MULTIPLY, expr_join(arena, ATRT_MULTIPLY, block[0].expr, block[1].expr), block[2].expr);
    add_limit(r, owner, launch, &threads, 1, expr_number(arena, 1024), "1 to 1024 threads a block");
    add_limit(r, owner, launch, &block[2], 1, expr_number(arena, 64), "at most 64 threads along a block's z");
    add_limit(r, owner, launch, &launch->operands[ATRT_SHARED], 0, expr_slot(arena, SLOT_SHARED_LIMIT),
              "the shared memory that a block may have");
    add_limit(r, owner, launch, &grid[0], 0, expr_number(arena, INT32_MAX),
              "fewer than 2**31 blocks along the grid's x");
    add_limit(r, owner, launch, &grid[1], 0, expr_number(arena, 65535), "at most 65535 blocks along the grid's y");
    add_limit(r, owner, launch, &grid[2], 0, expr_number(arena, 65535), "at most 65535 blocks along the grid's z");
}

static void add_constraint(reader *r, const node *value, strategy *owner) {
    if (owner->rule_count == MAX_CONSTRAINTS)
        refuse(&r->load, value->at, "there are more than %d constraints", MAX_CONSTRAINTS);
    owner->rules[owner->rule_count++].holds = read_formula(r, value, "a constraint", USES_SETUP);
}

/* A list within the list is spliced in, so that strategies can share constraints through an anchor. */
static void add_constraints(reader *r, const node *value, strategy *owner) {
    if (value->kind != NODE_LIST) add_constraint(r, value, owner);
    for (size_t i = 0; value->kind == NODE_LIST && i < value->count; i++) add_constraints(r, value->items[i], owner);
}

static void read_rules(reader *r, const node *constraints, const node *pipeline, const overrides *user,
                       strategy *owner) {
    size_t extra = user ? user->constraints->count : 0;
    const node *shared = r->job->family ? field(r->definition, "constraints") : NULL;
    owner->rules =
        arena_array(r->load.arena, MAX_CONSTRAINTS + LIMITS_A_LAUNCH * owner->step_count, sizeof *owner->rules);
    if (owner->needs.expr) owner->rules[owner->rule_count++].holds = owner->needs;
    if (shared) add_constraints(r, shared, owner);
    if (constraints) add_constraints(r, constraints, owner);
    add_constraints(r, as_list(&r->load, field(pipeline, "constraints")), owner);
    for (size_t i = 0; i < extra; i++) {
        if (!formula_resolves(r, user->constraints->items[i])) continue;
        add_constraint(r, user->constraints->items[i], owner);
        user->constraint_taken[i] = true;
    }
    for (size_t i = 0; i < owner->step_count; i++)
        if (owner->steps[i].kind == ATRT_LAUNCH) add_limits(r, owner, &owner->steps[i]);
}

static void read_alignment(reader *r, const node *align, strategy *owner) {
    const spec *job = r->job;
    const char *names[ATRT_MAX_ARGS + 1];
    names[job->arg_count] = SPEC_ARGUMENTS;
    for (size_t i = 0; i < job->arg_count; i++) names[i] = job->args[i].name;
    if (align) allow_keys(&r->load, align, "'align'", names, job->arg_count + 1);
    for (size_t i = 0; i < job->arg_count; i++) {
        owner->align[i] = read_formula(r, field(align, names[i]), "an alignment", USES_KNOBS);
        if (i >= job->family_arg_count && job->args[i].size.expr && field(align, SPEC_ARGUMENTS)) {
            /* The spec's buffers have types of their own, so this counts elements, and stops at 16 bytes. */
            atrt_arena *arena = r->load.arena;
            owner->align[i] = read_formula(r, field(align, SPEC_ARGUMENTS), "an alignment", USES_KNOBS);
            owner->align[i].expr = expr_join(arena, ATRT_MIN, expr_number(arena, 16),
                                             expr_join(arena, ATRT_MULTIPLY, owner->align[i].expr,
                                                       expr_number(arena, types[job->args[i].type].bytes)));
        }
        if (!owner->align[i].expr && job->args[i].size.expr)
            owner->align[i] = (formula){expr_number(r->load.arena, job->args[i].align), "", job->args[i].at};
    }
}

static void allow_knobs(reader *r, const node *values, const strategy *owner, const char *what) {
    const char *names[MAX_KNOBS + 2];
    size_t count = 0;
    for (; count < owner->knob_count; count++) names[count] = owner->knobs[count].name;
    if (owner->name) names[count++] = "strategy";
    if (owner->name) names[count++] = "when";
    allow_keys(&r->load, values, what, names, count);
}

static void read_relaxed(reader *r, const node *relaxed, strategy *owner) {
    if (!relaxed) return;
    allow_knobs(r, relaxed, owner, "'relaxed'");
    owner->relaxed = arena_array(r->load.arena, relaxed->count, sizeof *owner->relaxed);
    for (size_t i = 0; i < relaxed->count; i++)
        if (knob_index(owner, relaxed->keys[i]->text) >= 0)
            owner->relaxed[owner->relaxed_count++] =
                (setting){relaxed->keys[i]->text, read_value(r, relaxed->items[i], "a knob's value")};
}

/* Leaves the strategy's names in scope. */
static void read_strategy(reader *r, const node *definition, const overrides *user, strategy *owner) {
    const char *what = r->job->family ? "the strategy" : "the spec";
    if (r->job->family)
        ALLOW_KEYS(&r->load, definition, what, "source", "flags", "tune", "derive", "constraints", "scratch", "launch",
                   "align", "relaxed", "cost", "when", "needs", "arch_specific", "tensor_maps");
    owner->needs = read_formula(r, field(definition, "needs"), "'needs'", USES_DEVICE);
    owner->arch_specific =
        field(definition, "arch_specific") && read_constant(r, field(definition, "arch_specific"), "'arch_specific'");
    r->tensor_maps = field(definition, "tensor_maps");
    const node *tune = field(definition, "tune");
    owner->at = tune ? tune->at : definition->at;
    read_source(r, definition, required_field(&r->load, definition, "source", what), owner);
    read_knobs(r, with_pipeline_knobs(r, tune), user, owner);
    read_derived(r, field(definition, "derive"), owner);
    read_scratch(r, definition, owner);
    read_steps(r, required_field(&r->load, definition, "launch", what), owner);
    r->tensor_maps = NULL;
    read_rules(r, field(definition, "constraints"), r->pipeline, user, owner);
    read_alignment(r, field(definition, "align"), owner);
    read_relaxed(r, field(definition, "relaxed"), owner);
    owner->cost = read_formula(r, field(definition, "cost"), "the cost", USES_SETUP);
    add_pipeline_cost(r, owner);
}

static size_t find_strategy(reader *r, const node *all, const node *name) {
    const char **names = arena_array(r->load.arena, all->count, sizeof(char *));
    for (size_t i = 0; i < all->count; i++) names[i] = all->keys[i]->text;
    return as_choice(&r->load, name, "strategy", names, all->count);
}

static const node *family_strategies(reader *r) {
    const node *all =
        as_map(&r->load, required_field(&r->load, r->definition, "strategies", "the family"), "'strategies'");
    if (all->count == 0) refuse(&r->load, all->at, "the family has no strategies");
    return all;
}

/* `widest` is the scope of the strategy with the most knobs, in which a misspelt name gets the best suggestion. */
static void refuse_unused(reader *r, const overrides *user, const binding *widest) {
    const spec *job = r->job;
    const char **names = arena_array(r->load.arena, job->strategy_count * MAX_KNOBS, sizeof(char *));
    size_t count = 0;
    for (size_t i = 0; i < job->strategy_count; i++)
        for (size_t k = 0; k < job->strategies[i].knob_count; k++) {
            size_t slot = 0;
            while (slot < count && strcmp(names[slot], job->strategies[i].knobs[k].name) != 0) slot++;
            names[slot] = job->strategies[i].knobs[k].name;
            count += slot == count;
        }
    for (size_t i = 0; user->tune && i < user->tune->count; i++)
        if (!user->knob_taken[i]) as_choice(&r->load, user->tune->keys[i], "knob", names, count);
    for (size_t i = 0; i < user->constraints->count; i++) {
        if (user->constraint_taken[i]) continue;
        r->scope = widest;
        read_formula(r, user->constraints->items[i], "a constraint", USES_SETUP);
    }
}

static void list_offered(reader *r, const node *all) {
    spec *job = r->job;
    job->offered = arena_array(r->load.arena, all->count, sizeof *job->offered);
    for (size_t i = 0; i < all->count; i++)
        if (applies(r, all->items[i]))
            job->offered[job->offered_count++] = (named_formula){
                all->keys[i]->text, read_formula(r, field(all->items[i], "needs"), "'needs'", USES_DEVICE)};
    if (job->offered_count == 0) refuse(&r->load, all->at, "the family has no strategy for these options");
}

static _Noreturn void refuse_strategy(reader *r, const node *name) {
    const spec *job = r->job;
    const char **names = arena_array(r->load.arena, job->offered_count, sizeof(char *));
    for (size_t i = 0; i < job->offered_count; i++) names[i] = job->offered[i].name;
    refuse(&r->load, name->at, "the strategy '%s' does not cover this spec's type and options\n%s", name->text,
           suggest(r->load.arena, "", names, job->offered_count));
}

static void read_family_strategies(reader *r) {
    spec *job = r->job;
    const node *all = family_strategies(r), *wanted = field(r->root, "strategies"), *tune = field(r->root, "tune");
    bool *chosen = arena_array(r->load.arena, all->count, sizeof *chosen);
    if (wanted) wanted = as_list(&r->load, wanted);
    if (wanted && wanted->count == 0) refuse(&r->load, wanted->at, "'strategies' is empty");
    job->strategies_at = wanted ? wanted->at : r->root->at;
    list_offered(r, all);
    for (size_t i = 0; wanted && i < wanted->count; i++) {
        size_t index = find_strategy(r, all, wanted->items[i]);
        chosen[index] = true;
        if (!applies(r, all->items[index])) refuse_strategy(r, wanted->items[i]);
    }

    overrides user = {.tune = tune ? as_map(&r->load, tune, "'tune'") : NULL,
                      .constraints = as_list(&r->load, field(r->root, "constraints"))};
    user.knob_taken = arena_array(r->load.arena, tune ? tune->count : 0, sizeof(bool));
    user.constraint_taken = arena_array(r->load.arena, user.constraints->count, sizeof(bool));
    job->strategies = arena_array(r->load.arena, all->count, sizeof *job->strategies);
    const binding *outer = r->scope, *widest = outer;
    size_t most_knobs = 0;
    for (size_t i = 0; i < all->count; i++) {
        if ((wanted && !chosen[i]) || !applies(r, all->items[i])) continue;
        strategy *owner = &job->strategies[job->strategy_count++];
        owner->name = as_name(&r->load, all->keys[i], "the strategy");
        read_strategy(r, all->items[i], &user, owner);
        if (owner->knob_count >= most_knobs) {
            most_knobs = owner->knob_count;
            widest = r->scope;
        }
        r->scope = outer;
    }
    refuse_unused(r, &user, widest);
}

void read_strategies(reader *r) {
    if (r->job->family) {
        read_family_strategies(r);
        return;
    }
    const binding *outer = r->scope;
    r->job->strategies = arena_array(r->load.arena, 1, sizeof *r->job->strategies);
    r->job->strategy_count = 1;
    read_strategy(r, r->root, NULL, r->job->strategies);
    r->scope = outer;
}

config read_config(reader *r, const node *values, const char *what) {
    if (!values) return (config){0};
    if (r->job->family && values->kind == NODE_LIST) {
        config first = {0};
        for (size_t i = 0; i < values->count && !first.strategy; i++) first = read_config(r, values->items[i], what);
        return first;
    }
    config chosen = {.strategy = r->job->strategies};
    as_map(&r->load, values, what);
    if (r->job->family) {
        const node *all = family_strategies(r), *name = required_field(&r->load, values, "strategy", what);
        const binding *outer = r->scope;
        if (!applies(r, values) || !applies(r, all->items[find_strategy(r, all, name)])) return (config){0};
        strategy *owner = arena_array(r->load.arena, 1, sizeof *owner);
        owner->name = name->text;
        read_strategy(r, all->items[find_strategy(r, all, name)], NULL, owner);
        r->scope = outer;
        chosen.strategy = owner;
    }
    allow_knobs(r, values, chosen.strategy, what);
    for (size_t i = 0; i < chosen.strategy->knob_count; i++) {
        const knob *tuned = &chosen.strategy->knobs[i];
        const node *value = field(values, tuned->name);
        chosen.values[i] = value ? read_value(r, value, "a knob's value") : tuned->values[0];
    }
    return chosen;
}

/* The map without the keys that say where the kernel is, which leaves one launch. */
static const node *launch_part(reader *r, const node *map) {
    node *launch = arena_array(r->load.arena, 1, sizeof *launch);
    *launch = *map;
    launch->keys = arena_array(r->load.arena, map->count, sizeof(node *));
    launch->items = arena_array(r->load.arena, map->count, sizeof(node *));
    launch->count = 0;
    for (size_t i = 0; i < map->count; i++) {
        if (strcmp(map->keys[i]->text, "source") == 0 || strcmp(map->keys[i]->text, "scratch") == 0) continue;
        launch->keys[launch->count] = map->keys[i];
        launch->items[launch->count++] = map->items[i];
    }
    return launch;
}

strategy *read_reference_entry(reader *r, const node *reference) {
    const binding *outer = r->scope;
    const node *source = field(reference, "source"), *launch = field(reference, "launch");
    strategy *owner = arena_array(r->load.arena, 1, sizeof *owner);
    owner->at = reference->at;
    if (launch) ALLOW_KEYS(&r->load, reference, "the reference", "source", "scratch", "launch", "flags");
    if (!r->job->family && field(reference, "flags"))
        refuse(&r->load, field_key(reference, "flags")->at, "the reference is compiled with the spec's own 'flags'");
    if (r->job->family) {
        owner->name = "reference";
        read_source(r, reference, required_field(&r->load, reference, "source", "the reference"), owner);
        read_derived(r, NULL, owner);
    } else {
        read_source(r, r->root, source ? source : field(r->root, "source"), owner);
        read_knobs(r, field(r->root, "tune"), NULL, owner);
        read_derived(r, field(r->root, "derive"), owner);
    }
    read_scratch(r, field(reference, "scratch") || r->job->family ? reference : r->root, owner);
    read_steps(r, launch ? launch : reference->kind == NODE_MAP ? launch_part(r, reference) : reference, owner);
    read_rules(r, NULL, NULL, NULL, owner);
    read_alignment(r, NULL, owner);
    r->scope = outer;
    return owner;
}
