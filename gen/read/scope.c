/* Names, and the expressions that use them. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "gen/read/reader.h"
#include "gen/spec/config.h"
#include "gen/spec/warnings.h"

enum { MAX_WORDS = 1024, MAX_TYPE_TERMS = 64 };

static void push(reader *r, const char *name, const atrt_expr *meaning, bool is_fact) {
    binding *added = arena_array(r->load.arena, 1, sizeof *added);
    *added = (binding){r->scope, name, meaning, is_fact};
    r->scope = added;
}

void bind_facts(reader *r) {
    static const char *const names[SLOT_KNOBS] = {
        [ATRT_SLOT_ARCH] = "arch",
        [ATRT_SLOT_SMS] = "sms",
        [ATRT_SLOT_ITERATION] = "iteration",
        [ATRT_SLOT_GROUP_ITERATION] = "group_iteration",
        [SLOT_SHARED_LIMIT] = "shared_limit",
        [SLOT_SHARED_PER_SM] = "shared_per_sm",
        [SLOT_THREADS_PER_SM] = "threads_per_sm",
        [SLOT_BLOCKS_PER_SM] = "blocks_per_sm",
        [SLOT_L2_BYTES] = "l2_bytes",
        [SLOT_CLOCK_MHZ] = "clock_mhz",
        [SLOT_LANES] = "lanes",
        [SLOT_BANDWIDTH] = "bandwidth",
        [SLOT_INTEGRATED] = "integrated",
        [SLOT_MMA_RATE] = "mma_rate",
        [SLOT_MMA_F64_RATE] = "mma_f64_rate",
        [SLOT_WGMMA_RATE] = "wgmma_rate",
    };
    /* Only arch, sms and iteration are reserved. A spec may use any later name for something of its own. */
    for (int slot = 0; slot < SLOT_KNOBS; slot++)
        if (names[slot]) push(r, names[slot], expr_slot(r->load.arena, slot), slot > ATRT_SLOT_ITERATION);
    r->spec->words = arena_array(r->load.arena, MAX_WORDS, sizeof(char *));
    for (type_id type = 0; type < TYPE_COUNT; type++) intern_word(r, types[type].name);
}

void bind_fact(reader *r, const char *name, const atrt_expr *meaning) { push(r, name, meaning, true); }

void bind_name(reader *r, const char *name, position at, const atrt_expr *meaning) {
    for (const binding *known = r->scope; known; known = known->outer)
        if (!known->is_fact && strcmp(known->name, name) == 0)
            refuse(&r->load, at,
                   "the name '%s' is already in use\ndimensions, arguments, options and knobs share one set of names "
                   "with arch, sms and iteration",
                   name);
    push(r, name, meaning, false);
}

bool hides_argument(const reader *r, const char *name) {
    const spec_t *spec = r->spec;
    for (size_t i = spec->family_arg_count; spec->family && i < spec->arg_count; i++)
        if (strcmp(spec->args[i].name, name) == 0) return true;
    for (size_t i = 0; spec->has_own_dims && i < spec->dim_count; i++)
        if (islower((unsigned char)*name) && strcmp(spec->dims[i], name) == 0) return true;
    return false;
}

void bind_derived(reader *r, const char *name, position at, const atrt_expr *meaning) {
    if (hides_argument(r, name)) push(r, name, meaning, false);
    else bind_name(r, name, at, meaning);
}

int64_t intern_word(reader *r, const char *word) {
    spec_t *spec = r->spec;
    size_t index = 0;
    while (index < spec->word_count && strcmp(spec->words[index], word) != 0) index++;
    if (index == MAX_WORDS)
        refuse(&r->load, r->root->at, "the spec has more than %d values that are not integers", MAX_WORDS);
    if (index == spec->word_count) spec->words[spec->word_count++] = word;
    return WORD_BASE + (int64_t)index;
}

static bool is_named(const char *known, const char *name, size_t length) {
    return strncmp(known, name, length) == 0 && !known[length];
}

static const atrt_expr *resolve(void *scope, const char *name, size_t length);

static const atrt_expr *size_of_type(reader *r, type_id type) {
    return type < TYPE_COUNT ? expr_number(r->load.arena, types[type].bytes) : NULL;
}

/* The operand is a type's name, an argument, or an expression whose value is a type. NULL for anything else. */
static const atrt_expr *size_of(reader *r, const char *operand) {
    atrt_arena *arena = r->load.arena;
    atrt_syntax_error error;
    if (strstr(operand, "sizeof(") || strstr(operand, "sizeof ")) return NULL;
    const atrt_expr *type = atrt_expr_parse(arena, operand, resolve, r, &error);
    if (!type) return size_of_type(r, type_named(operand));
    if (type->op == ATRT_SLOT && type->value >= ATRT_SLOT_ARGS && type->value < ATRT_SLOT_SCRATCH)
        return size_of_type(r, r->spec->args[type->value - ATRT_SLOT_ARGS].type);
    if (atrt_expr_last_slot(type, 0, SLOT_COUNT) < 0) {
        const char *fault = NULL, *word = value_word(r->spec, expr_constant(type, &fault));
        return word ? size_of_type(r, type_named(word)) : NULL;
    }
    if (atrt_expr_last_slot(type, SLOT_KNOBS, SLOT_COUNT) < 0 || type->nodes > MAX_TYPE_TERMS) return NULL;
    /* A knob's type is known only with its value, so each word that names a type has a term. */
    const atrt_expr *sum = expr_number(arena, 0);
    for (size_t i = 0; i < r->spec->word_count; i++) {
        const atrt_expr *bytes = size_of_type(r, type_named(r->spec->words[i]));
        const atrt_expr *matches = expr_join(arena, ATRT_EQUAL, type, expr_number(arena, WORD_BASE + (int64_t)i));
        if (bytes) sum = expr_join(arena, ATRT_ADD, sum, expr_join(arena, ATRT_MULTIPLY, matches, bytes));
    }
    return sum;
}

static const atrt_expr *resolve(void *scope, const char *name, size_t length) {
    reader *r = scope;
    const char *open = memchr(name, '(', length);
    if (open) return size_of(r, arena_copy(r->load.arena, open + 1, (size_t)(name + length - open) - 2));
    if (r->arch_is_built && is_named("arch", name, length)) return expr_slot(r->load.arena, SLOT_BUILT_ARCH);
    for (const binding *known = r->scope; known; known = known->outer)
        if (is_named(known->name, name, length)) return known->meaning;
    for (size_t i = 0; i < r->spec->word_count; i++)
        if (is_named(r->spec->words[i], name, length)) return expr_number(r->load.arena, WORD_BASE + (int64_t)i);
    return NULL;
}

static const char *suggest_name(reader *r, const char *name) {
    size_t count = 0, facts = 0;
    for (const binding *known = r->scope; known; known = known->outer) count++;
    const char **names = arena_array(r->load.arena, count, sizeof(char *));
    size_t index = count;
    for (const binding *known = r->scope; known; known = known->outer) {
        names[--index] = known->name;
        facts += known->is_fact;
    }
    const char *hint = suggest(r->load.arena, name, names, count);
    size_t built_in = facts + ATRT_SLOT_DIMS;
    return names_one(hint) ? hint : suggest(r->load.arena, name, names + built_in, count - built_in);
}

static void check_uses(reader *r, const formula *read, const char *what, int uses) {
    static const struct {
        int use, first, end;
        const char *name;
    } ranges[] = {
        {USES_DIMS, ATRT_SLOT_DIMS, ATRT_SLOT_ARGS, "a dimension"},
        {USES_DEVICE, ATRT_SLOT_ARCH, ATRT_SLOT_ITERATION, "the device"},
        {USES_DEVICE, SLOT_BUILT_ARCH, SLOT_KNOBS, "the device"},
        {USES_KNOBS, SLOT_KNOBS, SLOT_COUNT, "a knob"},
        {USES_ITERATION, ATRT_SLOT_ITERATION, ATRT_SLOT_DIMS, "'iteration'"},
        {USES_ARGS, ATRT_SLOT_ARGS, ATRT_SLOT_COUNT, "an argument\nmake a size that varies by call a dimension"},
    };
    for (size_t i = 0; i < COUNT(ranges); i++)
        if (!(uses & ranges[i].use) && atrt_expr_last_slot(read->expr, ranges[i].first, ranges[i].end) >= 0)
            refuse(&r->load, read->at, "%s cannot depend on %s", what, ranges[i].name);
}

formula read_formula(reader *r, const node *value, const char *what, int uses) {
    if (!value) return (formula){0};
    const char *written = as_text(&r->load, value, what);
    atrt_syntax_error error;
    formula read = {atrt_expr_parse(r->load.arena, written, resolve, r, &error), written, value->value_at};
    if (!read.expr) {
        const char *hint =
            error.unknown_length
                ? suggest_name(r, arena_copy(r->load.arena, written + error.offset, error.unknown_length))
                : "";
        refuse(&r->load, position_within(read.at, written, error.offset), "in %s: %s\n%s", what, error.message, hint);
    }
    check_uses(r, &read, what, uses);
    const char *fault = NULL;
    if (atrt_expr_last_slot(read.expr, 0, SLOT_COUNT) < 0) expr_constant(read.expr, &fault);
    if (fault) refuse(&r->load, read.at, "in %s: %s", what, fault);
    warn_of_formula(r->spec, &read);
    return read;
}

bool formula_resolves(reader *r, const node *value) {
    atrt_syntax_error error;
    return atrt_expr_parse(r->load.arena, value->text, resolve, r, &error) || !error.unknown_length;
}

int64_t read_constant(reader *r, const node *value, const char *what) {
    formula read = read_formula(r, value, what, 0);
    if (strchr(as_text(&r->load, value, what), '^'))
        refuse(&r->load, read.at, "in %s: '^' is exclusive or, not a power\nwrite 2**20 for a power of two", what);
    return formula_value(&read, &(bindings){{0}}, 0);
}

int64_t read_value(reader *r, const node *value, const char *what) {
    const char *written = as_line(&r->load, value, what);
    atrt_syntax_error error;
    const atrt_expr *expr = atrt_expr_parse(r->load.arena, written, resolve, r, &error);
    /* 2.0 stays as written: as a macro, it is not the integer 2. */
    bool is_number = expr && atrt_expr_last_slot(expr, 0, SLOT_COUNT) < 0 && !strchr(written, '.');
    if (is_number || !*written || is_digits(written) || strstr(error.message, "overflows"))
        return read_constant(r, value, what);
    if (strchr(written, '=') || strchr(written, '\\') || strlen(written) > 200)
        refuse(&r->load, value->at, "%s cannot contain '=' or '\\', or exceed 200 characters", what);
    return intern_word(r, written);
}

const char *suggest_value(reader *r, const char *given, const char *const *choices, size_t count) {
    atrt_arena *arena = r->load.arena;
    const char **spellings = arena_array(arena, count * (1 + MOST_TYPE_ALIASES), sizeof(char *));
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        type_id type = type_named(choices[i]);
        spellings[found++] = choices[i];
        for (const char *alias = type < TYPE_COUNT ? types[type].aliases + 1 : ""; *alias;
             alias = strchr(alias, ' ') + 1)
            spellings[found++] = arena_copy(arena, alias, strcspn(alias, " "));
    }
    const char *plain = suggest(arena, given, choices, count), *wider = suggest(arena, given, spellings, found);
    return names_one(plain) || !names_one(wider) ? plain : wider;
}

type_id read_type(reader *r, const node *value) {
    type_id type = type_named(as_text(&r->load, value, "a type"));
    if (type < TYPE_COUNT) return type;
    if (formula_resolves(r, value)) {
        int64_t word = read_constant(r, value, "a type");
        if (word >= WORD_BASE && word < WORD_BASE + TYPE_COUNT) return (type_id)(word - WORD_BASE);
    }
    refuse(&r->load, value->at, "unknown type '%s'\n%s", value->text,
           suggest_value(r, value->text, r->spec->words, TYPE_COUNT));
}

double read_real(reader *r, const node *value, const char *what) {
    const char *written = as_text(&r->load, value, what);
    char *end;
    strtod(written, &end);
    atrt_syntax_error error;
    if (!*end || !atrt_expr_parse(r->load.arena, written, resolve, r, &error)) return as_real(&r->load, value, what);
    if (strchr(written, '/'))
        refuse(&r->load, value->at,
               "in %s: '/' divides whole numbers, and would drop the fraction\nwrite a decimal, as in 0.25", what);
    int64_t number = read_constant(r, value, what);
    const char *word = value_word(r->spec, number);
    return word ? as_real(&r->load, &(node){.at = value->at, .text = word}, what) : (double)number;
}

bool read_switch(reader *r, const node *map, const char *key) {
    return field(map, key) && read_constant(r, field(map, key), arena_print(r->load.arena, "'%s'", key));
}

bool applies(reader *r, const node *map) {
    return !field(map, "when") || read_constant(r, field(map, "when"), "'when'");
}
