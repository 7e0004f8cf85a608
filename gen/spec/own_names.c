#include "gen/spec/own_names.h"

#include <string.h>

#include "gen/base/identifiers.h"
#include "gen/spec/declarations.h"

/* What the stand-ins had in the first release, so this list never grows. In a source that includes a
 * stand-in these keep their meaning, and its `#ifndef M_PI` stays without effect. */
static const char first_names[] =
    " int8_t uint8_t int16_t uint16_t int32_t uint32_t int64_t uint64_t intptr_t uintptr_t uint INT_MAX INT_MIN"
    " UINT_MAX LLONG_MAX LLONG_MIN INT32_MAX INT32_MIN UINT32_MAX INT64_MAX INT64_MIN UINT64_MAX FLT_MAX FLT_MIN"
    " FLT_EPSILON DBL_MAX DBL_MIN DBL_EPSILON INFINITY NAN M_PI M_E ";

typedef struct scanned {
    token_list tokens;
    const declaration_kind *kinds;
} scanned;

/* As NVRTC sees the code, with the macros of the -D flags, and with the names in `defined` defined. */
static scanned scan_code(atrt_arena *arena, const char *code, const char *flags, const char *defined,
                         const char *user) {
    text whole = {0};
    text_print(&whole, "#define __CUDACC_RTC__ 1\n");
    for (const char *name = defined; *name && name[1]; name = strchr(name + 1, ' '))
        text_print(&whole, "#define %.*s 1\n", (int)strcspn(name + 1, " "), name + 1);
    for (const char *flag = flags; flag && *flag; flag = strchr(flag, '\n') + 1) {
        if (strncmp(flag, "-D", 2) != 0) continue;
        int length = (int)strcspn(flag, "=\n");
        const char *value = flag[length] == '=' ? flag + length + 1 : "1";
        text_print(&whole, "#define %.*s %.*s\n", length - 2, flag + 2, (int)strcspn(value, "\n"), value);
    }
    text_print(&whole, "%s", code);
    scanned result = {.tokens = tokens_read(arena, text_keep(&whole, arena), "")};
    result.kinds = find_declarations(arena, &result.tokens, user);
    return result;
}

/* `::name` or `std::name`. */
static bool asks_for_offered(const token_list *all, size_t index) {
    return token_in(all, index - 1, " :: ") &&
           (token_in(all, index - 2, " std ") || !token_at(all, index - 2)->is_word);
}

/* Whether the code declares the name as a kind from `least` up, or with `least` local as a macro, before it uses it. A
 * declaration in a branch that is skipped by default counts only if nothing outside such branches uses the name. */
static bool declares_first(const scanned *code, const char *name, declaration_kind least) {
    const token_list *all = &code->tokens;
    size_t certain = all->count; /* the first declaration that is not skipped */
    bool is_declared = false, is_in_macro = false;
    for (size_t i = 0; least == DECLARED_LOCAL && !is_declared && i < all->definition_count; i++) {
        is_declared = !all->definitions[i].is_inactive && strcmp(all->definitions[i].name, name) == 0;
        if (is_declared) certain = all->definitions[i].first;
    }
    for (size_t i = 0; i < all->count; i++) {
        const token *word = &all->items[i];
        if (!word->is_word || strcmp(word->text, name) != 0) continue;
        if (asks_for_offered(all, i)) return false;
        if (i > certain || token_in(all, i - 1, " . -> :: ")) continue;
        is_declared |= code->kinds[i] >= least;
        if (word->is_inactive) continue;
        if (code->kinds[i] >= least) certain = i;
        else if (word->in_macro) is_in_macro = true;
        else if (code->kinds[i] == NOT_DECLARED) return false;
    }
    return is_declared && (certain < all->count || !is_in_macro);
}

typedef struct name_search {
    atrt_arena arena;
    const char *code, *flags, *fixed_names;
    scanned user; /* once a name calls for it */
    text tried, found;
} name_search;

static void try_name(name_search *search, const char *name, declaration_kind least) {
    if (!source_mentions(search->code, name) || is_one_of(name, search->fixed_names)) return;
    if (is_one_of(name, text_string(&search->tried))) return;
    text_print(&search->tried, " %s ", name);
    if (!search->user.kinds)
        search->user = scan_code(&search->arena, search->code, search->flags, search->fixed_names, search->code);
    if (declares_first(&search->user, name, least)) text_print(&search->found, " %s ", name);
}

/* A macro clashes with a declaration in any scope. */
static void try_macros(name_search *search, const token_list *library) {
    for (const definition *macro = library->definitions; macro < library->definitions + library->definition_count;
         macro++)
        if (*macro->name != '_') try_name(search, macro->name, DECLARED_LOCAL);
}

/* The stand-ins' functions take any types, so a call could not choose between one of them and another that does. Some
 * are declared by a macro, as in `__OF_ONE(sqrt)`. */
static void try_library_functions(name_search *search, const scanned *library) {
    const token_list *all = &library->tokens;
    for (size_t i = 0; i < all->count; i++) {
        const char *caller = token_at(all, i - 2)->text;
        bool is_by_macro = token_in(all, i - 1, " ( ") && *caller == '_' && definition_of(all, caller) &&
                           all->items[i].is_word && !is_keyword(all->items[i].text);
        if (is_by_macro || library->kinds[i] == DECLARED_GENERIC)
            try_name(search, all->items[i].text, DECLARED_GENERIC);
    }
}

/* Other names clash only at file scope, and a function may be overloaded. */
static void try_file_scope(name_search *search, const scanned *offered) {
    for (size_t i = 0; i < offered->tokens.count; i++) {
        if (offered->kinds[i] < DECLARED_FUNCTION) continue;
        bool is_function = offered->kinds[i] != DECLARED_GLOBAL;
        try_name(search, offered->tokens.items[i].text, is_function ? DECLARED_GLOBAL : DECLARED_FUNCTION);
    }
}

const char *find_own_names(atrt_arena *arena, const library_use *use, const char *flags, const offered_code *offered) {
    name_search search = {
        .code = text_string(&use->code), .flags = flags, .fixed_names = use->includes_stand_in ? first_names : ""};
    scanned library = scan_code(&search.arena, text_string(&offered->stand_ins), NULL, "", search.code);
    try_macros(&search, &library.tokens);
    /* A snippet is inside a function, where it may hide any other name. */
    if (!use->has_snippet) {
        scanned others = scan_code(&search.arena, text_string(&offered->others), NULL, "", search.code);
        try_library_functions(&search, &library);
        try_file_scope(&search, &library);
        try_file_scope(&search, &others);
    }
    text_free(&search.tried);
    atrt_arena_free(&search.arena);
    return text_keep(&search.found, arena);
}
