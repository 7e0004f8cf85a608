#include "gen/emit/variant.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gen/emit/members.h"
#include "gen/emit/source.h"
#include "gen/spec/config.h"
#include "gen/spec/formula.h"

enum { STATIC_SHARED_LIMIT = 48 * 1024 };

typedef struct writer {
    atrt_arena arena;
    const spec_t *spec;
    const strategy *owner;
    const atrt_build *build;
    bindings known;
    const char *names[ATRT_SLOT_COUNT];
    text head, steps;   /* guards go before the steps, and some are found while writing those */
    const char *layout; /* the lowered name that tells where the current step's members lie */
    diagnostic *error;
} writer;

void slot_names(atrt_arena *arena, const spec_t *spec, const strategy *owner, const char *names[ATRT_SLOT_COUNT]) {
    names[ATRT_SLOT_ARCH] = "arch";
    names[ATRT_SLOT_SMS] = "sms";
    names[ATRT_SLOT_ITERATION] = "iteration";
    names[ATRT_SLOT_GROUP_ITERATION] = "atrt_group_iteration";
    for (size_t i = 0; i < spec->dim_count; i++) names[ATRT_SLOT_DIMS + i] = spec->dims[i];
    for (size_t i = 0, symbol = ATRT_SLOT_SYMBOLS; i < spec->arg_count; i++) {
        names[ATRT_SLOT_ARGS + i] = spec->args[i].name;
        if (spec->args[i].symbol) names[symbol++] = arena_print(arena, "atrt_symbol_%s", spec->args[i].name);
    }
    for (size_t i = 0; owner && i < owner->scratch_count; i++) {
        const char *name = owner->scratch[i].name;
        bool is_taken = false;
        for (size_t k = 0; k < spec->arg_count; k++) is_taken |= strcmp(spec->args[k].name, name) == 0;
        names[ATRT_SLOT_SCRATCH + i] = is_taken ? arena_print(arena, "atrt_scratch_%s", name) : name;
    }
}

static const char *fold_to_text(writer *w, const atrt_expr *expr) {
    text out = {0};
    expr_print(&out, expr_fold(&w->arena, expr, &w->known), w->names);
    return text_keep(&out, &w->arena);
}

/* Without a demand, the condition speaks for itself. */
static void add_guard(writer *w, const atrt_expr *holds, const char *demand) {
    const atrt_expr *folded = expr_fold(&w->arena, holds, &w->known);
    if (folded->op == ATRT_NUMBER && folded->value) return;
    const char *condition = fold_to_text(w, folded),
               *line = arena_print(&w->arena, "guard %s;%s\n", condition, demand ? demand : condition);
    if (!strstr(text_string(&w->head), line)) text_print(&w->head, "%s", line);
}

static void add_alignment_guards(writer *w) {
    for (size_t i = 0; i < w->spec->arg_count; i++) {
        const argument *arg = &w->spec->args[i];
        int64_t bytes = formula_value(&w->owner->align[i], &w->known, 1);
        if (bytes <= types[arg->type].bytes) continue;
        const atrt_expr *low_bits = expr_join(&w->arena, ATRT_BIT_AND, expr_slot(&w->arena, ATRT_SLOT_ARGS + (int)i),
                                              expr_number(&w->arena, bytes - 1));
        add_guard(w, expr_join(&w->arena, ATRT_NOT, low_bits, NULL),
                  arena_print(&w->arena, "%s aligned to %" PRId64 " bytes", arg->name, bytes));
    }
}

/* PTX does not say whether a parameter is signed, so a value must fit the signed type. */
static bool guard_width(writer *w, const step *launch, const param *passed, int bytes) {
    if (bytes == 8 || atrt_expr_last_slot(passed->value.expr, ATRT_SLOT_ITERATION, ATRT_SLOT_DIMS) >= 0) return true;
    int64_t end = (int64_t)1 << (8 * bytes - 1);
    const atrt_expr *value = passed->value.expr,
                    *fits = expr_join(&w->arena, ATRT_LESS, value, expr_number(&w->arena, end));
    if (value->op != ATRT_SLOT)
        fits = expr_join(&w->arena, ATRT_AND, fits,
                         expr_join(&w->arena, ATRT_AT_LEAST, value, expr_number(&w->arena, -end)));
    add_guard(w, fits, arena_print(&w->arena, "%s to fit a %d-bit parameter", fold_to_text(w, value), 8 * bytes));
    for (size_t i = 0; i < w->spec->shape_count && !w->spec->family; i++) {
        bindings with_shape = w->known;
        memcpy(&with_shape.slots[ATRT_SLOT_DIMS], w->spec->shapes[i].dims, sizeof w->spec->shapes[i].dims);
        if (!formula_value(&(formula){.expr = fits}, &with_shape, 1))
            return diagnose(w->error, passed->value.at,
                            "%s does not fit the %d-bit parameter of %s for the shape on line %d\ndeclare the "
                            "parameter as long long",
                            passed->value.text, 8 * bytes, launch->entry, w->spec->shapes[i].at.line);
    }
    return true;
}

static const char *describe_kind(char kind, int bytes) {
    if (kind == 'i') return bytes < 8 ? "an integer" : "an integer or a pointer";
    return kind == 'f' ? "a float" : "a value";
}

/* `kind` is as in a signature. */
static bool check_param(writer *w, const step *launch, size_t index, int bytes, char kind) {
    const param *passed = &launch->params[index];
    const char *declared =
        arena_print(&w->arena, "%s%s%sparameter %zu of %s is %s of %d bytes", passed->member ? "the member " : "",
                    passed->member ? passed->member : "", passed->member ? " of " : "",
                    parameter_place(launch, index) + 1, launch->entry, describe_kind(kind, bytes), bytes);
    if (passed->kind == PARAM_TEXTURE)
        return (bytes == 8 && kind != 'f') ||
               diagnose(w->error, passed->value.at, "%s is a texture, and %s", passed->value.text, declared);
    if (passed->kind == PARAM_REAL)
        return diagnose(w->error, passed->value.at, "%s has a fraction, and %s", passed->value.text, declared);
    if (passed->kind == PARAM_TENSOR_MAP)
        return bytes == ATRT_MAP_BYTES ||
               diagnose(w->error, passed->value.at, "a tensor map has %d bytes, and %s", ATRT_MAP_BYTES, declared);
    if (passed->kind == PARAM_POINTER)
        return (bytes == 8 && kind != 'f') ||
               diagnose(w->error, passed->value.at, "%s is a buffer, and %s", passed->value.text, declared);
    if (passed->kind == PARAM_INTEGER) {
        if (kind == 'f' || bytes > 8 || (bytes & (bytes - 1)))
            return diagnose(w->error, passed->value.at,
                            "%s is an integer, and %s\ndeclare a float under 'args', with a 'value'",
                            passed->value.text, declared);
        return guard_width(w, launch, passed, bytes);
    }
    const type_info *type = &types[w->spec->args[passed->value.expr->value - ATRT_SLOT_ARGS].type];
    bool same_kind = kind == 'b' || bytes == 2 || (kind == 'f') == (type->precision > 0);
    return (bytes == type->bytes && same_kind) ||
           diagnose(w->error, passed->value.at, "%s is %s, and %s", passed->value.text, type->name, declared);
}

/* A number that is known now can go to a member that is a float. */
static bool float_bits(const writer *w, const param *passed, declared_type type, uint64_t *bits) {
    bool is_number =
        passed->kind == PARAM_REAL || (passed->kind == PARAM_INTEGER && expr_is_static(passed->value.expr));
    if (!is_number || type.is_pointer || (type.kind != KIND_FLOAT && type.kind != KIND_BF16)) return false;
    static const type_id by_bytes[] = {[2] = TYPE_F16, [4] = TYPE_F32, [8] = TYPE_F64};
    long double value = passed->kind == PARAM_REAL ? passed->real : (double)formula_value(&passed->value, &w->known, 0);
    return type_encode(type.kind == KIND_BF16 ? TYPE_BF16 : by_bytes[type.bytes], value, bits);
}

static int member_bytes(declared_type type) { return type.is_pointer ? 8 : type.bytes; }

static bool check_member(writer *w, const step *launch, size_t index) {
    const param *passed = &launch->params[index];
    member_layout layout = member_layout_of(w->layout, index);
    bool is_integer = layout.type.is_pointer || is_integer_kind(layout.type.kind);
    if (layout.struct_bytes > ATRT_MAX_STRUCT_BYTES)
        return diagnose(w->error, passed->value.at, "this struct has more than %d bytes", ATRT_MAX_STRUCT_BYTES);
    if (!is_integer && layout.type.kind == KIND_OTHER)
        return diagnose(w->error, passed->value.at,
                        "the member %s is a struct or an array\ngive its own members in {}, or its elements in []",
                        passed->member);
    return float_bits(w, passed, layout.type, &(uint64_t){0}) ||
           check_param(w, launch, index, member_bytes(layout.type), is_integer ? 'i' : 'f');
}

static bool check_launch(writer *w, const step *launch, const char *lowered) {
    signature declared;
    if (!compiled_signature(w->build, lowered, &declared))
        return diagnose(w->error, launch->entry_at, "the source has no __global__ function '%s'", launch->entry);
    size_t count = launch->param_count ? parameter_place(launch, launch->param_count - 1) + 1 : 0;
    if ((size_t)declared.count != count)
        return diagnose(w->error, launch->at, "%s takes %d arguments, and the launch passes %zu", launch->entry,
                        declared.count, count);
    for (size_t i = 0; i < launch->param_count; i++) {
        size_t place = parameter_place(launch, i);
        if (launch->params[i].member
                ? !check_member(w, launch, i)
                : !check_param(w, launch, i, declared.params[place].bytes, declared.params[place].kind))
            return false;
    }
    return true;
}

static void write_param(writer *w, const step *launch, size_t index) {
    const param *passed = &launch->params[index];
    member_layout layout = passed->member ? member_layout_of(w->layout, index) : (member_layout){0};
    uint64_t bits = 0;
    const atrt_expr *value =
        float_bits(w, passed, layout.type, &bits) ? expr_number(&w->arena, (int64_t)bits) : passed->value.expr;
    text_print(&w->steps, "%s %s", passed->map ? "tensor" : "param", fold_to_text(w, value));
    for (size_t k = 1; passed->map && k < ATRT_MAP_FIELDS; k++)
        text_print(&w->steps, ";%s", passed->map[k].expr ? fold_to_text(w, passed->map[k].expr) : "");
    for (size_t k = 0; passed->texture && k < ATRT_TEXTURE_FIELDS; k++)
        text_print(&w->steps, "%s%s", k ? ";" : "\ntexture ", fold_to_text(w, passed->texture[k].expr));
    if (passed->member)
        text_print(&w->steps, "\nmember %d;%d;%d", passed->continues ? 0 : layout.struct_bytes, layout.offset,
                   member_bytes(layout.type));
    text_print(&w->steps, "\n");
}

static void write_step(writer *w, const step *next, size_t kernel) {
    static const char *const keywords[] = {[ATRT_FILL] = "fill ", [ATRT_COPY] = "copy "};
    if (next->kind == ATRT_LAUNCH) text_print(&w->steps, "launch %zu;", kernel);
    else text_print(&w->steps, "%s", keywords[next->kind]);
    for (size_t i = 0; i < ATRT_MAX_OPERANDS && next->operands[i].expr; i++)
        text_print(&w->steps, "%s%s", i ? ";" : "", fold_to_text(w, next->operands[i].expr));
    text_print(&w->steps, "\n");
    const char *early = next->early.expr ? fold_to_text(w, next->early.expr) : "0";
    if (strcmp(early, "0") != 0) text_print(&w->steps, "early %s\n", early);
    if (next->cluster.expr) text_print(&w->steps, "cluster %s\n", fold_to_text(w, next->cluster.expr));
    if (next->repeat.expr) text_print(&w->steps, "repeat %s\n", fold_to_text(w, next->repeat.expr));
    if (next->is_cooperative) text_print(&w->steps, "cooperative 1\n");
    for (size_t i = 0; i < next->param_count; i++) write_param(w, next, i);
}

static void write_pipeline(writer *w) {
    const spec_t *spec = w->spec;
    int streams = knob_index(w->owner, "streams");
    int chunks = spec->split.on_host ? knob_index(w->owner, "chunks") : streams;
    const char *memory =
        spec->split.on_host ? value_word(spec, w->known.slots[SLOT_KNOBS + knob_index(w->owner, "memory")]) : "device";
    text_print(&w->head, "pipeline %" PRId64 ";%" PRId64 ";%s\n", w->known.slots[SLOT_KNOBS + streams],
               w->known.slots[SLOT_KNOBS + chunks], memory);
}

/* A strategy that does not say otherwise takes one step at a time, and goes on with its first kernel. */
static void write_round(writer *w) {
    const splitting *split = &w->spec->split;
    int64_t fused = 1;
    size_t resuming = 0, kernel = 0;
    for (const named_formula *named = w->owner->derived; named < w->owner->derived + w->owner->derived_count; named++)
        if (strcmp(named->name, split->fused) == 0) fused = formula_value(&named->value, &w->known, 1);
    for (const step *next = w->owner->steps; next < w->owner->steps + w->owner->step_count; next++) {
        if (next->entry && strcmp(next->entry, split->resuming_entry) == 0) resuming = kernel;
        kernel += next->entry != NULL;
    }
    text_print(&w->head, "round %" PRId64 ";%zu\n", fused, resuming);
}

/* It follows the variant's own steps, as a recipe of its own, whose kernels are numbered from `kernel` on. */
static bool write_packing(writer *w, size_t kernel) {
    const packing_t *packing = w->spec->packing;
    const strategy *recipe = &packing->recipe;
    const char *into = w->spec->args[packing->into].name;
    for (const step *next = recipe->steps; next < recipe->steps + recipe->step_count; next++)
        if (next->entry) text_print(&w->steps, "kernel %s;%s\n", next->entry, next->entry);
    text_print(&w->steps, "packing %zu;%" PRIu32 "\n", packing->into, packing->dims);
    for (size_t i = 0; i < recipe->scratch_count; i++) {
        const char *name = w->names[ATRT_SLOT_SCRATCH + i] = arena_print(&w->arena, "atrt_input_%zu", i);
        int bytes = types[packing->input_types[i]].bytes;
        text_print(&w->steps, "scratch %s;%s\nguard !(%s & %d);%s aligned to its elements\n", name,
                   fold_to_text(w, recipe->scratch[i].value.expr), name, bytes - 1, recipe->scratch[i].name);
    }
    text_print(&w->steps, "guard !(%s & %" PRId64 ");the packed buffer aligned to %" PRId64 " bytes\n", into,
               packing->align - 1, packing->align);
    if (packing->constraint.expr) {
        const char *condition = fold_to_text(w, packing->constraint.expr);
        text_print(&w->steps, "guard %s;%s\n", condition, condition);
    }
    for (const step *next = recipe->steps; next < recipe->steps + recipe->step_count; next++) {
        if (next->entry && !check_launch(w, next, next->entry)) return false;
        write_step(w, next, kernel);
        kernel += next->entry != NULL;
    }
    text_print(&w->steps, "packing -;-\n");
    return true;
}

static bool write_recipe(writer *w, const atrt_source *source) {
    const strategy *owner = w->owner;
    const char *lowered = atrt_build_part(w->build, ATRT_PART_NAMES);
    for (size_t i = 0; *line_at(&w->arena, owner->flags, i); i++)
        text_print(&w->head, "flag %s\n", line_at(&w->arena, owner->flags, i));
    size_t names = 0;
    for (size_t i = 0; i < owner->step_count; i++) {
        if (!owner->steps[i].entry) continue;
        text_print(&w->head, "kernel %s;%s\n", line_at(&w->arena, lowered, names),
                   line_at(&w->arena, source->names, names));
        names++;
    }
    size_t kernels = names;
    for (size_t symbol = ATRT_SLOT_SYMBOLS; symbol < ATRT_SLOT_COUNT && w->names[symbol]; symbol++, names++)
        text_print(&w->head, "symbol %s;%s;%s\n", w->names[symbol], line_at(&w->arena, lowered, names),
                   line_at(&w->arena, source->names, names));
    /* A reference with an entry of its own never runs in chunks. */
    bool is_split =
        w->spec->split.is_on && (owner != w->spec->reference.strategy || w->spec->reference_kind == REFERENCE_CONFIG);
    if (is_split && w->spec->split.merge)
        text_print(&w->head, "kernel %s;%s\nmerge %zu\n", line_at(&w->arena, lowered, names), w->spec->split.merge,
                   kernels);
    if (is_split && !w->spec->split.across_gpus) write_pipeline(w);
    if (is_split && w->spec->split.rounds.most) write_round(w);
    for (size_t i = 0; i < owner->scratch_count; i++)
        text_print(&w->head, "%s %s;%s\n", owner->scratch_stays_zero[i] ? "zeros" : "scratch",
                   w->names[ATRT_SLOT_SCRATCH + i], fold_to_text(w, owner->scratch[i].value.expr));
    for (size_t i = 0; i < owner->rule_count; i++)
        if (!owner->rules[i].is_limit) add_guard(w, owner->rules[i].holds.expr, NULL);
    add_alignment_guards(w);
    const formula *group = NULL;
    w->layout = strstr(lowered, "__autotune_layout");
    for (size_t i = 0, kernel = 0; i < owner->step_count; i++) {
        const step *next = &owner->steps[i];
        const atrt_expr *repeat = next->repeat.expr ? expr_fold(&w->arena, next->repeat.expr, &w->known) : NULL;
        bool runs = !repeat || repeat->op != ATRT_NUMBER || repeat->value > 0;
        if (next->group != group)
            text_print(&w->steps, "group %s\n", next->group ? fold_to_text(w, next->group->expr) : "-");
        group = next->group;
        if (runs && next->entry && !check_launch(w, next, line_at(&w->arena, lowered, kernel))) return false;
        if (runs) write_step(w, next, kernel);
        if (passes_struct(next)) w->layout += strcspn(w->layout, "\n") + 1;
        kernel += next->entry != NULL;
    }
    bool packs = w->spec->packing && owner != w->spec->reference.strategy;
    return !packs || write_packing(w, kernels + (is_split && w->spec->split.merge));
}

/* The compiler reports a name that it cannot find as an error in a file of its own. NVRTC quotes the name there, and
 * for nvcc the file has a line for each. `names` has the kernels and then the symbols. */
static bool blame_name(writer *w, const char *errors, const char *names) {
    static const char file[] = "__nv_name_map:", quote[] = "#pragma nv_mangled_name ";
    const char *cause = strstr(errors, "error: "), *quoted = strstr(errors, quote);
    if (strncmp(errors, file, strlen(file)) != 0 || !cause) return false;
    cause = line_at(&w->arena, cause + strlen("error: "), 0);
    quoted = quoted ? line_at(&w->arena, quoted + strlen(quote), 0)
                    : line_at(&w->arena, names, strtoul(errors + strlen(file), NULL, 10) - 1);
    size_t index = 0;
    for (const step *next = w->owner->steps; next < w->owner->steps + w->owner->step_count; next++)
        if (next->entry && strcmp(line_at(&w->arena, names, index++), quoted) == 0)
            return !diagnose(w->error, next->entry_at, "the source has no kernel '%s': %s", quoted, cause);
    for (const argument *arg = w->spec->args; arg < w->spec->args + w->spec->arg_count; arg++)
        if (arg->symbol && strcmp(line_at(&w->arena, names, index++), quoted) == 0)
            return !diagnose(w->error, arg->at, "the source has no __constant__ variable '%s': %s", arg->symbol, cause);
    return false;
}

static bool blame_member(const writer *w, const char *errors) {
    static const char file[] = MEMBERS_FILE ":";
    const char *cause = strstr(errors, "error: ");
    if (strncmp(errors, file, strlen(file)) != 0 || !cause) return false;
    size_t line = strtoul(errors + strlen(file), NULL, 10) - 1;
    if (line / ATRT_MAX_PARAMS >= w->owner->step_count) return false;
    const step *launch = &w->owner->steps[line / ATRT_MAX_PARAMS];
    const param *passed = &launch->params[line % ATRT_MAX_PARAMS];
    cause += strlen("error: ");
    return passed->member &&
           !diagnose(w->error, passed->value.at, "cannot set the member %s of parameter %zu of %s: %.*s",
                     passed->member, parameter_place(launch, line % ATRT_MAX_PARAMS) + 1, launch->entry,
                     (int)strcspn(cause, "\n"), cause);
}

/* An error in a snippet is one on that line of the spec. */
static bool blame_snippet(const writer *w, const char *errors) {
    for (const snippet *code = w->spec->snippets; code < w->spec->snippets + w->spec->snippet_count; code++) {
        size_t length = strlen(code->file.path);
        if (!code->is_given || strncmp(errors, code->file.path, length) != 0 || errors[length] != ':') continue;
        position at = code->at;
        at.line += (int)strtol(errors + length + 1, NULL, 10) - 1;
        const char *cause = strstr(errors, "error: ");
        cause = cause ? cause + strlen("error: ") : errors;
        return !diagnose(w->error, at, "in the %s: %.*s", code->file.path + strlen(SNIPPET_FOLDER),
                         (int)strcspn(cause, "\n"), cause);
    }
    return false;
}

static variant_outcome explain_failure(writer *w, const config *chosen, const device *gpu) {
    text errors = {0};
    compiled_errors(&errors, w->build, 12);
    bool is_specs_fault = blame_name(w, text_string(&errors), expand_source(&w->arena, w->spec, chosen, gpu).names) ||
                          blame_member(w, text_string(&errors)) ||
                          (w->owner == w->spec->reference.strategy && blame_snippet(w, text_string(&errors)));
    if (!is_specs_fault) snprintf(w->error->message, sizeof w->error->message, "%s", text_string(&errors));
    text_free(&errors);
    atrt_arena_free(&w->arena);
    return is_specs_fault ? VARIANT_BAD_SPEC : VARIANT_UNUSABLE;
}

variant_outcome variant_create(variant *made, const spec_t *spec, const config *chosen, const device *gpu, int toolkit,
                               const atrt_build *build, diagnostic *error) {
    writer w = {.spec = spec,
                .owner = chosen->strategy,
                .build = build,
                .known = bind_values(gpu, chosen, NULL),
                .error = error};
    *made = (variant){.used = compiled_resources(build)};
    if (build->sizes[ATRT_PART_CUBIN] == 0) return explain_failure(&w, chosen, gpu);
    /* NVRTC 12 lets this through, and the driver then refuses the kernel. */
    if (made->used.static_shared > STATIC_SHARED_LIMIT) {
        snprintf(error->message, sizeof error->message, "%d bytes of static shared memory exceed the limit of 48 KiB",
                 made->used.static_shared);
        return VARIANT_UNUSABLE;
    }
    text label = {0};
    config_print(&label, spec, chosen);
    slot_names(&w.arena, spec, w.owner, w.names);
    atrt_source source = expand_source(&w.arena, spec, chosen, gpu);
    text_print(&w.head, "variant %s;%d;%s\n", source.arch + strlen("sm_"), toolkit, text_string(&label));
    bool fits = write_recipe(&w, &source);
    if (fits) {
        text_add(&w.head, w.steps.bytes, w.steps.size);
        made->config = text_release(&label);
        made->recipe = text_release(&w.head);
        made->source = duplicate(source.text);
        made->cubin_size = build->sizes[ATRT_PART_CUBIN];
        made->cubin = memcpy(allocate(made->cubin_size, 1), atrt_build_part(build, ATRT_PART_CUBIN), made->cubin_size);
    }
    text_free(&label);
    text_free(&w.head);
    text_free(&w.steps);
    atrt_arena_free(&w.arena);
    return fits ? VARIANT_MADE : VARIANT_BAD_SPEC;
}

variant variant_copy(const variant *original) {
    return (variant){
        duplicate(original->config), duplicate(original->recipe),
        duplicate(original->source), memcpy(allocate(original->cubin_size, 1), original->cubin, original->cubin_size),
        original->cubin_size,        original->used};
}

void variant_destroy(variant *made) {
    free(made->config);
    free(made->recipe);
    free(made->source);
    free(made->cubin);
    *made = (variant){0};
}

bool variants_are_equal(const variant *a, const variant *b) {
    return strcmp(a->recipe, b->recipe) == 0 && a->cubin_size == b->cubin_size &&
           memcmp(a->cubin, b->cubin, a->cubin_size) == 0;
}
