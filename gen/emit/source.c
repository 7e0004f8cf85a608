#include "gen/emit/source.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "gen/emit/layouts.h"
#include "gen/emit/members.h"
#include "gen/spec/config.h"
#include "gen/spec/formula.h"
#include "gen/spec/includes.h"
#include "gen/spec/library.h"

/* In `template <int BLOCK> __global__ ...`, a macro named BLOCK would break the declaration. Such a knob reaches the
 * kernel through the entry's template arguments alone. */
static bool is_template_parameter(const char *source, const char *name) {
    size_t length = strlen(name);
    for (const char *list = source; (list = strstr(list, "template")); list++) {
        const char *open = list + strlen("template") + strspn(list + strlen("template"), " \t\n");
        const char *end = open + strcspn(open, ">");
        for (const char *at = open; *open == '<' && (at = memmem(at, (size_t)(end - at), name, length)); at++) {
            const char *before = at - 1;
            while (isspace((unsigned char)*before)) before--;
            if (before < at - 1 && is_word_character(*before) && !is_word_character(at[length])) return true;
        }
    }
    return false;
}

static bool opens_include_guard(const char *line) {
    const char *tested = source_directive(line, "ifndef"), *end = strchr(line, '\n');
    const char *defined = tested && end ? source_directive(end + 1, "define") : NULL;
    return defined && strncmp(tested, defined, strcspn(tested, " \t\r\n")) == 0;
}

/* As with `int block_size` in a launcher. A macro of that name would break the function, so the knob only shapes the
 * launch. A declaration in a comment or under an #if may never be compiled, and does not count. */
static bool is_local_variable(const char *source, const char *name) {
    int branches = 0, brackets = 0;
    const char *previous = "";
    for (const char *at = source; *at; at++) {
        if (at == source || at[-1] == '\n') {
            if (source_directive(at, "if") && (branches > 0 || !opens_include_guard(at))) branches++;
            else if (source_directive(at, "endif") && branches > 0) branches--;
            if (source_directive(at, "")) at += strcspn(at, "\n");
        }
        if (strncmp(at, "//", 2) == 0) at += strcspn(at, "\n");
        else if (strncmp(at, "/*", 2) == 0 && strstr(at, "*/")) at = strstr(at, "*/") + 1;
        else if (*at == '"' && at[1] != '\'') at += 1 + strcspn(at + 1, "\"\n");
        if (!*at) break;
        if (isspace((unsigned char)*at) || (at > source && is_word_character(at[-1]) && is_word_character(*at)))
            continue;
        bool follows_type = false;
        static const char *const integers[] = {"int",  "unsigned", "long",    "size_t",
                                               "uint", "uint32_t", "int32_t", "auto"};
        if (branches == 0 && brackets > 0 && is_word_at(source, at, name))
            for (size_t i = 0; i < COUNT(integers); i++) follows_type |= is_word_at(previous, previous, integers[i]);
        if (follows_type) return true;
        if (branches == 0) brackets += (*at == '(' || *at == '{') - (*at == ')' || *at == '}');
        previous = at;
    }
    return false;
}

static void define(text *out, const spec_t *spec, const char *name, int64_t value) {
    text_print(out, "#define %s ", name);
    if (value < 0 && !value_word(spec, value)) text_print(out, "(%" PRId64 ")", value);
    else value_print(out, spec, value);
    text_print(out, "\n");
}

/* `dtype: f32` gives DTYPE as f32, and DTYPE_F32 as 1 for the preprocessor. */
static void define_option(text *out, atrt_arena *arena, const spec_t *spec, const family_option *chosen) {
    const char *word = value_word(spec, chosen->value);
    char *name = arena_print(arena, "%s_%s", chosen->name, word ? word : "");
    for (char *at = name; *at; at++) *at = isalnum((unsigned char)*at) ? (char)toupper((unsigned char)*at) : '_';
    if (word) define(out, spec, name, 1);
    name[strlen(chosen->name)] = '\0';
    define(out, spec, name, chosen->value);
}

/* SPEC_ARGS(IN, OUT, INOUT, SCALAR) applies one of its four macros to the type and name of each argument that the spec
 * adds, and HAS_BODY is 1 when the spec has a `body`. */
static void define_spliced(text *out, atrt_arena *arena, const spec_t *spec, const char *renamed) {
    for (const snippet *code = spec->snippets; code < spec->snippets + spec->snippet_count; code++) {
        const char *name = arena_print(arena, "has_%s", code->file.path + strlen(SNIPPET_FOLDER));
        define_option(out, arena, spec, &(family_option){name, code->is_given, false});
        if (!code->factor) continue;
        char *macro = arena_print(arena, "%s_factor", code->file.path + strlen(SNIPPET_FOLDER));
        for (char *at = macro; *at; at++) *at = (char)toupper((unsigned char)*at);
        text_print(out, *code->factor ? "#define %s(apply) apply(%s)\n" : "#define %s(apply)%s\n", macro,
                   with_private_names(arena, code->factor, renamed));
    }
    text_print(out, "#define SPEC_ARGS(spec_in, spec_out, spec_inout, spec_scalar)");
    for (const argument *arg = spec->args + spec->family_arg_count; arg < spec->args + spec->arg_count; arg++)
        text_print(out, " spec_%s(%s, %s)", arg->size.expr ? role_names[arg->role] : "scalar", types[arg->type].name,
                   with_private_names(arena, arg->name, renamed));
    text_print(out, "\n");
}

/* The macros that are the same for all of a strategy's configurations. `renamed` lists the arguments that go by a
 * private name. */
static const char *option_macros(atrt_arena *arena, const spec_t *spec, const strategy *owner, const char *renamed) {
    text out = {0};
    for (size_t i = 0; i < spec->option_count; i++) define_option(&out, arena, spec, &spec->options[i]);
    if (spec->int64_is_long_long) define(&out, spec, INT64_IS_LONG_LONG, 1);
    if (spec->family) define_spliced(&out, arena, spec, renamed);
    define_layouts(&out, arena, spec, owner, renamed);
    return text_keep(&out, arena);
}

/* A macro with parameters does not count, since it leaves a variable of its name alone. */
static bool defines_macro(const char *code, const char *name) {
    for (const char *at = code; (at = strstr(at, name)); at++) {
        if (!is_word_at(code, at, name) || at[strlen(name)] == '(') continue;
        const char *line = at;
        while (line > code && line[-1] != '\n') line--;
        if (source_directive(line, "define") == at) return true;
    }
    return false;
}

/* The arguments that the spec adds and that have a macro's name, with a space on both sides of each; or "". A family
 * gains macros with each release, and an argument named STREAM_K must outlive that. */
static const char *arguments_in_the_way(atrt_arena *arena, const spec_t *spec, const char *macros, const char *code) {
    text found = {0};
    for (size_t i = spec->family_arg_count; spec->family && i < spec->arg_count; i++) {
        const char *name = spec->args[i].name;
        if (defines_macro(macros, name) || defines_macro(code, name)) text_print(&found, " %s ", name);
    }
    return text_keep(&found, arena);
}

static const char *rename_in_snippets(atrt_arena *arena, const char *code, const char *renamed) {
    text out = {0};
    for (const char *start, *end; (start = strstr(code, BEFORE_SNIPPET)) && (end = strstr(start, AFTER_SNIPPET));
         code = end) {
        text_add(&out, code, (size_t)(start - code));
        text_print(&out, "%s", with_private_names(arena, arena_copy(arena, start, (size_t)(end - start)), renamed));
    }
    text_print(&out, "%s", code);
    return text_keep(&out, arena);
}

static bool find_value(const config *chosen, const bindings *known, const char *name, int64_t *value) {
    const strategy *owner = chosen->strategy;
    int index = knob_index(owner, name);
    if (index >= 0) *value = chosen->values[index];
    for (size_t i = 0; index < 0 && i < owner->derived_count; i++) {
        if (strcmp(owner->derived[i].name, name) != 0 || !expr_is_static(owner->derived[i].value.expr)) continue;
        *value = formula_value(&owner->derived[i].value, known, 0);
        return true;
    }
    return index >= 0;
}

/* `scale<BLOCK, T>` becomes `scale<256, float>`. */
static void print_entry(text *out, atrt_arena *arena, const spec_t *spec, const config *chosen, const bindings *known,
                        const char *entry) {
    while (*entry) {
        size_t length = 0;
        while (is_word_character(entry[length])) length++;
        int64_t value;
        if (length && find_value(chosen, known, arena_copy(arena, entry, length), &value))
            value_print(out, spec, value);
        else text_add(out, entry, length ? length : 1);
        entry += length ? length : 1;
    }
    text_print(out, "\n");
}

/* Prints the source, with `macros`, which are #define lines, undefined between each pair of marks. NVRTC has no
 * push_macro. */
static void print_hiding(text *out, const char *source, const char *macros, const char *opening, const char *closing) {
    for (const char *before, *after; (before = strstr(source, opening)) && (after = strstr(before, closing));
         source = after) {
        before += strlen(opening);
        after += strlen(closing);
        text_add(out, source, (size_t)(before - source));
        for (const char *line = macros; *line; line = strchr(line, '\n') + 1) {
            const char *name = source_directive(line, "define");
            text_print(out, "#undef %.*s\n", (int)strcspn(name, " "), name);
        }
        text_print(out, "%.*s%s", (int)(after - before), before, macros);
    }
    text_add(out, source, strlen(source));
}

static bool is_assigned(const char *code, const char *name) {
    for (const char *at = code; (at = strstr(at, name)); at++) {
        const char *next = at + strlen(name) + strspn(at + strlen(name), " \t");
        if (is_word_at(code, at, name) && (*next == '[' || (*next == '=' && next[1] != '='))) return true;
    }
    return false;
}

/* The #define lines of `macros` for names that the spec's code uses as variables. A family gains macros with each
 * release, and `const int GROUP = 64;` in an epilogue must outlive that. */
static const char *macros_in_the_way(atrt_arena *arena, const spec_t *spec, const char *macros) {
    text found = {0};
    for (const char *line = macros; *line; line = strchr(line, '\n') + 1) {
        const char *name = source_directive(line, "define");
        bool is_variable = false;
        for (const snippet *code = spec->snippets; name && code < spec->snippets + spec->snippet_count; code++)
            is_variable |= code->is_given && is_assigned(code->file.text, arena_copy(arena, name, strcspn(name, " ")));
        if (is_variable) text_add(&found, line, strcspn(line, "\n") + 1);
    }
    return text_keep(&found, arena);
}

static void print_source(text *out, atrt_arena *arena, const spec_t *spec, const strategy *owner, const char *knobs) {
    const char *code = owner->source,
               *macros = arena_print(arena, "%s%s", option_macros(arena, spec, owner, ""), knobs);
    const char *renamed = arguments_in_the_way(arena, spec, macros, code);
    if (*renamed) {
        macros = arena_print(arena, "%s%s", option_macros(arena, spec, owner, renamed), knobs);
        code = rename_in_snippets(arena, code, renamed);
    }
    text inner = {0};
    /* A knob named T or N would break every template in a header such as mma.h. */
    print_hiding(&inner, code, knobs, BEFORE_TOOLKIT_HEADER, AFTER_TOOLKIT_HEADER);
    text_print(out, "%s", macros);
    print_hiding(out, text_string(&inner), macros_in_the_way(arena, spec, macros), BEFORE_SNIPPET, AFTER_SNIPPET);
    text_free(&inner);
}

atrt_source expand_source(atrt_arena *arena, const spec_t *spec, const config *chosen, const device *gpu) {
    const strategy *owner = chosen->strategy;
    bindings known = bind_values(gpu, chosen, NULL);
    text knobs = {0}, source = {0}, names = {0};
    for (size_t i = 0; i < owner->knob_count + owner->derived_count; i++) {
        const char *name = i < owner->knob_count ? owner->knobs[i].name : owner->derived[i - owner->knob_count].name;
        int64_t value;
        /* A family's derived values in lower case are for its formulas, and would clash with its variables. */
        if (spec->family && islower((unsigned char)*name)) continue;
        if (is_pipeline_knob(spec, name)) continue;
        bool is_parameter =
            !spec->family && (is_template_parameter(owner->source, name) || is_local_variable(owner->source, name));
        if (is_parameter || !source_may_use(spec, owner, name) || !find_value(chosen, &known, name, &value)) continue;
        define(&knobs, spec, name, value);
    }
    print_source(&source, arena, spec, owner, text_keep(&knobs, arena));

    for (size_t i = 0; i < owner->step_count; i++)
        if (owner->steps[i].entry) print_entry(&names, arena, spec, chosen, &known, owner->steps[i].entry);
    for (size_t i = 0; i < spec->arg_count; i++)
        if (spec->args[i].symbol) text_print(&names, "&%s\n", spec->args[i].symbol);
    if (spec->split.merge && owner != spec->reference.strategy) text_print(&names, "%s\n", spec->split.merge);
    members_request(&source, &names, owner);
    return (atrt_source){arena_print(arena, "sm_%d%s", gpu->arch, owner->arch_specific ? "a" : ""),
                         text_keep(&source, arena), owner->flags, text_keep(&names, arena)};
}
