/* Splits a source whose includes are inlined into tokens. Every branch of an #if is read, but for `#if 0`. */
#include "gen/spec/tokens.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "gen/base/identifiers.h"
#include "gen/spec/formula.h"
#include "gen/spec/library.h"

enum { MOST_BRANCH_LEVELS = 256 };

typedef struct open_branch {
    size_t number;
    bool is_active, was_active; /* by default: this branch, and any of its #if so far */
} open_branch;

typedef struct lexer {
    atrt_arena *arena;
    const char *next, *beside;
    position at;
    token_list found;
    const char *tested; /* by the last #ifndef */
    int skipped_depth;
    bool in_own_header;
    open_branch branches[MOST_BRANCH_LEVELS]; /* the first stands for the file */
    size_t depth;
    int lookups;
} lexer;

static const char *end_of_space(lexer *in, bool stop_at_newline) {
    for (const char *at = in->next;;) {
        const char *end = at;
        if (strncmp(at, "//", 2) == 0) end = at + strcspn(at, "\n");
        else if (strncmp(at, "/*", 2) == 0) end = strstr(at + 2, "*/") ? strstr(at + 2, "*/") + 2 : at + strlen(at);
        else if (strncmp(at, "\\\n", 2) == 0) end = at + 2;
        else if (isspace((unsigned char)*at) && (*at != '\n' || !stop_at_newline)) end = at + 1;
        if (end == at) return at;
        for (; at < end; at++) in->at.line += *at == '\n';
    }
}

static size_t token_length(const char *at) {
    static const char *const joined[] = {"<<=", ">>=", "::", "->", "++", "--", "==", "!=", "<=", ">=", "+=",
                                         "-=",  "*=",  "/=", "%=", "&=", "|=", "^=", "&&", "||", "<<", "##"};
    size_t length = 1;
    if (*at == '"' || *at == '\'') return literal_length(at);
    bool is_number = isdigit((unsigned char)at[*at == '.']);
    while ((is_number || is_word_character(*at)) &&
           (is_word_character(at[length]) || (is_number && (at[length] == '.' || at[length] == '\''))))
        length++;
    for (size_t i = 0; i < COUNT(joined); i++)
        if (strncmp(at, joined[i], strlen(joined[i])) == 0) return strlen(joined[i]);
    return length;
}

/* Empty at the end of the source, or of a directive. */
static token take(lexer *in, bool in_directive) {
    in->next = end_of_space(in, in_directive);
    size_t length = *in->next && *in->next != '\n' ? token_length(in->next) : 0;
    token found = {.text = arena_copy(in->arena, in->next, length),
                   .at = in->at,
                   .is_word = is_word_character(*in->next) && !isdigit((unsigned char)*in->next)};
    in->next += length;
    return found;
}

static bool is(token word, const char *wanted) { return strcmp(word.text, wanted) == 0; }

static void keep(lexer *in, token found) {
    found.branch = in->branches[in->depth].number;
    found.is_inactive = !in->branches[in->depth].is_active;
    if (!in->skipped_depth && !in->in_own_header && *found.text != '"')
        *APPEND(in->found.items, in->found.count) = found;
}

static void add_switch(lexer *in, const char *name) {
    for (size_t i = 0; i < in->found.switch_count; i++)
        if (strcmp(in->found.switches[i], name) == 0) return;
    if (*name != '_' && !in->in_own_header && strncmp(name, "AUTOTUNE_", strlen("AUTOTUNE_")) != 0)
        *APPEND(in->found.switches, in->found.switch_count) = name;
}

static void read_define(lexer *in) {
    token name = take(in, true), next;
    if (strncmp(name.text, "AUTOTUNE_", strlen("AUTOTUNE_")) == 0) return;
    text value = {0}, params = {0};
    if (*in->next == '(')
        while (*(next = take(in, true)).text && !is(next, ")")) text_print(&params, " %s ", next.text);
    size_t start = in->found.count;
    keep(in, (token){.text = ";", .at = name.at, .in_macro = true});
    for (bool first = true; *(next = take(in, true)).text; first = false) {
        text_print(&value, "%s%s", first ? "" : " ", next.text);
        next.in_macro = true;
        if (next.is_word && source_mentions(text_string(&params), next.text))
            next = (token){.text = "0", .at = next.at, .in_macro = true};
        keep(in, next);
    }
    keep(in, (token){.text = ";", .at = name.at, .in_macro = true});
    bool is_default = in->tested && is(name, in->tested) && value.size && !params.size && !in->in_own_header;
    *APPEND(in->found.definitions, in->found.definition_count) =
        (definition){.name = name.text,
                     .value = text_keep(&value, in->arena),
                     .at = name.at,
                     .is_default = is_default,
                     .is_inactive = !in->branches[in->depth].is_active,
                     .first = start,
                     .end = in->found.count};
    text_free(&params);
}

static bool is_defined(const lexer *in, const char *name) {
    const definition *macro = definition_of(&in->found, name);
    return (macro && !macro->is_inactive) ||
           is_one_of(name, " __CUDACC__ __CUDA_ARCH__ __NVCC__ __cplusplus __linux__ ");
}

static const atrt_expr *resolve_macro(void *scope, const char *start, size_t length) {
    enum { MOST_LOOKUPS = 100, RECENT = 800 };
    lexer *in = scope;
    const char *name = arena_copy(in->arena, start, length);
    const definition *macro = definition_of(&in->found, name);
    const atrt_expr *value = macro && !macro->is_inactive && ++in->lookups < MOST_LOOKUPS
                                 ? atrt_expr_parse(in->arena, macro->value, resolve_macro, in, &(atrt_syntax_error){0})
                                 : NULL;
    return value ? value : expr_number(in->arena, strncmp(name, "__CUDA", strlen("__CUDA")) == 0 ? RECENT : 0);
}

/* A condition that cannot be read is taken to hold. */
static bool holds(lexer *in, const char *condition) {
    const char *fault = NULL;
    in->lookups = 0;
    const atrt_expr *expr = atrt_expr_parse(in->arena, condition, resolve_macro, in, &(atrt_syntax_error){0});
    return !expr || expr_constant(expr, &fault) != 0;
}

static void open_if(lexer *in) {
    if (in->depth + 1 == MOST_BRANCH_LEVELS) return;
    *APPEND(in->found.outer_branches, in->found.branch_count) = in->branches[in->depth].number;
    in->branches[++in->depth] = (open_branch){.number = in->found.branch_count};
}

static void enter_branch(lexer *in, bool condition) {
    if (in->depth == 0) return;
    open_branch *current = &in->branches[in->depth];
    current->is_active = condition && !current->was_active && current[-1].is_active;
    current->was_active |= current->is_active;
}

static void read_condition(lexer *in) {
    text condition = {0};
    bool negated = false, names_switch = false;
    size_t first = in->found.count;
    for (token next; *(next = take(in, true)).text;) {
        next.in_condition = true;
        if (names_switch && next.is_word) text_print(&condition, "%d ", is_defined(in, next.text));
        else if (!is(next, "defined")) text_print(&condition, "%s ", next.text);
        if (names_switch && next.is_word) {
            add_switch(in, next.text);
            if (negated) in->tested = next.text;
            next.is_word = names_switch = false;
        }
        negated |= is(next, "!");
        names_switch |= is(next, "defined");
        keep(in, next);
    }
    enter_branch(in, holds(in, text_keep(&condition, in->arena)));
    if (in->found.count == first + 1 && is(in->found.items[first], "0")) in->skipped_depth = 1;
    *APPEND(in->found.items, in->found.count) = (token){.text = ";", .at = in->at, .in_condition = true};
}

static void read_line_mark(lexer *in) {
    int line = (int)strtol(take(in, true).text, NULL, 10);
    const char *quoted = take(in, true).text;
    source_file *file = arena_array(in->arena, 1, sizeof *file);
    if (strlen(quoted) < 2) return;
    file->path = path_beside(in->arena, in->beside, arena_copy(in->arena, quoted + 1, strlen(quoted) - 2));
    in->in_own_header = is_stand_in(arena_copy(in->arena, quoted + 1, strlen(quoted) - 2));
    in->at = (position){file, line - 1, 1};
}

static void read_include(lexer *in) {
    const char *header = end_of_space(in, true);
    if ((*header != '"' && *header != '<') || in->in_own_header || !in->branches[in->depth].is_active) return;
    open_header found = {.name = arena_copy(in->arena, header + 1, strcspn(header + 1, "\">\n")),
                         .at = in->at,
                         .is_quoted = *header == '"'};
    if (library_header_named(found.name) == NOT_LIBRARY) *APPEND(in->found.headers, in->found.header_count) = found;
}

static void read_directive(lexer *in) {
    token word = take(in, true);
    bool opens = strncmp(word.text, "if", 2) == 0;
    if (opens) open_if(in);
    if (is(word, "else") || (in->skipped_depth == 1 && is(word, "elif"))) enter_branch(in, true);
    if (is(word, "endif") && in->depth > 0) in->depth--;
    if (is(word, "line")) {
        read_line_mark(in);
    } else if (in->skipped_depth) {
        in->skipped_depth +=
            opens - (is(word, "endif") || (in->skipped_depth == 1 && strncmp(word.text, "el", 2) == 0));
    } else if (is(word, "define")) {
        read_define(in);
    } else if (is(word, "include")) {
        read_include(in);
    } else if (is(word, "if") || is(word, "elif")) {
        read_condition(in);
    } else if (opens) {
        const char *name = take(in, true).text;
        add_switch(in, name);
        enter_branch(in, is_defined(in, name) != is(word, "ifndef"));
        in->tested = is(word, "ifndef") ? name : NULL;
    } else if (is(word, "endif")) {
        in->tested = NULL;
    }
    while (*take(in, true).text) continue;
}

static void *move_to_arena(atrt_arena *arena, void *items, size_t count, size_t size) {
    void *kept = arena_array(arena, count, size);
    if (count) memcpy(kept, items, count * size);
    free(items);
    return kept;
}

token_list tokens_read(atrt_arena *arena, const char *source, const char *beside) {
    source_file *file = arena_array(arena, 1, sizeof *file);
    file->path = beside;
    lexer in = {
        .arena = arena, .next = source, .beside = beside, .at = {file, 1, 1}, .branches = {{.is_active = true}}};
    for (token next; *(next = take(&in, false)).text;)
        if (is(next, "#")) read_directive(&in);
        else keep(&in, next);
    token_list all = in.found;
    all.items = move_to_arena(arena, all.items, all.count, sizeof *all.items);
    all.definitions = move_to_arena(arena, all.definitions, all.definition_count, sizeof *all.definitions);
    all.switches = move_to_arena(arena, all.switches, all.switch_count, sizeof *all.switches);
    all.headers = move_to_arena(arena, all.headers, all.header_count, sizeof *all.headers);
    all.outer_branches = move_to_arena(arena, all.outer_branches, all.branch_count, sizeof *all.outer_branches);
    return all;
}

const token *token_at(const token_list *all, size_t index) {
    static const token nothing = {.text = ""};
    return index < all->count ? &all->items[index] : &nothing;
}

bool token_in(const token_list *all, size_t index, const char *words) {
    return is_one_of(token_at(all, index)->text, words);
}

size_t token_closing(const token_list *all, size_t open) {
    const char *opener = token_at(all, open)->text;
    const char *closer = " > ";
    if (*opener == '(') closer = " ) ";
    if (*opener == '[') closer = " ] ";
    if (*opener == '{') closer = " } ";
    size_t index = open;
    for (int depth = 0; index < all->count; index++) {
        if (*opener == '<' && token_in(all, index, " ( ")) index = token_closing(all, index);
        depth += (strcmp(token_at(all, index)->text, opener) == 0) - token_in(all, index, closer);
        if (depth == 0) break;
    }
    return index < all->count ? index : all->count;
}

size_t token_opening(const token_list *all, size_t close, const char *opener) {
    size_t index = close;
    for (int depth = 0; index > 0; index--) {
        depth += (strcmp(all->items[index].text, all->items[close].text) == 0) - token_in(all, index, opener);
        if (depth == 0) break;
    }
    return index;
}

token_span token_inside(const token_list *all, size_t open) {
    return token_in(all, open, " ( { < ") ? (token_span){open + 1, token_closing(all, open)} : (token_span){0};
}

size_t token_split(const token_list *all, token_span list, token_span *items, size_t most) {
    size_t count = 0;
    for (size_t first = list.first, i = first; first < list.end; i++) {
        if (i < list.end && token_in(all, i, " ( [ { ")) i = token_closing(all, i);
        if (i < list.end && !token_in(all, i, " , ")) continue;
        if (count < most) items[count] = (token_span){first, i < list.end ? i : list.end};
        count++;
        first = i + 1;
    }
    return count;
}

const char *token_spelling(atrt_arena *arena, const token_list *all, token_span span) {
    text words = {0};
    for (size_t i = span.first; i < span.end; i++)
        text_print(&words, "%s%s", i > span.first ? " " : "", token_at(all, i)->text);
    return text_keep(&words, arena);
}

const definition *definition_of(const token_list *all, const char *name) {
    const definition *found = NULL;
    for (const definition *next = all->definitions; next < all->definitions + all->definition_count; next++)
        if (strcmp(next->name, name) == 0 && (!found || (found->is_inactive && !next->is_inactive))) found = next;
    return found;
}

token_span definition_body(const definition *macro) {
    return macro->end > macro->first ? (token_span){macro->first + 1, macro->end - 1} : (token_span){0};
}
